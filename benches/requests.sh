#!/usr/bin/env bash
# Times `slocc report` on a generated request log, as CSV, gzipped CSV and JSON Lines.
# Usage: benches/requests.sh [ROWS]   (default 10,000,000, which takes 3 GB of disk under $TMPDIR)
# Needs awk, gzip and python3. SLOCC names the binary; by default a release build is made.
set -euo pipefail
cd "$(dirname "$0")/.."
rows=${1:-10000000}
if [[ -z ${SLOCC:-} ]]; then
  cargo build --release --quiet
  SLOCC=target/release/slocc
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Requests over 30 days, with a long tail, four models, two classes and a few failures.
awk -v rows="$rows" -v csv="$work/log.csv" -v jsonl="$work/log.jsonl" 'BEGIN {
  srand(1)
  print "ts_start,ts_end,ttft,output_tokens,status,class,tier,model,gpu_time" > csv
  for (i = 0; i < rows; i++) {
    start = 1798761600 + i * 2592000 / rows
    ttft = 0.02 - 0.09 * log(1 - rand() * 0.999999); tokens = 2 + int(rand() * 200)
    end = start + ttft + tokens * (0.01 + rand() * 0.03)
    status = rand() < 0.002 ? "error" : "success"; class = i % 10 ? "interactive" : "batch"
    printf "%.3f,%.3f,%.3f,%d,%s,%s,paid,m%d,%.2f\n", start, end, ttft, tokens, status, class, i % 4, tokens / 50 > csv
    printf "{\"ts_start\":%.3f,\"ts_end\":%.3f,\"ttft\":%.3f,\"output_tokens\":%d,\"status\":\"%s\",\"class\":\"%s\",\"tier\":\"paid\",\"model\":\"m%d\",\"gpu_time\":%.2f}\n", start, end, ttft, tokens, status, class, i % 4, tokens / 50 > jsonl
  }
}'
gzip -1 --keep "$work/log.csv"

for file in log.csv log.csv.gz log.jsonl; do
  python3 - "$rows" "$file" "$SLOCC" report examples/chat-api.slo.yaml --requests "$work/$file" --by model --format json <<'PYTHON'
import json, resource, subprocess, sys, time
rows, name, command = int(sys.argv[1]), sys.argv[2], sys.argv[3:]
start = time.monotonic()
run = subprocess.run(command, stdout=subprocess.PIPE)
wall = time.monotonic() - start
assert run.returncode in (0, 1) and json.loads(run.stdout)["requests"] == rows
used = resource.getrusage(resource.RUSAGE_CHILDREN)
cpu = used.ru_utime + used.ru_stime
megabytes = used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
print(f"{name:11} {wall:5.1f} s, {cpu:5.1f} s of CPU, {rows / cpu / 1e6:.2f} M rows per CPU second, peak {megabytes:.0f} MB")
PYTHON
done

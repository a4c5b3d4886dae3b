# Shared by the benchmarks that ask a Prometheus. It moves to $WORK, or else to a folder that is removed at the end.
bash tests/tools/prometheus.sh

scratch=$(mktemp -d)
server=
# The process id of `slocc serve`, while a benchmark runs it.
site=
trap '[ -z "$site" ] || kill "$site" || true; [ -z "$server" ] || kill "$server"; rm -rf "$scratch"' EXIT
mkdir -p "${WORK:-$scratch}"
cd "${WORK:-$scratch}" || exit

# Stores the samples that the command prints, unless an earlier run has.
load() {
  [ ! -d data ] || return 0
  { "$@" && echo '# EOF'; } >samples.om
  "$SLOCC_TEST_TOOLS/prometheus2/promtool" tsdb create-blocks-from --quiet --max-block-duration=2000h openmetrics samples.om data
  rm samples.om
}

# Starts that major version, and sets $server to its process id and $url.
start_prometheus() {
  : >prometheus.yml
  : >log
  "$SLOCC_TEST_TOOLS/prometheus$1/prometheus" --config.file=prometheus.yml --storage.tsdb.path=data --storage.tsdb.retention.time=100y \
    --web.listen-address=127.0.0.1:0 >log 2>&1 &
  server=$!
  until grep -qs 'Server is ready' log; do
    kill -0 "$server" || fail "$(cat log)"
    sleep 0.2
  done
  url=http://$(grep -o '127\.0\.0\.1:[1-9][0-9]*' log | head -1)
  export url
}

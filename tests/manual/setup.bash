#!/usr/bin/env bash
# What the manual takes the reader to have. Each function runs in an empty folder, $ROOT/api.
fixtures=$REPOSITORY/tests/manual

with_spec() { cp "$fixtures/api.slo.yaml" .; }
with_examples() { cp -r "$REPOSITORY/examples" .; }

with_git() {
  git config --global user.name test
  git config --global user.email test@example.com
  git init -q -b main
}

# The files so far are built and pushed to origin/main, and the branch `work` is checked out.
published() {
  with_git
  slocc build
  git add -A
  git commit -qm first
  git clone -q --bare . "$ROOT/api.git"
  git remote add origin "$ROOT/api.git"
  git fetch -q origin
  git switch -qc work
}

with_project() { with_spec && published; }
loosen() { sed -i s/99.9%/99.5%/ api.slo.yaml; }

# A healthy minute of 3,000 requests to examples/chat-api.slo.yaml.
requests() {
  jq -nc 'range(3000) | (1762000000 + . / 50) as $start | {
    ts_start: $start, ts_end: ($start + 1 + . % 10 / 10), ttft_s: 0.2, output_tokens: 100, gpu_time_s: 1,
    model: "large", class: "interactive", tier: "standard", status: "success"}'
}
as_csv() { jq -rs '(.[0] | keys_unsorted), (.[] | map(.)) | @csv'; }

with_requests() {
  cp "$REPOSITORY/examples/chat-api.slo.yaml" .
  requests | gzip >requests.jsonl.gz
  requests | as_csv | tee stable.csv canary.csv | gzip >requests.csv.gz
}

with_capacity_spec() {
  sed '/^budget:/,$d' "$fixtures/api.slo.yaml" >api.slo.yaml
  cat >>api.slo.yaml <<END
slos:
  - {name: ttft, target: 90%, sli: {preset: {name: vllm/ttft, threshold: 400ms, buckets: [0.4]}}}
  - {name: tpot, target: 90%, sli: {preset: {name: vllm/tpot, threshold: 40ms, buckets: [0.04]}}}
END
}

# The preset file of docs/presets.md.
with_presets() {
  mkdir presets
  sed -n '/^apiVersion: slocc.presets/,/^```/p' "$REPOSITORY/docs/presets.md" | sed '$d' >presets/acme.yaml
}

# page_NAME prepares docs/NAME.md. A page without one starts with api.slo.yaml.

page_README() { with_examples; }
page_start() { with_git; }
page_spec() { with_spec && with_git; }
page_alerts() { with_examples; }
page_presets() { cp "$fixtures/scrape.txt" .; }
page_versions() { with_project; }
page_company() { cp -r "$REPOSITORY"/examples/company/. . && published; }
page_ci() { with_project; }
page_backtest() { with_project; }
page_backfill() { with_spec && mkdir "$ROOT/data"; }
page_score() { with_requests; }
page_compare() { with_requests; }
page_capacity() { with_capacity_spec; }
page_import() { mkdir old && cp "$REPOSITORY/tests/interop/fixtures/sloth.yaml" old/; }
page_from_sloth() { mkdir sloth && cp "$REPOSITORY/tests/interop/fixtures/sloth.yaml" sloth/; }
page_from_pyrra() { cp "$REPOSITORY/tests/interop/fixtures/pyrra.yaml" .; }
page_from_slo_generator() { mkdir slo-generator && cp "$REPOSITORY/tests/interop/fixtures/slo-generator.yaml" slo-generator/; }
page_from_openslo() { cp -r "$REPOSITORY/tests/interop/fixtures/openslo" .; }

page_report() {
  with_requests
  jq -n '{model_id: "large", request_rate: 50, duration: 6, num_prompts: 300, completed: 300,
    ttfts: [range(300) | 0.2], output_lens: [range(300) | 3], itls: [range(300) | [0.02, 0.02]],
    errors: [range(300) | ""]}' >bench.json
}

page_settings() {
  with_spec
  for name in staging production; do
    mkdir $name
    echo "{paths: [..], out: generated, selector: env=\"$name\", series_labels: {env: $name}}" >$name/slocc.yaml
  done
}

page_audit() {
  with_spec
  slocc build
  mkdir ~/.ssh
  ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519
  cp ~/.ssh/id_ed25519.pub release.pub
  printf 'latency,code\n0.1,200\n' | slocc report --requests - --out reports
}

# The checks of YAML blocks, each in a folder of its own that before_CHECK prepares.

rules_load() {
  slocc build
  promtool check rules --lint=all --lint-fatal generated/rules/*.yaml
}

vmalert_loads_it() {
  slocc build --target victoriametrics
  vmalert -dryRun -rule=generated/rules/api.yaml
}

before_presets_work() { echo 'presets: [presets.yaml]' >slocc.yaml; }
presets_work() {
  slocc presets presets.yaml
  slocc init --preset "$(sed -n 's/^server: //p' presets.yaml)"
  rules_load
}

before_settings_work() { mkdir slos && (cd slos && with_spec) && with_presets && published; }
settings_work() { slocc build; }

before_workflow_is_valid() { with_git && cp "$REPOSITORY/action.yml" .; }
workflow_is_valid() { actionlint; }
hooks_are_valid() { pre-commit validate-config .pre-commit-config.yaml; }

# before_CODE prepares an example of docs/diagnostics.md, and after_CODE runs what reports the code.
# The block itself is the file $EXAMPLE.

against_scrape() { slocc validate --metrics "$fixtures/scrape.txt"; }
after_missing_label() { against_scrape; }
after_missing_metric() { against_scrape; }
after_no_series() { against_scrape; }
after_wrong_type() { against_scrape; }
after_invalid_scrape() { slocc validate --metrics metrics.prom; }
after_expired_exclusion() { slocc validate --expired; }
after_encoding() { iconv -f UTF-8 -t WINDOWS-1252 api.slo.yaml >saved && slocc validate saved; }
before_outdated_preset() { with_presets && echo 'presets: [presets]' >slocc.yaml; }
before_no_spec() { mkdir docs && with_spec; }

after_limit() {
  jq '.slos[0].exclusions += [range(900) | {match: "route=\"/\(.)\"", reason: "Internal."}]' api.slo.yaml >large.json
  slocc validate large.json
}

before_usage() {
  slocc init api --out two-services
  slocc init web --out two-services
}

# Permissions do not bind root, so the folder's place is taken by a file.
before_unwritable() { with_spec && touch "$ROOT/read-only"; }
before_foreign_file() { with_project; }
before_output_edited() { with_project; }
after_output_edited() { slocc build --check; }
before_output_stale() { with_project && loosen; }

before_spec_not_read() { slocc init web && with_project; }
before_service_removed() { slocc init web && with_project; }
before_settings_ignored() { mkdir team && touch team/slocc.yaml && cd team && with_spec; }
before_bump_needed() { with_project; }
before_unknown_base() { with_project; }
before_version_fell() { sed s/1.0.0/1.3.0/ "$fixtures/api.slo.yaml" >api.slo.yaml && published; }
before_lock_stale() { with_project && loosen; }
before_lock_damaged() { with_spec && slocc build; }
after_lock_too_new() { cp "$EXAMPLE" api.slo.lock && slocc validate; }
after_lock_conflict() { sed 's/^  //' "$EXAMPLE" >api.slo.lock && slocc validate; }

before_shallow_clone() {
  with_project
  git commit -q --allow-empty -m second
  git push -q origin work
  git -C "$ROOT/api.git" symbolic-ref HEAD refs/heads/work
}
after_shallow_clone() {
  cd api || return
  git fetch -q --depth 1 origin main
  slocc validate --base FETCH_HEAD
}

after_invalid_incident() { slocc backtest --prometheus "$PROMETHEUS" --incidents "$EXAMPLE"; }
before_invalid_sweep() { with_capacity_spec; }
after_invalid_sweep() { slocc plan --sweep "$EXAMPLE" --demand 10; }
after_slow_scrape() { echo "global: {$(<"$EXAMPLE")}" >prometheus.yml && promtool check config prometheus.yml; }

after_not_imported() {
  printf 'version: prometheus/v1\nservice: old\nslos:\n  - name: up\n    objective: 99\n' >old.yaml
  sed 's/^/    /' "$EXAMPLE" >>old.yaml
  slocc import old.yaml
}

after_unused_input() {
  local old=$REPOSITORY/tests/interop/fixtures
  grep -xFf "$EXAMPLE" "$old/windows.yaml" | diff - "$EXAMPLE"
  slocc import "$old/windows.yaml" "$old/sloth.yaml" --default-window 30d --out new
}

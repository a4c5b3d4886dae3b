#!/usr/bin/env bash
# actionlint, which checks the GitHub workflows and the action.
# shellcheck source=tests/tools/lib.bash
. "$(dirname "$0")/lib.bash"

command -v actionlint >/dev/null && exit
command -v go >/dev/null || fail "building actionlint needs Go (https://go.dev/dl); or put actionlint on PATH"
echo "Building actionlint, once" >&2
# These are Prometheus 3's compiler flags, so that the two builds share the standard library.
GOBIN=$SLOCC_TEST_TOOLS/bin go install -gcflags all=-dwarf=false github.com/rhysd/actionlint/cmd/actionlint@v1.7.7

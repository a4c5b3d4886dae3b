#!/usr/bin/env bash
# Optimised builds of the tools that slocc is measured against.
# shellcheck source=tests/tools/lib.bash
. "$(dirname "$0")/../../tests/tools/lib.bash"

peers=$SLOCC_TEST_TOOLS/peers
mkdir -p "$peers"
# From there, so that this project's settings do not apply.
cd "$peers"
[ -x bin/slokit ] || cargo install slokit --version 1.9.0 --locked --quiet --root "$peers"
[ -x bin/sloth ] || GOBIN=$peers/bin go install github.com/slok/sloth/cmd/sloth@v0.16.0

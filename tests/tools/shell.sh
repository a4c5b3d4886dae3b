#!/usr/bin/env bash
# jq and curl, which commands in the manual use.
# shellcheck source=tests/tools/lib.bash
. "$(dirname "$0")/lib.bash"

command -v jq >/dev/null || install_debian jq
command -v curl >/dev/null || install_debian curl

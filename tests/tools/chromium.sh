#!/usr/bin/env bash
# Chromium, which renders the HTML pages.
# shellcheck source=tests/tools/lib.bash
. "$(dirname "$0")/lib.bash"

command -v chromium >/dev/null || install_debian chromium fonts-dejavu-core

#!/usr/bin/env bash
# Chromium, which renders the HTML pages, and the driver through which tests work it.
# shellcheck source=tests/tools/lib.bash
. "$(dirname "$0")/lib.bash"

command -v chromium >/dev/null || install_debian chromium fonts-dejavu-core
command -v chromedriver >/dev/null || install_debian chromium-driver

#!/usr/bin/env bash
# Alertmanager, from PATH or from Debian.
# shellcheck source=tests/tools/lib.bash
. "$(dirname "$0")/lib.bash"

if ! command -v alertmanager >/dev/null; then
  unpack_debian prometheus-alertmanager
  ln -sf "$SLOCC_TEST_TOOLS/debian/usr/bin/prometheus-alertmanager" "$SLOCC_TEST_TOOLS/bin/alertmanager"
fi

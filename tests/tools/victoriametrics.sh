#!/usr/bin/env bash
# VictoriaMetrics and vmalert, from PATH or from Debian.
# shellcheck source=tests/tools/lib.bash
. "$(dirname "$0")/lib.bash"

if ! command -v victoria-metrics >/dev/null || ! command -v vmalert >/dev/null; then
  unpack_debian victoria-metrics
  ln -sf "$SLOCC_TEST_TOOLS"/debian/usr/bin/{victoria-metrics,vmalert} "$SLOCC_TEST_TOOLS/bin/"
fi

#!/usr/bin/env bash
# Alertmanager, from PATH or from Debian.
# shellcheck source=tests/tools/lib.bash
. "$(dirname "$0")/lib.bash"

command -v alertmanager >/dev/null && exit
unpack_debian prometheus-alertmanager
# Debian's build does not start without two templates in a folder that only root can make, and has
# no flag for it. In this copy that path is a relative one of the same length, which the tests fill.
copy=$SLOCC_TEST_TOOLS/bin/alertmanager
LC_ALL=C sed 's|/usr/share/prometheus/alertmanager|usr//share/prometheus/alertmanager|g' \
  "$SLOCC_TEST_TOOLS/debian/usr/bin/prometheus-alertmanager" >"$copy.new"
chmod +x "$copy.new"
mv "$copy.new" "$copy"

#!/usr/bin/env bash
# Alertmanager, from PATH or from Debian.
# shellcheck source=tests/tools/lib.bash
. "$(dirname "$0")/lib.bash"

linked=$SLOCC_TEST_TOOLS/bin/alertmanager
if ! command -v alertmanager >/dev/null; then
  unpack_debian prometheus-alertmanager
  ln -sf "$SLOCC_TEST_TOOLS/debian/usr/bin/prometheus-alertmanager" "$linked"
fi

# Debian's build does not start without its two message templates, which it reads from a fixed place.
templates=/usr/share/prometheus/alertmanager
if [[ -e $linked && ! -e $templates/default.tmpl ]]; then
  copy=(install -D -m 644 -t "$templates" "$SLOCC_TEST_TOOLS/debian$templates"/*.tmpl)
  [ "$(id -u)" = 0 ] || copy=(sudo "${copy[@]}")
  echo "Copying Alertmanager's templates to $templates" >&2
  "${copy[@]}"
fi

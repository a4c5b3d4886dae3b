#!/usr/bin/env bash
# nginx, from PATH or from Debian, which the manual puts in front of `slocc serve`.
# shellcheck source=tests/tools/lib.bash
. "$(dirname "$0")/lib.bash"

command -v nginx >/dev/null && exit
unpack_debian nginx
ln -sf "$SLOCC_TEST_TOOLS/debian/usr/sbin/nginx" "$SLOCC_TEST_TOOLS/bin/nginx"

#!/usr/bin/env bash
# pipx and uv, which install the wheel.
# shellcheck source=tests/tools/lib.bash
. "$(dirname "$0")/lib.bash"

command -v pipx >/dev/null && command -v uvx >/dev/null && exit
venv=$SLOCC_TEST_TOOLS/python-installers
python3 -m venv "$venv" >/dev/null 2>&1 || { install_debian python3-venv && python3 -m venv "$venv"; }
echo "Installing pipx and uv, once" >&2
"$venv/bin/pip" install --quiet pipx==1.21.8 uv==0.13.15
ln -sf "$venv/bin/"{pipx,uv,uvx} "$SLOCC_TEST_TOOLS/bin/"

#!/usr/bin/env bash
# pre-commit, which installs and runs the hooks.
# shellcheck source=tests/tools/lib.bash
. "$(dirname "$0")/lib.bash"

command -v pre-commit >/dev/null && exit
if python3 -m venv "$SLOCC_TEST_TOOLS/pre-commit" >/dev/null 2>&1; then
  echo "Installing pre-commit, once" >&2
  "$SLOCC_TEST_TOOLS/pre-commit/bin/pip" install --quiet 'pre-commit>=3,<5'
  ln -sf "$SLOCC_TEST_TOOLS/pre-commit/bin/pre-commit" "$SLOCC_TEST_TOOLS/bin/"
else
  install_debian pre-commit
fi

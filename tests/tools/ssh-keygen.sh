#!/usr/bin/env bash
# OpenSSH's ssh-keygen, which makes the audit tests' keys and checks their signatures.
# shellcheck source=tests/tools/lib.bash
. "$(dirname "$0")/lib.bash"

command -v ssh-keygen >/dev/null || install_debian openssh-client

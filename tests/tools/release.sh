#!/usr/bin/env bash
# The compilers that release/build pins. It would fetch them itself, but in the middle of a test.
# shellcheck source=tests/tools/lib.bash
. "$(dirname "$0")/lib.bash"

SLOCC_RELEASE_CACHE=$SLOCC_TEST_TOOLS/release CARGO_TARGET_DIR=$SLOCC_TEST_TOOLS/install-target \
  "$(dirname "$0")/../../release/environment" x86_64-unknown-linux-musl >/dev/null

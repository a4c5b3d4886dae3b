#!/usr/bin/env bash
# The image's packages, and skopeo, umoci and bubblewrap, which check, unpack and run it.
# shellcheck source=tests/tools/lib.bash
. "$(dirname "$0")/lib.bash"

for tool in skopeo umoci openssl; do
  command -v $tool >/dev/null || install_debian $tool
done
command -v bwrap >/dev/null || install_debian bubblewrap

# The tests have a lock of their own. Once Debian has replaced a pinned package they take today's
# packages, so that they depend neither on Debian's calendar nor on its slow snapshot server.
release=$(dirname "$0")/../../release
export SLOCC_IMAGE_LOCK=$SLOCC_TEST_TOOLS/image.lock SLOCC_DEBIAN_SNAPSHOT=
cp "$release/image.lock" "$SLOCC_IMAGE_LOCK"
if ! "$release/image" --download amd64 arm64; then
  echo "Testing the image with Debian's newest packages instead" >&2
  [ -f /usr/share/keyrings/debian-archive-keyring.gpg ] || install_debian debian-archive-keyring
  "$release/image" --refresh
fi

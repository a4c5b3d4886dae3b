# Shared by the scripts in this folder. Each makes one tool available in $SLOCC_TEST_TOOLS.
set -euo pipefail

export SLOCC_TEST_TOOLS=${SLOCC_TEST_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/slocc-tests}
mkdir -p "$SLOCC_TEST_TOOLS/bin"

# Makes Go programs collect garbage less often, which saves promtool a quarter of its time.
# Benchmarks do not call this, as they compare programs with their defaults.
spare_go_garbage_collection() {
  export GOGC=800 GOMEMLIMIT=2GiB
}

fail() {
  echo "error: $*" >&2
  exit 1
}

# Unpacks a Debian package into the cache. Installing a server's package would need root, and
# would start it on every interface.
unpack_debian() {
  command -v apt-get >/dev/null || fail "put $1 on PATH; without apt-get it cannot be fetched"
  local work=$SLOCC_TEST_TOOLS/apt
  local apt=(apt-get -qq -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache" -o "APT::Sandbox::User=$(id -un)")
  echo "Fetching Debian's $1" >&2
  mkdir -p "$work/lists/partial" "$work/cache"
  "${apt[@]}" update
  (cd "$work" && "${apt[@]}" download "$1" && dpkg-deb -x "$1"_*.deb "$SLOCC_TEST_TOOLS/debian" && rm "$1"_*.deb)
}

# Installs Debian packages that need their dependencies.
install_debian() {
  command -v apt-get >/dev/null || fail "put $* on PATH; without apt-get it cannot be fetched"
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  [ "$(id -u)" = 0 ] || apt=(sudo "${apt[@]}")
  echo "Installing Debian's $*" >&2
  "${apt[@]}" update
  "${apt[@]}" install -y --no-install-recommends "$@" >/dev/null
}

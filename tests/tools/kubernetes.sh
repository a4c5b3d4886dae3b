#!/usr/bin/env bash
# A Kubernetes API server with its etcd, and kubectl, from PATH or from conda-forge.
# shellcheck source=tests/tools/lib.bash
. "$(dirname "$0")/lib.bash"

command -v kube-apiserver >/dev/null && command -v etcd >/dev/null && command -v kubectl >/dev/null && exit
command -v micromamba >/dev/null ||
  fail "put kube-apiserver, etcd and kubectl on PATH, or install micromamba, which then fetches them"
echo "Fetching conda-forge's Kubernetes and etcd" >&2
# The packages hold ten more large programs, so they are unpacked where they can be deleted.
work=$(mktemp -d "$SLOCC_TEST_TOOLS/kubernetes.XXXXXX")
trap 'rm -rf "$work"' EXIT
CONDA_PKGS_DIRS=$work/packages micromamba create --quiet --yes --prefix "$work/prefix" \
  --override-channels --channel conda-forge kubernetes-server=1.34 kubernetes-client=1.34 etcd
mv "$work/prefix/bin/"{etcd,kubectl,kube-apiserver} "$SLOCC_TEST_TOOLS/bin"

name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - name: Check that the package names this tag and this repository
        run: |
          has() { grep -qxF "$2" "$1" || { echo "::error file=$1::$1 needs the line: $2"; exit 1; }; }
          has Cargo.toml "version = \"${GITHUB_REF_NAME#v}\""
          has Cargo.toml "repository = \"$GITHUB_SERVER_URL/$GITHUB_REPOSITORY\""
          has CHANGELOG.md "## ${GITHUB_REF_NAME#v}"

  build:
    needs: check
    strategy:
      matrix:
        runner: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python release/build "$RUNNER_TEMP/release"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ runner.os }}
          path: ${{ runner.temp }}/release

  try:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        include:
          - {runner: ubuntu-24.04, target: x86_64-unknown-linux-musl}
          - {runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl}
          - {runner: macos-15, target: aarch64-apple-darwin}
          - {runner: macos-15, target: x86_64-apple-darwin}
          - {runner: windows-2025, target: x86_64-pc-windows-msvc}
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - run: git config --global core.autocrlf false
      - if: matrix.target == 'x86_64-apple-darwin'
        run: arch -x86_64 /usr/bin/true || sudo softwareupdate --install-rosetta --agree-to-license
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/download-artifact@v4
        with:
          name: ${{ runner.os }}
          path: assets
      - name: Check that the archive and the wheel give the examples their locked fingerprints
        run: |
          mkdir unpacked
          tar -xzf "assets/slocc-$TARGET.tar.gz" -C unpacked
          unpacked/slocc build examples --locked
          python -m pip install --no-index --find-links assets slocc
          slocc build examples --check
      - name: Run the image
        if: runner.os == 'Linux'
        run: |
          command -v skopeo || { sudo apt-get update && sudo apt-get install -y skopeo; }
          skopeo copy oci-archive:assets/slocc-image.tar docker-archive:image.tar:slocc:new
          docker load --input image.tar
          docker run --rm --volume "$PWD:/work:ro" --workdir /work slocc:new validate examples --locked

  github:
    needs: try
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: built
      - name: Join the systems' files and checksums
        run: |
          mkdir assets
          for system in built/*; do cp "$system"/* assets; done
          LC_ALL=C sort built/*/SHA256SUMS | uniq | LC_ALL=C sort -k 2 >assets/SHA256SUMS
          cd assets
          sha256sum --check --strict SHA256SUMS
      - name: Publish the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          version=${GITHUB_REF_NAME#v}
          # The changelog's links are relative, and a release's page is not in the repository.
          awk -v version="$version" '/^## / { inside = $2 == version; next } inside' CHANGELOG.md |
            sed "s|](docs/|]($GITHUB_SERVER_URL/$GITHUB_REPOSITORY/blob/$GITHUB_REF_NAME/docs/|g" >notes.md
          flags=(--verify-tag --notes-file notes.md)
          if [[ $version = *-* ]]; then flags+=(--prerelease); fi
          gh release create "$GITHUB_REF_NAME" "${flags[@]}" assets/*

  pypi:
    needs: github
    if: vars.PUBLISH_PYPI == 'true'
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: built
      - run: mkdir dist && cp built/*/*.whl dist
      - uses: pypa/gh-action-pypi-publish@release/v1

  image:
    needs: github
    if: vars.PUBLISH_IMAGE == 'true'
    runs-on: ubuntu-24.04
    permissions:
      packages: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: Linux
      - name: Push the image to GitHub's registry
        env:
          TOKEN: ${{ github.token }}
        run: |
          command -v skopeo || { sudo apt-get update && sudo apt-get install -y skopeo; }
          skopeo login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          skopeo copy --all --preserve-digests oci-archive:slocc-image.tar \
            "docker://ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}"

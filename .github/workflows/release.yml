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
  build:
    strategy:
      matrix:
        include:
          - {runner: ubuntu-24.04, target: x86_64-unknown-linux-musl}
          - {runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl}
          - {runner: macos-latest, target: aarch64-apple-darwin}
          - {runner: macos-latest, target: x86_64-apple-darwin}
          - {runner: windows-latest, target: x86_64-pc-windows-msvc, suffix: .exe}
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
      PROGRAM: slocc${{ matrix.suffix }}
    steps:
      # Templates are compiled in, so Windows line ends would change the generated files.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - name: Check that the tag is the package's version
        run: grep -qxF "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >>"$GITHUB_ENV"
      - run: |
          rustup toolchain install stable --profile minimal --target "$TARGET" --no-self-update
          cargo +stable build --release --locked --target "$TARGET"
      - name: Check that the examples have their locked fingerprints
        if: matrix.target != 'x86_64-apple-darwin'
        run: '"target/$TARGET/release/$PROGRAM" build examples --locked'
      - run: |
          cp "target/$TARGET/release/$PROGRAM" .
          tar -czf "slocc-$TARGET.tar.gz" "$PROGRAM" LICENSE README.md
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: slocc-*.tar.gz

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum slocc-*.tar.gz >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes slocc-*.tar.gz SHA256SUMS

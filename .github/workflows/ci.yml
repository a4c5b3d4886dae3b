name: CI

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    # Its package of Prometheus is a 2.x, which the tests need beside a 3.x.
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: tests/prometheus3/go.mod
          cache: false
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup toolchain install stable --no-self-update && rustup default stable
      # The image is tested in a user namespace, which Ubuntu allows only to programs that it knows.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/slocc-image
            ~/.cache/slocc-tests
            ~/.cargo/registry
            target
          key: test-${{ hashFiles('Cargo.lock', 'release/image.lock', 'tests/tools/*', 'tests/prometheus3/go.sum') }}
      - run: .ci/run

  # `.ci/run` runs these too, but would not notice one that needs a tool and is not marked so.
  quick-tests:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install stable --no-self-update && rustup default stable
      - run: cargo test --locked

  oldest-rust:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: |
          version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
          rustup toolchain install "$version" --profile minimal --no-self-update
          cargo "+$version" check --locked

  examples:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: ./
        with:
          paths: examples

name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          cache: npm
          cache-dependency-path: "**/package-lock.json"
      # With it, the release tests fetch Node 20, Deno and Bun.
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/mintid
            ~/.cargo/registry
            target
          key: tools-${{ runner.os }}-${{ hashFiles('scripts/toolchain.mjs', 'Cargo.lock') }}
          restore-keys: tools-${{ runner.os }}-
      - run: .ci/run
      - run: npm run test:release

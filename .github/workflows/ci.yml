name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-24.04 # comes with conda and Chromium
    timeout-minutes: 45
    env:
      CCACHE_MAXSIZE: 500M
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # pip clones the checkout, to install from git
          persist-credentials: false
      - uses: actions/cache@v4
        with:
          path: ~/.cache/ccache
          key: ccache-${{ hashFiles('environment/lock.txt') }}-${{ github.sha }}
          restore-keys: ccache-${{ hashFiles('environment/lock.txt') }}-
      - run: .ci/run
        env:
          CCACHE_COMPILERCHECK: content # a new environment has new times on the same compiler

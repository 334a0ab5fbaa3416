# Tests and benchmarks on real amd64 and arm64 machines. They are shared, so read ratios only.
name: machines

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test-and-bench:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - name: Test
        run: make test test-slow
      - name: Stress the locks
        if: ${{ !cancelled() }}
        run: build/lockbench check
      - name: Benchmark
        if: ${{ !cancelled() }}
        env:
          MACHINE: ${{ matrix.os }}
        run: |
          make bench ARGS="--label $MACHINE"
          build/lockbench show results/*.jsonl --format markdown >>"$GITHUB_STEP_SUMMARY"
      - name: Keep the report
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: report-${{ matrix.os }}
          path: results/*.*

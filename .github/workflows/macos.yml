# Runs the tests on macOS, under its real sandbox. .ci/run does the same on Linux.
name: macOS

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: macos-latest
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: make .venv/ready
      - name: Grade the starter course in the sandbox
        run: |
          export PATH="$PWD/.venv/bin:$PATH"
          ottermark new "$RUNNER_TEMP/course"
          cd "$RUNNER_TEMP/course"
          ottermark build
          ottermark grade dist/averages/autograder.zip submissions
      # Without CI, the tests of the pages are skipped for want of Chromium instead of failing.
      - run: env -u CI make test
      - name: Show what the sandbox refused
        if: failure()
        run: /usr/bin/log show --last 3h --style compact --predicate 'sender == "Sandbox"' | tail -n 500

name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/prepare
      - run: deno task check
      # On macOS and Windows this includes the system's own keychain.
      - run: deno task test
      - name: Test the package as npm installs it, with dependencies from the registry
        run: deno task test tests/release/package_e2e_test.ts tests/release/launcher_e2e_test.ts
        env:
          ATTO_NPM_INSTALL: "1"
      - run: deno task compile
      - run: ./dist/atto-mcp demo

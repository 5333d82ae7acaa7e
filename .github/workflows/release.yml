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
  ci:
    uses: ./.github/workflows/ci.yml

  # Each binary is built, signed and then tested on its own kind of machine.
  build:
    strategy:
      matrix:
        include:
          - { target: linux-x64, runner: ubuntu-24.04, binary: atto-mcp }
          - { target: linux-arm64, runner: ubuntu-24.04-arm, binary: atto-mcp }
          - { target: macos-x64, runner: macos-15-intel, binary: atto-mcp }
          - { target: macos-arm64, runner: macos-15, binary: atto-mcp }
          - { target: windows-x64, runner: windows-2025, binary: atto-mcp.exe }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 70
    env:
      ATTO_BINARY: ${{ github.workspace }}/dist/${{ matrix.binary }}
      SIGNS_MACOS: ${{ secrets.MACOS_CERTIFICATE != '' }}
      SIGNS_WINDOWS: ${{ secrets.WINDOWS_CERTIFICATE != '' }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/prepare
      - run: deno task compile --target ${{ matrix.target }}
      - if: runner.os == 'macOS' && env.SIGNS_MACOS == 'true'
        run: scripts/release/sign_macos.sh "$ATTO_BINARY"
        env:
          MACOS_CERTIFICATE: ${{ secrets.MACOS_CERTIFICATE }}
          MACOS_CERTIFICATE_PASSWORD: ${{ secrets.MACOS_CERTIFICATE_PASSWORD }}
          NOTARY_KEY: ${{ secrets.NOTARY_KEY }}
          NOTARY_KEY_ID: ${{ secrets.NOTARY_KEY_ID }}
          NOTARY_ISSUER: ${{ secrets.NOTARY_ISSUER }}
      - if: runner.os == 'Windows' && env.SIGNS_WINDOWS == 'true'
        run: ./scripts/release/sign_windows.ps1 $env:ATTO_BINARY
        shell: pwsh
        env:
          WINDOWS_CERTIFICATE: ${{ secrets.WINDOWS_CERTIFICATE }}
          WINDOWS_CERTIFICATE_PASSWORD: ${{ secrets.WINDOWS_CERTIFICATE_PASSWORD }}
      - run: deno task test "tests/**/*_e2e_test.ts"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist/${{ matrix.binary }}
          if-no-files-found: error

  publish:
    needs: [ci, build]
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: write
      id-token: write
      attestations: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: denoland/setup-deno@v2
        with:
          deno-version: 2.9.6
      - uses: actions/download-artifact@v5
        with:
          path: dist/binaries
      - run: >-
          deno task release --repository "$GITHUB_REPOSITORY" --tag "$GITHUB_REF_NAME"
          --binaries dist/binaries --output dist/release
      - name: Check the formula, and start the program from an unpacked bundle
        run: |
          ruby -c dist/release/atto-mcp.rb
          unzip -q dist/release/*-linux-x64.mcpb -d dist/unpacked
          dist/unpacked/server/atto-mcp demo
      - uses: actions/attest-build-provenance@v3
        with:
          subject-path: dist/release/*
      - run: gh release create "$GITHUB_REF_NAME" dist/release/* --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}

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
    # Azure trusts this environment's tokens, whatever the tag.
    environment: release
    permissions:
      contents: read
      id-token: write
    env:
      ATTO_BINARY: ${{ github.workspace }}/dist/${{ matrix.binary }}
      SIGNS_MACOS: ${{ secrets.MACOS_CERTIFICATE != '' }}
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
      # A code-signing key must stay in certified hardware, so Azure Artifact Signing holds it.
      - if: runner.os == 'Windows' && vars.AZURE_SIGNING_ACCOUNT != ''
        uses: azure/login@v3
        with:
          client-id: ${{ vars.AZURE_CLIENT_ID }}
          tenant-id: ${{ vars.AZURE_TENANT_ID }}
          subscription-id: ${{ vars.AZURE_SUBSCRIPTION_ID }}
      - if: runner.os == 'Windows' && vars.AZURE_SIGNING_ACCOUNT != ''
        uses: azure/artifact-signing-action@v2
        with:
          endpoint: ${{ vars.AZURE_SIGNING_ENDPOINT }}
          signing-account-name: ${{ vars.AZURE_SIGNING_ACCOUNT }}
          certificate-profile-name: ${{ vars.AZURE_SIGNING_PROFILE }}
          files: ${{ github.workspace }}\dist\${{ matrix.binary }}
          file-digest: SHA256
          timestamp-rfc3161: http://timestamp.acs.microsoft.com
          timestamp-digest: SHA256
      - name: Sign out of Azure, and check the signature
        if: runner.os == 'Windows' && vars.AZURE_SIGNING_ACCOUNT != ''
        shell: pwsh
        run: |
          az logout
          $signature = Get-AuthenticodeSignature $env:ATTO_BINARY
          if ($signature.Status -ne 'Valid') { throw $signature.StatusMessage }
      - run: deno task test "tests/**/*_e2e_test.ts"
      - uses: actions/upload-artifact@v7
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
      - uses: actions/download-artifact@v8
        with:
          path: dist/binaries
      - run: >-
          deno task release --repository "$GITHUB_REPOSITORY" --tag "$GITHUB_REF_NAME"
          --binaries dist/binaries --output dist/release
      - name: Check the formula, and start the program from a bundle unpacked as Claude Desktop does it
        run: |
          ruby -c dist/release/atto-mcp.rb
          unzip -q dist/release/*-linux-x64.mcpb -d dist/unpacked
          find dist/unpacked -type f -exec chmod 600 {} +
          mapfile -t start < <(jq -r '.server.mcp_config | .command, .args[] | sub("[$]{__dirname}"; "dist/unpacked")' \
            dist/unpacked/manifest.json)
          "${start[@]}" demo
      - uses: actions/attest-build-provenance@v4
        with:
          subject-path: dist/release/*
      - run: gh release create "$GITHUB_REF_NAME" dist/release/* --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}

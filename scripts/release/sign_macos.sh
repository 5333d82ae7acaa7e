#!/usr/bin/env bash
# Signs the binary at $1 with a Developer ID and has Apple notarise it. docs/developing.md lists the variables.
set -euo pipefail

work=$(mktemp -d)
keychain=$work/signing.keychain-db
password=$(uuidgen)
earlier=()
while read -r path; do earlier+=("${path//\"/}"); done < <(security list-keychains -d user)
trap 'security list-keychains -d user -s "${earlier[@]}"; rm -rf "$work"' EXIT

base64 --decode <<<"$MACOS_CERTIFICATE" >"$work/certificate.p12"
security create-keychain -p "$password" "$keychain"
security unlock-keychain -p "$password" "$keychain"
security import "$work/certificate.p12" -k "$keychain" -P "$MACOS_CERTIFICATE_PASSWORD" -T /usr/bin/codesign
security set-key-partition-list -S apple-tool:,apple: -s -k "$password" "$keychain" >/dev/null
security list-keychains -d user -s "$keychain" "${earlier[@]}"

# The keychain knows a program by its identifier, so a fixed one keeps its access across upgrades.
codesign --force --timestamp --options runtime --identifier atto-mcp --keychain "$keychain" \
  --entitlements "$(dirname "$0")/entitlements.plist" --sign "Developer ID Application" "$1"
codesign --verify --strict "$1"

printf '%s\n' "$NOTARY_KEY" >"$work/key.p8"
ditto -c -k "$1" "$work/upload.zip"
xcrun notarytool submit "$work/upload.zip" --wait --timeout 30m \
  --key "$work/key.p8" --key-id "$NOTARY_KEY_ID" --issuer "$NOTARY_ISSUER" | tee "$work/verdict"
grep -q "status: Accepted" "$work/verdict"

name: Prepare
description: Installs Deno, the oldest supported Node, the locked dependencies and what the tests need from the system.

runs:
  using: composite
  steps:
    - uses: denoland/setup-deno@v2
      with:
        deno-version: 2.9.6
    - run: deno install --frozen
      shell: bash
    - uses: actions/setup-node@v6
      with:
        node-version: 20
        package-manager-cache: false
    - name: Supply a browser, which the Arm runner lacks and Ubuntu packages only as a snap
      if: runner.os == 'Linux' && runner.arch == 'ARM64'
      run: |
        export PLAYWRIGHT_BROWSERS_PATH="$RUNNER_TEMP/browsers"
        node node_modules/playwright-core/cli.js install --with-deps --no-shell chromium
        mkdir "$RUNNER_TEMP/bin"
        ln -s "$(node -p 'require("playwright-core").chromium.executablePath()')" "$RUNNER_TEMP/bin/chromium"
        echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
      shell: bash
    - if: runner.os == 'Linux'
      run: .ci/install_packages
      shell: bash
    - name: Make an unlocked keychain the default, and supply tmux and a browser
      if: runner.os == 'macOS'
      run: |
        keychain="$RUNNER_TEMP/tests.keychain-db"
        security create-keychain -p tests "$keychain"
        security set-keychain-settings "$keychain"
        security unlock-keychain -p tests "$keychain"
        security list-keychains -d user -s "$keychain" login.keychain-db
        security default-keychain -d user -s "$keychain"
        brew install tmux
        mkdir "$RUNNER_TEMP/bin"
        chrome="/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"
        printf '#!/bin/sh\nexec "%s" "$@"\n' "$chrome" > "$RUNNER_TEMP/bin/chromium"
        chmod +x "$RUNNER_TEMP/bin/chromium"
        echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
      shell: bash

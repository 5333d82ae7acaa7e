import assert from "node:assert/strict";
import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { originalDirectories } from "../../../lib/storage/profile_paths.ts";
import { namesIn } from "../../support/subprocess.ts";
import { runPiped } from "../../support/terminal.ts";
import { addressAt, program, startAgent, startWallet, temporaryHome } from "../../support/wallet.ts";

/** A server with no profile has the public hosts as its settings, so whatever it might send them ends on loopback. */
function offlineHome() {
  const temporary = temporaryHome();
  return { ...temporary, env: { ...temporary.env, HTTPS_PROXY: "http://127.0.0.1:9" } };
}

Deno.test("a mistyped profile or directory makes no server or command start an empty one", async () => {
  using temporary = offlineHome();
  const { home, env } = temporary;
  const mistakes = [
    ["PROFILE_NOT_FOUND", "--profile", "savnigs"],
    ["WALLET_NOT_INITIALIZED", "--data-dir", "${HOME}/walet"],
  ];
  for (const [code, ...flags] of mistakes) {
    assert.equal((await runPiped({ ...program(...flags, "--json", "freeze"), env })).json.error.code, code);
    await using agent = await startAgent({ ...program(...flags), env });
    await agent.fails(code, "wallet_freeze");
  }
  for (const words of [[], ["freeze"]]) {
    const { stderr } = await runPiped({ ...program("--data-dir", join(home, "${WALLETS}", "shop"), ...words), env });
    assert.match(stderr, /nothing has expanded/);
  }
  assert.deepEqual(namesIn(home), []);
});

Deno.test("a new user's server creates nothing, says what to do, and finds the wallet once it is made", async () => {
  using temporary = offlineHome();
  const { home, env } = temporary;
  await using agent = await startAgent({ ...program(), env });
  assert.equal((await agent.ok("wallet_status")).initialized, false);
  assert.match((await agent.fails("WALLET_NOT_INITIALIZED", "wallet_freeze")).message, /setup/);
  await agent.fails("MCP_READ_ONLY", "address_add");
  await agent.fails("WALLET_NOT_INITIALIZED", "labels_set", { address: addressAt(1), label: "Lost" });
  assert.deepEqual(namesIn(home), []);

  await using wallet = await startWallet();
  await wallet.vault.close();
  const { legacy } = originalDirectories({ os: Deno.build.os, home, variable: (name) => env[name] });
  cpSync(wallet.directory, join(home, "made"), { recursive: true });
  Deno.mkdirSync(join(legacy, "profiles"), { recursive: true });
  Deno.renameSync(join(home, "made"), join(legacy, "profiles", "mcp"));
  assert.equal((await agent.ok("wallet_status")).identity.address, addressAt(0));
  await agent.ok("wallet_freeze");
  assert.ok(existsSync(join(legacy, "profiles", "mcp", "in-use.lock")));
});

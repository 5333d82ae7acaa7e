import assert from "node:assert/strict";
import { createKeyHolder, IDLE_LOCK_MS, UNLOCK_LIMIT_MS } from "../../../lib/vault/keys/key_holder.ts";
import { describeWallet } from "../../../lib/vault/accounts/create_wallet.ts";
import { readOverview } from "../../../lib/vault/profile/overview.ts";
import { newProfile } from "../../../lib/vault/db/profile_row.ts";
import { reading } from "../../../lib/vault/context.ts";
import { converse, emptyHome, payment, withoutPassphraseFile } from "../../support/owner.ts";
import { runPiped, skipTerminal } from "../../support/terminal.ts";
import { eventually, PASSPHRASE, PHRASE, program, SEED, startAgent, startWallet } from "../../support/wallet.ts";

Deno.test({ name: "servers start locked, and follow unlock and lock together", ignore: skipTerminal }, async () => {
  await using wallet = await startWallet({ funds: { 0: 10 } });
  const launch = (...args) => withoutPassphraseFile(wallet.server(...args));
  const unlock = (passphrase, options) => converse(launch("unlock"), [[/Passphrase of the key/, passphrase]], options);
  await using first = await startAgent(launch());
  await using second = await startAgent(launch());
  const order = payment("a");
  assert.equal((await first.ok("balances_get")).total.atto, "10");
  await first.fails("WALLET_LOCKED", "send", order);
  await unlock("a wrong one", { fails: "WRONG_PASSPHRASE" });
  assert.equal((await first.ok("wallet_status")).locked, true);

  assert.match(await unlock(PASSPHRASE), /Unlocked 2 running servers/);
  await second.ok("send", order);
  assert.equal((await first.ok("wallet_lock")).locked, true);
  await second.fails("WALLET_LOCKED", "send", payment("b"));

  await unlock(PASSPHRASE);
  await first.ok("send", payment("c"));
  assert.equal((await runPiped(launch("--json", "lock"))).json.result.locked, true);
  for (const agent of [first, second]) assert.equal((await agent.ok("wallet_status")).locked, true);
});

Deno.test("a key that needs no unlocking is not called locked, and an empty profile is not called stopped", async () => {
  using home = emptyHome();
  const { result } = (await runPiped({ ...program("--playground", "--json", "lock"), env: home.env })).json;
  assert.ok(!result.locked && / --data-dir .*playground'? freeze`/.test(result.message));
  assert.equal((await runPiped(home.server("--json", "freeze"))).json.error.code, "WALLET_NOT_INITIALIZED");
});

Deno.test("`lock` does not claim to have locked a server that has a passphrase file", async () => {
  await using wallet = await startWallet();
  const lock = async () => (await runPiped(withoutPassphraseFile(wallet.server("--json", "lock")))).json.result;
  const shown = async () => (await reading(wallet.owner, readOverview)).lock;
  const agent = await wallet.agent();
  const { locked, message } = await lock();
  assert.deepEqual([locked, /can still sign.*freeze/.test(message)], [false, true]);
  assert.equal(await shown(), "none");
  await agent.client.close();
  await eventually(async () => (await lock()).locked);
  assert.equal(await shown(), "locked");
});

Deno.test("an unlocked key is forgotten after 30 idle minutes, or after 4 hours of use", async () => {
  let now = 0;
  const keys = createKeyHolder({ needsUnlock: () => true }, { now: () => now });
  const profile = { ...newProfile(), wallet: describeWallet(SEED, "file") };
  const isLockedAt = (at) => (now = at, keys.isLocked(profile));
  await keys.unlock(profile, PHRASE);
  assert.deepEqual([isLockedAt(30 * 60_000 - 1), isLockedAt(30 * 60_000)], [false, true]);
  keys.touch();
  await assert.rejects(keys.load(profile), { code: "WALLET_LOCKED" });

  now = 0;
  await keys.unlock(profile, PHRASE);
  for (let at = 0; at < UNLOCK_LIMIT_MS; at += IDLE_LOCK_MS / 2) {
    assert.equal(isLockedAt(at), false);
    keys.touch();
  }
  assert.equal(isLockedAt(4 * 3_600_000), true);
});

import assert from "node:assert/strict";
import { openVault } from "../../lib/vault/profile/open_vault.ts";
import { fakeClock, isPending } from "../support/clock.ts";
import { agentOnClock } from "../support/in_process.ts";
import { pathOf } from "../support/long_chains.ts";
import { paidTo, payment } from "../support/owner.ts";
import { atto, PASSPHRASE, startWallet } from "../support/wallet.ts";

Deno.test("work that is late ends the call after 42 s with nothing signed, and serves its repeat", async () => {
  await using wallet = await startWallet({ funds: { 0: 5 }, settings: { work: "remote" } });
  const [asked, released] = [Promise.withResolvers(), Promise.withResolvers()];
  wallet.node.intercept = async (request, pass) => {
    if (pathOf(request) === "/works") await (asked.resolve(), released.promise);
    return await pass();
  };
  const clock = fakeClock(Date.now());
  await using agent = await agentOnClock(wallet, clock);
  const order = payment("a");
  const sending = agent.outcome("send", order);
  await asked.promise;
  await clock.advance(41_999);
  assert.ok(await isPending(sending));
  await clock.advance(1);
  const { error } = await sending;
  assert.deepEqual([error.code, error.details], ["WORK_TIMEOUT", { expectedMs: 42_000 }]);
  assert.deepEqual([(await agent.ok("journal_list")).items, (await agent.ok("limits_get")).pendingRaw], [[], "0"]);

  released.resolve();
  assert.equal((await agent.ok("send", order)).status, "published");
  assert.deepEqual(await paidTo(wallet, order.destination), [atto(1)]);
  assert.equal(wallet.node.requests.filter((line) => line === "POST /works").length, 1);
});

Deno.test("a call that nothing can interrupt is answered within 45 s, and its repeat pays once", async () => {
  await using wallet = await startWallet({ funds: { 0: 5 } });
  const [asked, typed] = [Promise.withResolvers(), Promise.withResolvers()];
  await using vault = await openVault(wallet.directory, { askKeyPassphrase: () => (asked.resolve(), typed.promise) });
  const clock = fakeClock(Date.now());
  await using agent = await agentOnClock({ ...wallet, vault }, clock);
  const order = payment("a");
  const sending = agent.outcome("send", order);
  await asked.promise;
  await clock.advance(44_000);
  assert.ok(await isPending(sending));
  await clock.advance(999);
  const { error } = await sending;
  assert.equal(error.code, "CALL_TIMEOUT");
  assert.match(error.message, /may still finish.*same requestId/);

  typed.resolve(PASSPHRASE);
  assert.equal((await agent.ok("send", order)).status, "published");
  assert.deepEqual(await paidTo(wallet, order.destination), [atto(1)]);
});

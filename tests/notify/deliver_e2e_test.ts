// The deliverer runs in this process, on a clock that can be put forward, and a stand-in takes its requests.

import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { DAY_MS, HOUR_MS, MINUTE_MS, systemClock } from "../../lib/core/clock.ts";
import { runDeliverer } from "../../lib/notify/deliverer.ts";
import { newWebhookSecret } from "../../lib/notify/webhook.ts";
import { changeProfile, createOwner, currentProfile, reading, writing } from "../../lib/vault/context.ts";
import { findApproval } from "../../lib/vault/grant/approvals.ts";
import { pauseAgents } from "../../lib/vault/grant/pause.ts";
import { noteSeen } from "../../lib/vault/invoices/pending.ts";
import { pressButton } from "../../lib/vault/notify/buttons.ts";
import { MAX_UNANSWERED } from "../../lib/vault/notify/outbox.ts";
import * as vault from "../../lib/vault/owner_api.ts";
import { openVault } from "../../lib/vault/profile/open_vault.ts";
import { agentOnClock } from "../support/in_process.ts";
import { inAtto, payment } from "../support/owner.ts";
import { atto, caps, eventually, keyAt, PASSPHRASE, startWallet, stranger } from "../support/wallet.ts";

const URL = "http://127.0.0.1:9";
const PHONE = { kind: "ntfy", url: URL, topic: "topic", buttons: { topic: "replies", carryToken: false } };
const shop = (types) => ({ kind: "webhook", url: URL, secret: newWebhookSecret(), types });

async function start(target, options = { grant: { askAbove: inAtto(0) } }) {
  await using opening = new AsyncDisposableStack();
  const wallet = opening.use(await startWallet({ funds: { 0: 100 }, ...options }));
  await vault.removeDestination(wallet.owner, "desktop");
  const id = await vault.addDestination(wallet.owner, target);
  const agent = opening.use(await agentOnClock(wallet, systemClock));
  let [aheadMs, polls] = [0, 0];
  const clock = {
    now: () => Date.now() + aheadMs,
    elapsed: () => performance.now() + aheadMs,
    after: (delayMs, callback) => systemClock.after(delayMs <= 250 ? (polls++, 10) : delayMs, callback),
  };
  const later = { ...wallet.vault, clock };
  const fetch = async (request) => {
    if (request.method === "GET") return new Response(new ReadableStream());
    const sent = await request.json();
    world.sent.push(sent);
    return world.answer(sent) ?? new Response();
  };
  const stop = new AbortController();
  const running = runDeliverer(later, { connect: () => ({ fetch, [Symbol.dispose]() {} }), signal: stop.signal });
  opening.defer(() => (stop.abort(), running));
  const open = opening.move();
  const world = {
    wallet,
    agent,
    id,
    sent: [],
    answer() {},
    /** Puts the clock forward, waits until the deliverer has nothing more to do, and returns what it sent since. */
    async after(ms = 0) {
      aheadMs += ms;
      const before = polls;
      await eventually(() => polls > before + 3);
      return world.sent.splice(0);
    },
    titlesAfter: async (ms) => (await world.after(ms)).map(({ title }) => title.replace(" (LOCAL)", "")),
    press: ({ actions }, label, where = later) =>
      pressButton(where, id, actions.find((action) => action.label === label).body),
    status: (requestId) => reading(wallet.owner, async (tx) => (await findApproval(tx, requestId)).status),
    [Symbol.asyncDispose]: () => open.disposeAsync(),
  };
  return world;
}

Deno.test("an agent cannot flood the owner, nor hide a freeze or a pause behind its questions", async () => {
  await using world = await start(PHONE);
  const { agent, wallet } = world;
  for (let number = 1; number <= 35; number++) await agent.outcome("send", payment(`p${number}`, number));
  const first = await world.after();
  assert.equal(first.length, MAX_UNANSWERED);
  assert.deepEqual(first.map(({ message }) => /^Further requests/.test(message)), [...Array(9).fill(false), true]);
  for (let count = 0; count < 5; count++) await agent.ok("limits_propose", { paymentsPerMinute: 200_000 + count });
  await agent.ok("wallet_freeze");
  assert.deepEqual(await world.titlesAfter(), ["An agent froze the wallet"]);

  await vault.decidePayment(wallet.owner, "p11", "rejected");
  assert.deepEqual((await world.titlesAfter()).slice(0, 2), ["Pay 12 ATTO?", "Pay 13 ATTO?"]);
  assert.equal((await world.after(59 * MINUTE_MS)).length, 0);
  assert.equal((await world.after(2 * MINUTE_MS)).length, MAX_UNANSWERED);
  await writing(wallet.owner, (tx) => pauseAgents(tx, "unknown-send"));
  assert.deepEqual(await world.titlesAfter(), ["Agents are paused"]);
  assert.deepEqual(await world.titlesAfter(HOUR_MS), ["An agent asks for other limits"]);
});

Deno.test("the owner is not told of their own freeze", async () => {
  await using world = await start(PHONE);
  await world.agent.ok("wallet_freeze");
  assert.equal((await world.after()).length, 1);
  await vault.unfreeze(world.wallet.owner);
  await vault.freeze(world.wallet.owner);
  assert.deepEqual(await world.after(), []);
});

Deno.test("a button decides only the payment that it was sent for, once, and until it expires", async () => {
  await using world = await start(PHONE);
  const { agent, wallet, press, status } = world;
  const orders = ["a", "b", "c"].map((id) => payment(id));
  for (const order of orders) await agent.outcome("send", order);
  const [a, b, c] = await world.after();
  const { grant } = await currentProfile(wallet.vault);
  assert.equal((await press(a, "Approve")).isDone, true);
  assert.deepEqual([await press(a, "Approve"), await press(a, "Reject")], [null, null]);
  assert.deepEqual([await status("a"), await status("b")], ["approved", "waiting"]);

  for (
    const [sql, value] of [["UPDATE approvals SET amount_raw = ?", "99"], [
      "UPDATE requests SET address = ?",
      stranger(),
    ]]
  ) {
    const id = value === "99" ? "b" : "c";
    await writing(wallet.owner, (tx) => tx.sql.run(`${sql} WHERE request_id = ?`, value, id));
    assert.equal((await press(id === "b" ? b : c, "Approve")).isDone, false);
    assert.equal(await status(id), "waiting");
  }

  await agent.outcome("send", payment("d"));
  const [d] = await world.after();
  await world.after(12 * HOUR_MS);
  assert.deepEqual([await press(d, "Approve"), await press(d, "Freeze"), await status("d")], [null, null, "waiting"]);
  const profile = await currentProfile(wallet.vault);
  assert.deepEqual([profile.grant, profile.flags.frozen], [grant, false]);
});

Deno.test("buttons are dead in a copy, in a restored backup, after a rollback and once removed", async () => {
  await using world = await start(PHONE);
  const { agent, wallet, press } = world;
  await agent.outcome("send", payment("a"));
  const [message] = await world.after();
  const buttonsIn = async (opened) => (await vault.listDestinations(createOwner(opened, "test")))[0].buttons;

  cpSync(wallet.directory, join(wallet.home, "copy"), { recursive: true });
  await using copy = await openVault(join(wallet.home, "copy"));
  assert.deepEqual([await press(message, "Approve", copy), await buttonsIn(copy)], [null, "lapsed"]);

  // A restore gives the key a new ID, and a rollback the profile.
  const { wallet: key, flags } = await currentProfile(wallet.vault);
  for (const change of [{ wallet: { ...key, keyId: "restored" } }, { flags: { profileId: "rolled-back" } }]) {
    await writing(wallet.owner, (tx) => changeProfile(tx, change));
    assert.deepEqual([await press(message, "Freeze"), await buttonsIn(wallet.vault)], [null, "lapsed"]);
    await writing(wallet.owner, (tx) => changeProfile(tx, { wallet: key, flags }));
  }
  assert.equal(await buttonsIn(wallet.vault), "on");
  await vault.removeDestination(wallet.owner, world.id);
  assert.deepEqual([await press(message, "Approve"), await world.status("a")], [null, "waiting"]);
});

Deno.test("a cap that is nearly used and a grant that is about to end are each told once", async () => {
  await using world = await start(PHONE, { grant: { policy: caps(10, 10), accessExpiresAt: Date.now() + 3 * DAY_MS } });
  await world.agent.ok("send", payment("a", 7.9));
  assert.deepEqual(await world.after(), []);
  await world.agent.ok("send", payment("b", 0.1));
  assert.match((await world.after())[0].message, /^2 ATTO is left of the 10 that may be spent in any 24 hours/);
  await world.agent.ok("send", payment("c", 1));
  assert.deepEqual(await world.after(47 * HOUR_MS), []);
  assert.deepEqual(await world.titlesAfter(2 * HOUR_MS), ["Agents' access is about to end"]);
  assert.deepEqual(await world.after(HOUR_MS), []);
});

Deno.test("a payment that is not received for ten minutes is told, to a webhook too", async () => {
  for (const target of [PHONE, shop(["receiving.failing"])]) {
    await using world = await start(target, { settings: { autoReceive: true } });
    const pending = { hash: keyAt(5), publicKey: keyAt(6), receiverPublicKey: keyAt(0), amount: atto(4), timestamp: 1 };
    await writing(world.wallet.owner, (tx) => noteSeen(tx, [pending]));
    assert.deepEqual([await world.after(MINUTE_MS), await world.after(9 * MINUTE_MS)], [[], []]);
    const [sent, ...more] = [...await world.after(2 * MINUTE_MS), ...await world.after(HOUR_MS)];
    assert.deepEqual(more, []);
    if (target === PHONE) assert.match(sent.message, /^A payment of 4 ATTO has not been received/);
    else assert.deepEqual([sent.type, sent.data.pending.atto], ["receiving.failing", "4"]);
  }
});

Deno.test("a failed delivery backs off, heeds Retry-After, keeps its ID and blocks no other", async () => {
  await using world = await start(shop(["payment.waiting"]));
  const isBad = (event) => event.data.requestId === "bad";
  world.answer = (event) => isBad(event) ? new Response(null, { status: 500 }) : undefined;
  await world.agent.outcome("send", payment("bad"));
  const tries = await world.after();
  for (let count = 0; count < 10; count++) tries.push(...await world.after(5 * MINUTE_MS));
  assert.equal(new Set(tries.map((event) => JSON.stringify(event))).size, 1);
  assert.deepEqual(await world.after(3 * MINUTE_MS), []);
  await world.agent.outcome("send", payment("good"));
  assert.deepEqual((await world.after()).map(({ data }) => data.requestId), ["good"]);

  world.answer = () => new Response(null, { status: 429, headers: { "retry-after": "1200" } });
  assert.deepEqual([await world.after(3 * MINUTE_MS), await world.after(15 * MINUTE_MS)], [[tries[0]], []]);
  world.answer = () => {};
  assert.deepEqual([await world.after(6 * MINUTE_MS), await world.after(HOUR_MS)], [[tries[0]], []]);
});

Deno.test("a destination is added and removed only with the owner's passphrase", async () => {
  await using wallet = await startWallet();
  await vault.protect(wallet.owner, PASSPHRASE);
  const guesser = createOwner(wallet.vault, "test", () => Promise.resolve("a wrong one"));
  await assert.rejects(vault.addDestination(guesser, PHONE), { code: "WRONG_PASSPHRASE" });
  await assert.rejects(vault.removeDestination(guesser, "desktop"), { code: "WRONG_PASSPHRASE" });
});

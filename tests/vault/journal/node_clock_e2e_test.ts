import assert from "node:assert/strict";
import { DAY_MS, HOUR_MS, MINUTE_MS, systemClock } from "../../../lib/core/clock.ts";
import { noteNodeClock } from "../../../lib/vault/journal/node_clock.ts";
import { addAgent, decidePayment } from "../../../lib/vault/owner_api.ts";
import { agentOnClock } from "../../support/in_process.ts";
import { converse, inAtto, paidTo, payment, YES } from "../../support/owner.ts";
import { skipTerminal } from "../../support/terminal.ts";
import { receiveElsewhere } from "../../support/other_wallet.ts";
import { isPublish } from "../../support/test_node.ts";
import { atto, caps, startWallet, stranger } from "../../support/wallet.ts";

/** A wallet whose own clock and whose node's can each be set wrong, while `pass` lets true time go by. */
async function walletWithClocks(grant) {
  const shift = { passed: 0, ours: 0, node: 0 };
  const clockOf = (name) => ({
    ...systemClock,
    now: () => Date.now() + shift.passed + shift[name],
    elapsed: () => performance.now() + shift.passed,
  });
  const wallet = await startWallet({ funds: { 0: 100 }, grant, node: { clock: clockOf("node") } });
  const agent = await agentOnClock(wallet, clockOf("ours"));
  return {
    ...wallet,
    ...agent,
    shift,
    as: (name) => agentOnClock(wallet, clockOf("ours"), { agent: name }),
    owner: { ...wallet.owner, vault: { ...wallet.vault, clock: clockOf("ours") } },
    pass: (ms) => shift.passed += ms,
    pay: async (order) => (await agent.outcome("send", order)).error?.code ?? "paid",
    async [Symbol.asyncDispose]() {
      await agent[Symbol.asyncDispose]();
      await wallet[Symbol.asyncDispose]();
    },
  };
}

for (const wrong of ["ours", "node"]) {
  Deno.test(`a fast clock refills neither cap nor pace: ${wrong}`, async () => {
    await using wallet = await walletWithClocks({ policy: caps(10, 10), paymentsPerMinute: 1 });
    assert.equal(await wallet.pay(payment("a", 9)), "paid");
    wallet.shift[wrong] = 25 * HOUR_MS;
    assert.equal(await wallet.pay(payment("b", 1)), "RATE_LIMITED");
    for (let jump = 1; jump <= 3; jump++) {
      wallet.pass(11 * MINUTE_MS);
      wallet.shift[wrong] = jump * 25 * HOUR_MS;
      assert.equal(await wallet.pay(payment(`c${jump}`, 9)), "SPENDING_LIMIT");
      assert.equal((await wallet.ok("limits_get")).rolling[0].remainingRaw, `${atto(1)}`);
    }
  });

  Deno.test(`a payment under a fast clock counts for one true day: ${wrong}`, async () => {
    await using wallet = await walletWithClocks({ policy: caps(10, 10) });
    wallet.shift[wrong] = 5 * DAY_MS;
    assert.equal(await wallet.pay(payment("a", 10)), "paid");
    wallet.shift[wrong] = 0;
    wallet.pass(23 * HOUR_MS);
    assert.equal(await wallet.pay(payment("b", 10)), "SPENDING_LIMIT");
    wallet.pass(2 * HOUR_MS);
    assert.equal(await wallet.pay(payment("b2", 10)), "paid");
  });

  Deno.test(`a payment under a slow clock still counts when that is put right: ${wrong}`, async () => {
    await using wallet = await walletWithClocks({ policy: caps(10, 10) });
    wallet.pass(3 * DAY_MS);
    wallet.shift[wrong] = -2 * DAY_MS;
    assert.equal(await wallet.pay(payment("a", 10)), "paid");
    wallet.shift[wrong] = 0;
    wallet.pass(HOUR_MS);
    assert.equal(await wallet.pay(payment("b", 10)), "SPENDING_LIMIT");
  });

  Deno.test(`a slow clock revives no grant: ${wrong}`, async () => {
    await using wallet = await walletWithClocks({
      accessExpiresAt: Date.now() + 30 * MINUTE_MS,
      messageSigningIndexes: [0],
    });
    wallet.pass(45 * MINUTE_MS);
    wallet.shift[wrong] = -HOUR_MS;
    assert.equal((await wallet.outcome("message_sign", { index: 0, message: "a" })).error?.code, "MCP_READ_ONLY");
    wallet.pass(MINUTE_MS);
    assert.equal(await wallet.pay(payment("a")), "MCP_READ_ONLY");
  });
}

Deno.test("an approval lasts half a true hour, whatever our clock read when it was given or used", async () => {
  await using wallet = await walletWithClocks({ askAbove: inAtto(0), policy: caps(10, 100) });
  for (const [given, used] of [[0, -HOUR_MS], [20 * HOUR_MS, 0]]) {
    const order = payment(`given at ${given}`);
    assert.equal(await wallet.pay(order), "APPROVAL_REQUIRED");
    wallet.shift.ours = given;
    await decidePayment(wallet.owner, order.requestId, "approved");
    wallet.pass(45 * MINUTE_MS);
    wallet.shift.ours = used;
    assert.equal(await wallet.pay(order), "APPROVAL_REQUIRED");
    wallet.shift.ours = 0;
  }
});

for (const readsNodeFirst of [true, false]) {
  const when = readsNodeFirst ? "before" : "after";
  Deno.test(`an approval under a clock an hour fast lasts half an hour, with the node's read just ${when}`, async () => {
    await using wallet = await walletWithClocks({ askAbove: inAtto(0), policy: caps(10, 100) });
    const order = payment("a");
    assert.equal(await wallet.pay(order), "APPROVAL_REQUIRED");
    wallet.shift.ours = HOUR_MS;
    if (readsNodeFirst) await noteNodeClock(wallet.owner, Date.now());
    await decidePayment(wallet.owner, "a", "approved");
    if (!readsNodeFirst) await wallet.ok("limits_get");
    wallet.shift.ours = 0;
    wallet.pass(75 * MINUTE_MS);
    assert.equal(await wallet.pay(order), "APPROVAL_REQUIRED");
  });
}

Deno.test("an approval that pays nothing by itself is dated by the node too", { ignore: skipTerminal }, async () => {
  await using wallet = await walletWithClocks({ askAbove: inAtto(0), policy: caps(10, 100) });
  // The approving command has the system's clock, which is now an hour ahead of both.
  wallet.shift.ours = wallet.shift.node = -HOUR_MS;
  const order = { batchId: "a", payments: [{ destination: stranger(), amount: "1" }] };
  await wallet.fails("APPROVAL_REQUIRED", "send_batch", order);
  await converse(wallet.server("approve", "a"), [YES]);
  wallet.pass(75 * MINUTE_MS);
  await wallet.fails("APPROVAL_REQUIRED", "send_batch", order);
});

Deno.test("after the machine was paused, no call finishes the payment of an agent whose grant has expired", async () => {
  await using wallet = await walletWithClocks({ pool: { indexes: [0, 1], consolidate: true } });
  await receiveElsewhere(wallet.node.ledger, 1, atto(50));
  await addAgent(wallet.owner, "brief", { access: "spend", accessExpiresAt: Date.now() + 30 * MINUTE_MS });
  await using brief = await wallet.as("brief");
  assert.equal(await wallet.pay(payment("first")), "paid");
  const gathering = payment("a", 120);
  wallet.node.intercept = (request, pass) => isPublish(request) ? new Response(null, { status: 400 }) : pass();
  await brief.fails("PUBLICATION_UNCERTAIN", "send", gathering);
  wallet.node.intercept = null;
  wallet.shift.node = HOUR_MS;
  await wallet.pay(payment("b"));
  assert.deepEqual(await paidTo(wallet, gathering.destination), []);
});

Deno.test("a payment that was settled while our clock showed next year does not fill the cap 30 days later", async () => {
  await using wallet = await walletWithClocks({ policy: caps(10, 10) });
  let isCut = false;
  wallet.node.intercept = async (request, pass) => {
    if (!isCut && isPublish(request)) isCut = !!await pass();
    return isCut ? new Response(null, { status: 502 }) : pass();
  };
  assert.equal(await wallet.pay(payment("a", 10)), "PUBLICATION_UNCERTAIN");
  wallet.node.intercept = null;
  wallet.shift.ours = 365 * DAY_MS;
  assert.equal((await wallet.ok("limits_get")).pendingRaw, "0");
  wallet.shift.ours = 0;
  wallet.pass(30 * DAY_MS);
  assert.equal(await wallet.pay(payment("b", 10)), "paid");
  assert.equal(await wallet.pay(payment("c", 1)), "SPENDING_LIMIT");
});

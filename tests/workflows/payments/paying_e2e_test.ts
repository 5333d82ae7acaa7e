import assert from "node:assert/strict";
import { setSharedPhrase } from "../../../lib/vault/grant/pause.ts";
import { ERAS } from "../../mcp/clients.ts";
import { changeElsewhere, sendElsewhere } from "../../support/other_wallet.ts";
import { paidTo } from "../../support/owner.ts";
import { isPublish } from "../../support/test_node.ts";
import { addressAt, atto, caps, eventually, keyAt, startWallet, stranger } from "../../support/wallet.ts";

const failPublishes = (status) => (request, pass) => isPublish(request) ? new Response(null, { status }) : pass();

for (const era of ERAS) {
  Deno.test(`a ${era} client receives, pays once for each request ID, and meets the limits`, async () => {
    await using wallet = await startWallet({ grant: { policy: caps(10, 15) }, settings: { autoReceive: true } });
    const agent = await wallet.agent({ era });
    await wallet.node.ledger.faucet(keyAt(0), atto(100));
    await eventually(async () => (await agent.ok("balances_get")).total.atto === "100");

    const payment = { destination: stranger(), amount: "10", requestId: "first" };
    const paid = await agent.ok("send", payment);
    assert.equal(paid.transaction.block.amount, "10000000000");
    assert.deepEqual(await agent.ok("send", { ...payment, amount: "10000000000", unit: "RAW" }), {
      ...paid,
      replayed: true,
    });
    assert.equal(paid.replayed, undefined);
    await agent.fails("REQUEST_CONFLICT", "send", { ...payment, amount: "9" });
    await agent.fails("SPENDING_LIMIT", "send", { ...payment, amount: "10.000000001", requestId: "large" });
    const { details } = await agent.fails("SPENDING_LIMIT", "send", { ...payment, amount: "6", requestId: "second" });
    assert.equal(details.remainingRaw, "5000000000");
    assert.deepEqual(await paidTo(wallet, payment.destination), [atto(10)]);
    assert.deepEqual((await agent.ok("journal_list")).items.map(({ id, status }) => [id, status]), [[
      "first",
      "published",
    ]]);
  });
}

Deno.test("a warm payment needs one request", async () => {
  await using wallet = await startWallet({ funds: { 0: 10 } });
  const agent = await wallet.agent();
  await agent.ok("send", { destination: stranger(), amount: "1", requestId: "cold" });
  await eventually(async () => (await agent.ok("pool_get")).accounts[0].workReady);
  wallet.node.requests.length = 0;
  await agent.ok("send", { destination: stranger(), amount: "1", requestId: "warm" });
  assert.deepEqual(wallet.node.requests, ["POST /transactions"]);
});

Deno.test("a payment that the node refused is offered again as the same bytes", async () => {
  await using wallet = await startWallet({ funds: { 0: 10 } });
  const agent = await wallet.agent();
  const payment = { destination: stranger(), amount: "1", requestId: "a" };
  wallet.node.intercept = failPublishes(500);
  const { details } = await agent.fails("PUBLICATION_UNCERTAIN", "send", payment);
  assert.equal((await agent.ok("journal_get", { requestId: "a" })).record.status, "unknown");
  assert.deepEqual((await agent.fails("POOL_BUSY", "send", { ...payment, requestId: "b" })).details, { heldBy: ["a"] });
  wallet.node.intercept = null;
  assert.equal((await agent.ok("limits_get")).pendingRaw, "1000000000");
  assert.deepEqual(await paidTo(wallet, payment.destination), []);

  await agent.ok("send", { ...payment, amount: "2", requestId: "b" });
  assert.equal((await agent.ok("send", payment)).hash, details.hash);
  assert.deepEqual((await paidTo(wallet, payment.destination)).sort(), [atto(1), atto(2)]);
});

Deno.test("a payment whose reply was lost is found on the chain within the call", async () => {
  await using wallet = await startWallet({ funds: { 0: 10 } });
  const agent = await wallet.agent();
  wallet.node.intercept = async (request, pass) => {
    const reply = await pass();
    return isPublish(request) ? new Response(null, { status: 504 }) : reply;
  };
  assert.equal((await agent.ok("send", { destination: stranger(), amount: "1", requestId: "a" })).status, "published");
});

Deno.test("a payment built on a stale head is built again, unless the other wallet seems to have made it", async () => {
  await using wallet = await startWallet({ funds: { 0: 10 } });
  await setSharedPhrase(wallet.owner, true);
  const agent = await wallet.agent();
  const destination = stranger();
  await agent.ok("send", { destination, amount: "1", requestId: "warm" });
  await changeElsewhere(wallet.node.ledger, 0, stranger());
  await sendElsewhere(wallet.node.ledger, 0, stranger(), atto(2));
  assert.equal((await agent.ok("send", { destination, amount: "2", requestId: "a" })).transaction.block.height, "5");

  await changeElsewhere(wallet.node.ledger, 0, stranger());
  await sendElsewhere(wallet.node.ledger, 0, destination, atto(3));
  await agent.fails("REQUEST_FAILED", "send", { destination, amount: "3", requestId: "b" });
  assert.deepEqual((await paidTo(wallet, destination)).sort(), [atto(1), atto(2), atto(3)]);
  assert.equal((await agent.ok("limits_get")).pendingRaw, "0");
});

Deno.test("funds are gathered from the pool only where the owner allows it", async () => {
  await using wallet = await startWallet({ funds: { 0: 3, 1: 5, 2: 4 } });
  const agent = await wallet.agent();
  const payment = { destination: stranger(), amount: "10", requestId: "a" };
  await agent.fails("CONSOLIDATION_REQUIRED", "send", payment);
  await wallet.allow({ pool: { indexes: [0, 1, 2], consolidate: true } });
  await agent.fails("INSUFFICIENT_BALANCE", "send", { ...payment, amount: "13" });
  const { sourceAddress, consolidation } = await agent.ok("send", payment);
  assert.equal(sourceAddress, addressAt(1));
  assert.deepEqual(consolidation.map(({ id, raw }) => [id, raw]), [
    ["consolidate-2", "4000000000"],
    ["consolidate-2-receive", "4000000000"],
    ["consolidate-0", "1000000000"],
    ["consolidate-0-receive", "1000000000"],
  ]);
  assert.deepEqual((await agent.ok("pool_get")).accounts.map(({ balance }) => balance.atto), ["2", "0", "0"]);
});

Deno.test("concurrent payments from two servers all get their turn, up to the cap", async () => {
  await using wallet = await startWallet({ funds: { 0: 100 }, grant: { policy: caps(1, 30) } });
  const agents = [await wallet.agent(), await wallet.agent()];
  const destination = stranger();
  const outcomes = await Promise.all(
    Array.from(
      { length: 40 },
      (_, n) => agents[n % 2].outcome("send", { destination, amount: "1", requestId: `${n}` }),
    ),
  );
  assert.deepEqual(outcomes.flatMap(({ error }) => error?.code ?? []), Array(10).fill("SPENDING_LIMIT"));
  assert.equal((await paidTo(wallet, destination)).length, 30);
});

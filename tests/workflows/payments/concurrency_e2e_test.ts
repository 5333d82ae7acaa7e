import assert from "node:assert/strict";
import { holdNextPublish, paidTo } from "../../support/chaos.ts";
import { atto, caps, eventually, keyAt, startWallet, stranger } from "../../support/wallet.ts";
import { isPublish } from "../../support/test_node.ts";

Deno.test("four servers with 200 payments at once pay exactly the cap, and refuse none as busy", async () => {
  await using wallet = await startWallet({ funds: { 0: 500 }, grant: { policy: caps(1, 100) } });
  const agents = await Promise.all([0, 1, 2, 3].map(() => wallet.agent()));
  const destination = stranger();
  const send = (agent, n) => agent.outcome("send", { destination, amount: "1", requestId: `${n}` });
  const outcomes = await Promise.all(Array.from({ length: 200 }, (_, n) => send(agents[n % 4], n)));
  assert.deepEqual(outcomes.flatMap(({ error }) => error?.code ?? []), Array(100).fill("SPENDING_LIMIT"));
  assert.equal(new Set(outcomes.flatMap(({ result }) => result?.hash ?? [])).size, 100);
  assert.deepEqual(await paidTo(wallet, destination), Array(100).fill(atto(1)));

  await wallet.allow({ policy: caps(1, 200) });
  const shared = await Promise.all([...agents, ...agents].map((agent) => send(agent, "shared")));
  assert.deepEqual(new Set(shared.map(({ result }) => result.hash)).size, 1);
  assert.equal((await paidTo(wallet, destination)).length, 101);
  assert.equal((await agents[0].ok("audit_verify")).valid, true);
});

Deno.test("an unsettled payment delays no other account, and outlives its client's cancellation", async () => {
  await using wallet = await startWallet({ funds: { 0: 20, 1: 10 } });
  const agent = await wallet.agent();
  const destination = stranger();
  const statusOf = async (requestId) => (await agent.ok("journal_get", { requestId })).record.status;

  const held = holdNextPublish(wallet);
  const client = new AbortController();
  const slow = agent.ok("send", { destination, amount: "1", requestId: "slow" }, { signal: client.signal });
  await held.arrived;
  client.abort();
  await assert.rejects(slow);
  assert.equal((await agent.ok("send", { destination, amount: "2", requestId: "beside" })).index, 1);
  assert.equal(await statusOf("slow"), "signed");
  held.release();
  await eventually(async () => await statusOf("slow") === "published");

  const offers = [];
  wallet.node.intercept = async (request, pass) => {
    if (!isPublish(request)) return await pass();
    const { block } = await request.clone().json();
    offers.push(block.publicKey);
    return block.publicKey === keyAt(0) ? new Response(null, { status: 503 }) : await pass();
  };
  await agent.fails("PUBLICATION_UNCERTAIN", "send", { destination, amount: "3", requestId: "stuck", index: 0 });
  assert.equal((await agent.ok("send", { destination, amount: "4", requestId: "past" })).index, 1);
  assert.deepEqual(offers, [keyAt(0), keyAt(1)]);
  assert.deepEqual(await paidTo(wallet, destination), [1, 2, 4].map(atto));
});

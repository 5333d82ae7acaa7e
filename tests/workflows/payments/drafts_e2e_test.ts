import assert from "node:assert/strict";
import { DRAFT_LIFE_MS } from "../../../lib/protocol/outline.ts";
import { createAgentApi } from "../../../lib/vault/agent_api.ts";
import { currentProfile } from "../../../lib/vault/context.ts";
import { isPublish } from "../../support/test_node.ts";
import { atto, caps, eventually, keyAt, startWallet, stranger } from "../../support/wallet.ts";

const settings = { work: "remote" };
const payment = (requestId, amount = "1") => ({ destination: stranger(), amount, requestId });

/** A work server that answers nothing until it has been asked for this many targets at once. */
function answerTogether(node, count) {
  const [targets, used, { promise, resolve }] = [[], [], Promise.withResolvers()];
  node.intercept = async (request, pass) => {
    if (isPublish(request)) used.push((await request.clone().json()).block.previous);
    if (!request.url.endsWith("/works")) return await pass();
    if (targets.push((await request.clone().json()).target) >= count) resolve();
    await promise;
    return await pass();
  };
  return { targets, used };
}

Deno.test("the work of queued payments is found together, and each block uses the work drafted for it", async () => {
  await using wallet = await startWallet({ funds: { 0: 100 }, settings });
  const { targets, used } = answerTogether(wallet.node, 4);
  const agent = await wallet.agent();
  const paid = await Promise.all(Array.from({ length: 4 }, (_, n) => agent.ok("send", payment(`p${n}`))));
  assert.equal(new Set(paid.map(({ hash }) => hash)).size, 4);
  assert.deepEqual(used.toSorted(), targets.slice(0, 4).toSorted());
});

Deno.test("so is the work of incoming payments, and of a payment that gathers its funds", async () => {
  const grant = { pool: { indexes: [0, 1, 2], consolidate: true } };
  await using wallet = await startWallet({ funds: { 0: 3, 1: 2, 2: 1 }, grant, settings });
  const agent = await wallet.agent({ args: ["--no-background"] });
  const gathering = answerTogether(wallet.node, 4);
  await agent.ok("send", payment("all", "6"));
  assert.deepEqual(gathering.targets.slice(0, 4).filter((target) => !gathering.used.includes(target)), []);

  for (let count = 0; count < 5; count++) await wallet.node.ledger.faucet(keyAt(1), atto(1));
  const receiving = answerTogether(wallet.node, 4);
  assert.equal((await agent.ok("receive_all", { index: 1 })).results.length, 5);
  assert.deepEqual(receiving.targets.slice(0, 4).filter((target) => !receiving.used.includes(target)), []);
});

Deno.test("a draft reserves and allows nothing: each payment meets the ruling when its turn comes", async () => {
  await using wallet = await startWallet({ funds: { 0: 100 }, grant: { policy: caps(10, 2) }, settings });
  answerTogether(wallet.node, 4);
  const agent = await wallet.agent();
  const outcomes = await Promise.all(Array.from({ length: 6 }, (_, n) => agent.outcome("send", payment(`p${n}`))));
  assert.deepEqual(outcomes.flatMap(({ error }) => error?.code ?? []), Array(4).fill("SPENDING_LIMIT"));
  assert.equal((await wallet.node.ledger.account(keyAt(0))).balance, atto(98));
});

Deno.test("the vault takes a drafted date only if it is recent", async () => {
  await using wallet = await startWallet({ funds: { 0: 100 } });
  const agent = await wallet.agent();
  const { hash } = await agent.ok("send", payment("first"));
  await eventually(async () => (await agent.ok("pool_get")).accounts[0].workReady);
  await agent.client.close();
  const now = Date.now() + 10 * DRAFT_LIFE_MS;
  const vault = { ...wallet.vault, clock: { ...wallet.vault.clock, now: () => now, elapsed: () => 0 } };
  const api = createAgentApi(
    { vault, principal: { actor: "agent", client: "" } },
    (await currentProfile(vault)).settings,
  );
  await api.noteNodeClock(now);
  // With its work gone, each try stops short of signing, and the order for new work shows the block's date.
  await vault.database.write((sql) => sql.run("UPDATE accounts SET work = NULL"));
  const dateFor = async (drafted) => {
    const seen = { read: [0], offered: [], gaveUp: [], dates: { [hash]: drafted } };
    vault.checked.add(0);
    return (await api.advance("pay", { ...payment(`at ${drafted}`), unit: "ATTO" }, seen)).order.timestamp;
  };
  assert.equal(await dateFor(now - DRAFT_LIFE_MS), now - DRAFT_LIFE_MS);
  assert.equal(await dateFor(now - DRAFT_LIFE_MS - 1), now);
  assert.equal(await dateFor(now + 1000), now);
});

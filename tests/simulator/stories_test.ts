import assert from "node:assert/strict";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../lib/core/clock.ts";
import { toAddress } from "../../lib/protocol/address.ts";
import { parseExactJson, stringifyExactJson } from "../../lib/protocol/exact_json.ts";
import { sendBlock } from "../../lib/protocol/next_block.ts";
import { newOrder, send, STEP_RAW } from "./agent.ts";
import { answerAndPay } from "./approvals.ts";
import { KEYS, STRANGER_KEYS, STRANGERS } from "./cast.ts";
import { createNetwork } from "./network.ts";
import { receiveElsewhere, signElsewhere } from "./other_wallet.ts";
import { answerWaiting, cancel, changeGrant } from "./owner.ts";
import { Process } from "./process.ts";
import { checkPurchases } from "./purchases.ts";
import { Seller } from "./sellers.ts";
import { stage } from "./simulate.ts";
import { World } from "./world.ts";
import { isPublish } from "../support/test_node.ts";

const AGENT = { actor: "agent", client: "story" };
const PLAIN_SETTING = {
  walk: "gathering",
  named: undefined,
  maxSkewMs: 0,
  perjury: false,
  buys: false,
  batches: false,
  keepsMark: false,
  sharedPhrase: true,
};
const never = () => new Promise(() => {});

/** One server on virtual time, with no fault but those that the story sets in `node.intercept`. */
function story(name, tell) {
  Deno.test(name, async () => {
    const world = new World(1);
    Object.assign(world.setting, PLAIN_SETTING);
    Object.assign(world.chain.behaviour, { oldNode: false, confirmationMs: 20 });
    const { violation } = await stage(world, async (_world, settings) => {
      const [node, network] = [{}, createNetwork(world)];
      const fetch = (request) =>
        new Promise((resolve, reject) => {
          request.signal.addEventListener("abort", () => reject(request.signal.reason));
          Promise.resolve(node.intercept?.(request, network) ?? network(request)).then(resolve, reject);
        });
      const machine = { world, settings, fetch };
      const server = new Process(machine, "server", AGENT);
      const order = (terms) => newOrder(world, "agent", { destination: STRANGERS[0], amountRaw: 1n, ...terms });
      await tell({ world, machine, node, order, pay: (order, signal) => send(world, server, order, {}, signal) });
    });
    assert.equal(violation, undefined, `Broke "${violation?.rule}": ${violation?.message}`);
  });
}

story("a node that never answers a publish holds a call under 45 s, and no other account", async (fixture) => {
  const { world: { time }, node, order, pay } = fixture;
  node.intercept = async (request, pass) =>
    isPublish(request) && (await request.clone().text()).includes(`"publicKey":"${KEYS[0]}"`) ? never() : pass(request);
  const startedMs = time.elapsedMs;
  const stuck = pay(order({ index: 0 }));
  await time.sleep(5000);
  const queued = pay(order({ index: 0 }));
  assert.equal((await pay(order())).result.index, 1);
  assert.ok(time.elapsedMs - startedMs < 8000);
  assert.equal((await stuck).error.code, "PUBLICATION_UNCERTAIN");
  assert.ok(time.elapsedMs - startedMs < 45_000);
  assert.equal((await queued).error.code, "POOL_BUSY");
});

story("a call that is cancelled while it waits its turn signs nothing", async ({ world, node, order, pay }) => {
  await pay(order({ index: 0 }));
  const [client, cancelled] = [new AbortController(), order({ index: 0 })];
  // The cancel comes while the second call is finishing the first one's block for it.
  node.intercept = (request) => isPublish(request) ? new Response(null, { status: 503 }) : undefined;
  await pay(order({ index: 0 }));
  node.intercept = (request) => void (isPublish(request) && world.time.after(1, () => client.abort()));
  world.chain.behaviour.confirmationMs = 900;
  assert.equal((await pay(cancelled, client.signal)).error?.code, "CANCELLED");
  assert.deepEqual(cancelled.blocks, []);
});

story("a clock reading that was taken across a sleep holds up no payment", async ({ world, node, order, pay }) => {
  node.intercept = (request) => {
    if (!request.url.includes("/instants/")) return;
    node.intercept = undefined;
    world.time.originMs += DAY_MS;
  };
  assert.equal((await pay(order())).result?.status, "published");
});

story("a plan ends when another wallet has received its transfer", async ({ world, node, order, pay }) => {
  const gathered = order({ amountRaw: 19n * STEP_RAW });
  const goDown = () => (node.intercept = () => new Response(null, { status: 503 }))();
  node.intercept = (request, pass) => isPublish(request) ? pass(request).then(goDown) : undefined;
  assert.equal((await pay(gathered)).error.code, "PUBLICATION_UNCERTAIN");
  node.intercept = undefined;
  await world.rest().then(() => world.rest());
  await receiveElsewhere(world, 0);
  assert.equal((await pay(gathered)).error.code, "REQUEST_FAILED");
  assert.equal((await pay(order({ amountRaw: 19n * STEP_RAW }))).result?.status, "published");
});

story("a payment that was signed while every clock was a day ahead can be cancelled", async (fixture) => {
  const { world, machine, node, order, pay } = fixture;
  const early = order();
  node.intercept = (request) => isPublish(request) ? new Response(null, { status: 503 }) : undefined;
  await pay(early);
  await cancel(machine, early);
  assert.equal(early.status, "unknown");
  node.intercept = undefined;
  world.time.originMs -= DAY_MS;
  await cancel(machine, early);
  assert.equal(early.status, "failed");
});

story("an approved plan ends when a live copy has made its payment", async ({ world, machine, node, order, pay }) => {
  await changeGrant(world, { askAbove: { amount: "0", unit: "RAW" } });
  const copy = await world.copy();
  const gathered = order({ amountRaw: 19n * STEP_RAW });
  await pay(gathered);
  await answerWaiting(world);
  node.intercept = (request) => isPublish(request) ? new Response(null, { status: 400 }) : undefined;
  await pay(gathered);
  node.intercept = undefined;

  // The copy pays from the one account that the plan does not use.
  await world.chain.faucet(KEYS[2], 19n * STEP_RAW);
  await world.rest().then(() => receiveElsewhere(world, 2));
  const server = new Process({ ...machine, world: copy, fetch: createNetwork(copy) }, "copy", AGENT);
  const twin = copy.model.orderFor(world.asked[0]);
  await send(copy, server, twin);
  await answerWaiting(copy);
  assert.equal((await send(copy, server, twin)).result?.index, 2);
  assert.deepEqual((await pay(gathered)).error?.details, { failure: "paid-elsewhere" });
});

story("an approval that was given under a fast clock lasts no longer for it", async ({ world, order, pay }) => {
  await changeGrant(world, { askAbove: { amount: "0", unit: "RAW" } });
  const asked = order();
  await pay(asked);
  world.clocks.errorMs.ours = 25 * HOUR_MS;
  await pay(asked);
  await answerWaiting(world);
  world.clocks.errorMs.ours = 0;
  world.time.originMs += 35 * MINUTE_MS;
  assert.equal((await pay(asked)).error?.code, "APPROVAL_REQUIRED");
});

story("a move inside the pool that loses to its twin is not built again", async ({ world, node, order, pay }) => {
  const { chain, time } = world;
  node.intercept = async (request, pass) => {
    if (!isPublish(request)) return await pass(request);
    node.intercept = undefined;
    await chain.submit(signElsewhere(world, sendBlock(chain.positionOf(KEYS[0]), KEYS[1], 1n, time.now() + 1000)));
    await time.sleep(100);
    return await pass(request);
  };
  const { error } = await pay(order({ index: 0, destination: toAddress(KEYS[1]) }));
  assert.deepEqual(error?.details, { failure: "paid-elsewhere" });
});

story("a stuck payment that goes through under a slow clock counts from then", async ({ world, node, order, pay }) => {
  await changeGrant(world, { policy: { perRequest: null, rolling: [{ days: 1, amount: "1", unit: "RAW" }] } });
  const stuck = order();
  node.intercept = (request) => isPublish(request) ? new Response(null, { status: 400 }) : undefined;
  await pay(stuck);
  node.intercept = undefined;
  await world.rest();
  world.time.originMs += 26 * HOUR_MS;
  world.clocks.errorMs.ours = -25 * HOUR_MS;
  world.chain.behaviour.confirmationMs = 3000;
  assert.equal((await pay(stuck)).result?.status, "published");
  world.clocks.errorMs.ours = 0;
  assert.equal((await pay(order())).error?.code, "SPENDING_LIMIT");
});

story("a grant expires while the machine and its clock stand still", async ({ world, order, pay }) => {
  await changeGrant(world, { access: "spend", accessExpiresAt: world.time.now() + 20 * MINUTE_MS });
  await pay(order());
  world.clocks.errorMs.ours = -HOUR_MS;
  world.time.originMs += HOUR_MS;
  assert.equal((await pay(order())).error?.code, "MCP_READ_ONLY");
});

story("an approval that cannot be paid yet ends by the node's clock", async ({ world, machine, order, pay }) => {
  await changeGrant(world, { askAbove: { amount: "0", unit: "RAW" } });
  const asked = order();
  await pay(asked);
  await changeGrant(world, { access: "read-only", accessExpiresAt: null });
  world.clocks.errorMs.ours = HOUR_MS;
  await answerAndPay(machine);
  world.clocks.errorMs.ours = 0;
  world.time.originMs += 70 * MINUTE_MS;
  await changeGrant(world, { access: "spend", accessExpiresAt: null });
  assert.equal((await pay(asked)).error?.code, "APPROVAL_REQUIRED");
});

story("an approval that ended by a fast clock is not revived by setting it", async ({ world, order, pay }) => {
  await changeGrant(world, { askAbove: { amount: "0", unit: "RAW" } });
  const asked = order();
  await pay(asked);
  world.clocks.errorMs.ours = HOUR_MS;
  await answerWaiting(world);
  world.time.originMs += 65 * MINUTE_MS;
  await changeGrant(world, { askAbove: { amount: "1", unit: "RAW" } });
  assert.equal((await pay(order())).result?.status, "published");
  await changeGrant(world, { askAbove: { amount: "0", unit: "RAW" } });
  world.clocks.errorMs.ours = 0;
  assert.equal((await pay(asked)).error?.code, "APPROVAL_REQUIRED");
});

story("a purchase whose site is withdrawn after the seller named its price signs nothing", async (fixture) => {
  const { world, node, order, pay } = fixture;
  node.intercept = (request, pass) => {
    node.intercept = undefined;
    return changeGrant(world, { sites: [] }).then(() => pass(request));
  };
  assert.equal((await pay(order({ purchase: true }))).error.code, "SITE_NOT_APPROVED");
});

story("a block that a seller holds stalls no other account, and is voided at the deadline", async (fixture) => {
  const { world, machine, order, pay } = fixture;
  const held = order({ purchase: true });
  world.sellers.set(held.requestId, Object.assign(new Seller(world, held, 3600), { behaviour: "hold" }));
  const buying = pay(held);
  await world.time.sleep(2000);
  assert.equal(held.status, "signed");
  assert.ok((await pay(order())).result);
  assert.equal(held.status, "signed");
  await buying;
  await checkPurchases(machine);
  assert.equal(held.status, "failed");
  assert.equal(world.totals.get("representative put back"), 1);
});

story("a payment that finishes gathering a purchase's funds signs that purchase once", async (fixture) => {
  const { world, node, order, pay } = fixture;
  const purchase = order({ purchase: true, amountRaw: 19n * STEP_RAW });
  world.sellers.set(purchase.requestId, new Seller(world, purchase, 3600));
  node.intercept = (request) => isPublish(request) ? new Response(null, { status: 503 }) : undefined;
  await pay(purchase);
  node.intercept = undefined;
  const waiting = pay(order({ amountRaw: 19n * STEP_RAW }));
  await world.time.sleep(20_000);
  assert.equal(purchase.blocks.length, 1);
  assert.equal((await pay(purchase)).result.payment.status, "paid");
  await waiting;
});

story("an account outside the pool is still watched after a node has called it unopened", async (fixture) => {
  const { world, node, order, pay } = fixture;
  await pay(order());
  await changeGrant(world, { pool: { indexes: [0], consolidate: false } });
  node.intercept = async (request, pass) => {
    if (new URL(request.url).pathname !== "/accounts") return await pass(request);
    const accounts = parseExactJson(await (await pass(request)).text());
    return new Response(stringifyExactJson(accounts.filter(({ publicKey }) => publicKey === KEYS[0])));
  };
  assert.ok((await pay(order())).result);
  node.intercept = undefined;
  const elsewhere = sendBlock(world.chain.positionOf(KEYS[1]), STRANGER_KEYS[1], 5n, world.time.now());
  await world.chain.submit(signElsewhere(world, elsewhere));
  await pay(order());
  assert.equal(world.totals.get("unknown send found"), 1);
});

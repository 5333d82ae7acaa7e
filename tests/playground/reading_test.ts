import assert from "node:assert/strict";
import { requestWork } from "../../lib/network/work_server.ts";
import { PAGE_SIZE } from "../../lib/playground/feeds.ts";
import { toAddress } from "../../lib/protocol/address.ts";
import { hashBlock } from "../../lib/protocol/block.ts";
import { sendBlock } from "../../lib/protocol/next_block.ts";
import { FAUCET_PUBLIC_KEY } from "../../lib/playground/ledger.ts";
import { alice, BASE, bob, carol, fund, openWorld, post, take } from "./fixtures.ts";
import { isPending, settle, START } from "../support/clock.ts";

const never = new AbortController().signal;
const pay = (from, amount, now = START) => alice.sign(sendBlock(alice.after(from), bob.publicKey, amount, now));

Deno.test("lookups find what is confirmed and give null for the rest", async () => {
  await using world = await openWorld({}, 2);
  const { node, ledger } = world;
  const send = pay(await fund(ledger, alice, 2n ** 63n + 7n), 6n);
  await fund(ledger, carol, 3n);
  const hash = hashBlock(send.block);
  assert.deepEqual([await node.transaction(hash), await node.entry(hash)], [null, null]);
  assert.equal(await node.publish(send), true);
  assert.deepEqual(await node.transaction(hash.toLowerCase()), send);
  assert.equal((await node.entry(hash)).subjectPublicKey, bob.publicKey);
  assert.equal(await node.account(bob.publicKey), null);
  const found = await node.accounts([alice.publicKey, bob.publicKey, carol.publicKey, alice.publicKey]);
  assert.deepEqual([found.size, found.get(alice.publicKey).balance, found.get(carol.publicKey).balance], [
    2,
    2n ** 63n + 1n,
    3n,
  ]);
  assert.equal((await node.voterWeight(alice.publicKey)).weight, 2n ** 63n + 1n);
  assert.deepEqual(await node.voterWeight(bob.publicKey), {
    address: toAddress(bob.publicKey),
    weight: 0n,
    lastVotedAt: 0,
  });
  assert.deepEqual(await (await world.get("/instants/2027-01-14T23%3A59%3A59.900Z")).json(), {
    clientInstant: "2027-01-14T23:59:59.900Z",
    serverInstant: "2027-01-15T00:00:00Z",
    differenceMillis: 100,
  });
  assert.equal(world.clock.timers.size, 0);
});

Deno.test("malformed requests are refused", async () => {
  await using world = await openWorld();
  const [key, address] = [alice.publicKey, toAddress(alice.publicKey)];
  const badPaths = ["/accounts/AB", `/accounts/${address.slice(7)}`, "/instants/5", "/vote-weights/x"];
  const badQueries = [
    "entries/stream?fromHeight=0",
    "transactions/stream?fromHeight=3&toHeight=2",
    "receivables/stream?minAmount=-1",
  ];
  for (const path of [...badPaths, ...badQueries.map((query) => `/accounts/${key}/${query}`)]) {
    assert.equal((await world.get(path)).status, 400, path);
  }
  const status = async (request) => (await world.ledger.handle(request)).status;
  for (const path of ["/accounts", "/accounts/entries/stream", "/transactions", "/works", "/faucet"]) {
    for (const body of ["", "null", "{}", "[".repeat(100_000)]) assert.equal(await status(post(path, body)), 400, path);
  }
  assert.equal(await status(post("/accounts", JSON.stringify({ addresses: [address.toUpperCase()] }))), 400);
  assert.equal(await status(post("/accounts", " ".repeat(2 ** 20 + 1))), 413);
  assert.equal(await status(new Request(`${BASE}/accounts`, { method: "POST", body: '{"addresses":[]}' })), 415);
});

Deno.test("a quiet stream sends no headers, unless set to", async () => {
  await using world = await openWorld();
  const path = `/accounts/${alice.publicKey}/stream`;
  const withheld = world.get(path);
  await world.clock.advance(3_600_000);
  assert.ok(await isPending(withheld));
  world.ledger.behaviour.withholdHeaders = false;
  assert.equal((await world.get(path)).status, 200);
  await fund(world.ledger, alice, 1n);
  assert.equal((await withheld).status, 200);
});

Deno.test("a range waits for its last height and then ends; a hash waits for its block", async () => {
  await using world = await openWorld({}, 1);
  const { node, ledger } = world;
  const first = pay(await fund(ledger, alice, 100n), 1n);
  const second = pay(first, 1n);
  await node.publish(first);
  const ranges = [{ publicKey: alice.publicKey, fromHeight: 2n, toHeight: 3n }, {
    publicKey: FAUCET_PUBLIC_KEY,
    fromHeight: 1n,
    toHeight: 1n,
  }];
  const ranged = Array.fromAsync(node.transactions({ ranges }, never));
  const single = Array.fromAsync(node.entries({ hash: hashBlock(second.block) }, never));
  const everything = take(node.transactions({ networkWide: true }, never), 1);
  const updates = take(node.accountUpdates({ publicKeys: [alice.publicKey, bob.publicKey] }, never), 2);
  for (const stream of [ranged, single, everything, updates]) assert.ok(await isPending(stream));
  await node.publish(second);
  assert.deepEqual((await ranged).filter(({ block }) => block.type === "SEND"), [first, second]);
  assert.equal((await ranged).length, 3);
  assert.deepEqual((await single).map(({ height }) => height), [3n]);
  assert.deepEqual(await everything, [second]);
  assert.deepEqual((await updates).map(({ height }) => height), [2n, 3n]);
});

Deno.test("a future-dated receivable is held back until its time, and none comes twice", async () => {
  await using world = await openWorld();
  const { node, ledger, clock } = world;
  await node.publish(pay(await fund(ledger, alice, 100n), 50n, START + 60_000));
  const seen = [];
  const stop = new AbortController();
  const reading = (async () => {
    for await (const { amount } of node.receivables([bob.publicKey], 2n, stop.signal)) seen.push(amount);
  })();
  await clock.advance(10);
  for (const amount of [1n, 2n, 3n]) await ledger.faucet(bob.publicKey, amount).then(() => clock.advance(10));
  await clock.advance(59_959);
  assert.deepEqual(seen, [2n, 3n]);
  await clock.advance(1);
  await ledger.faucet(bob.publicKey, 4n).then(settle);
  assert.deepEqual(seen, [2n, 3n, 50n, 4n]);
  stop.abort();
  await reading;
  assert.equal(clock.timers.size, 0);
});

Deno.test("a flood is paged, largest first, and what comes meanwhile follows once", async () => {
  await using world = await openWorld();
  const { node, ledger, clock } = world;
  const count = 4 * PAGE_SIZE;
  for (let i = 1; i < count; i++) await ledger.faucet(bob.publicKey, BigInt(1 + i % 3));
  await ledger.faucet(bob.publicKey, 10n ** 19n);
  await clock.advance(count + 1);
  const reader = (await world.get(`/accounts/${bob.publicKey}/receivables/stream`)).body.getReader();
  assert.equal(new TextDecoder().decode((await reader.read()).value).trim().split("\n").length, PAGE_SIZE);
  await reader.cancel();
  const items = [];
  for await (const item of node.receivables([bob.publicKey], 0n, never)) {
    if (items.push(item) === 1) await ledger.faucet(bob.publicKey, 9n);
    if (item.amount === 9n) break;
  }
  assert.deepEqual([items[0].amount, items.length, new Set(items.map(({ hash }) => hash)).size], [
    10n ** 19n,
    count + 1,
    count + 1,
  ]);
  const ranges = [{ publicKey: FAUCET_PUBLIC_KEY, fromHeight: 1n, toHeight: BigInt(count) }];
  const heights = await Array.fromAsync(node.entries({ ranges }, never), ({ height }) => Number(height));
  assert.deepEqual(heights, Array.from({ length: count }, (_, i) => i + 1));
});

Deno.test("work is served for LOCAL, but not ahead of time or before 2024", async () => {
  await using world = await openWorld();
  const server = { url: BASE, clock: world.clock, fetch: world.ledger.handle };
  const order = { network: "LOCAL", timestamp: START + 60_000, target: alice.publicKey };
  assert.match(await requestWork(server, order), /^[0-9A-F]{16}$/);
  for (
    const [change, httpStatus] of [[{ timestamp: START + 60_001 }, 400], [{ timestamp: 5 }, 500], [
      { network: "LIVE" },
      400,
    ]]
  ) {
    await assert.rejects(requestWork(server, { ...order, ...change }), {
      code: "WORK_FAILED",
      details: { httpStatus },
    });
  }
});

Deno.test("closing the ledger ends its streams", async () => {
  const world = await openWorld();
  const items = Array.fromAsync(world.node.receivables([bob.publicKey], 1n, never));
  assert.ok(await isPending(items));
  await world.ledger.close();
  assert.deepEqual(await items, []);
});

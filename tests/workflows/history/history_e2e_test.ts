import assert from "node:assert/strict";
import { parseAddress } from "../../../lib/protocol/address.ts";
import { madeUpEntry, ndjson, pathOf, serveChains, START_MS } from "../../support/long_chains.ts";
import { changeElsewhere, receiveElsewhere, sendElsewhere } from "../../support/other_wallet.ts";
import { addressAt, atto, keyAt, startWallet, stranger } from "../../support/wallet.ts";

const placeOf = (item) => `${(item.block ?? item).address} ${(item.block ?? item).height}`;
const heightsOf = ({ items }) => items.map((item) => Number((item.block ?? item).height));
const onStreams = (reply) => (request, pass) => pathOf(request).endsWith("/stream") ? reply(request) : pass();

async function everyItem(agent, input, { cursor, onPage = () => {} } = {}) {
  const items = [];
  do {
    const page = await agent.ok("history_list", { timeoutMs: 30_000, ...input, cursor });
    assert.equal(page.timedOut, false);
    items.push(...page.items);
    cursor = page.nextCursor;
    onPage(page);
  } while (cursor);
  return items;
}

Deno.test("history lists each height once, in either order, with cursors tied to their question", async () => {
  await using wallet = await startWallet({ funds: { 0: 10, 1: 5 } });
  const { ledger } = wallet.node;
  const [payee, voter] = [stranger(), stranger()];
  await sendElsewhere(ledger, 0, payee, atto("1.5"));
  await sendElsewhere(ledger, 1, payee, atto(2));
  await changeElsewhere(ledger, 0, voter);
  const agent = await wallet.agent();

  const whole = await agent.ok("history_list");
  assert.deepEqual(
    whole.items.map(({ blockType, subjectRole, amount, balance }) => [blockType, subjectRole, amount?.atto, balance]),
    [
      ["OPEN", "sender", "10", "10000000000"],
      ["SEND", "receiver", "1.5", "8500000000"],
      ["CHANGE", "representative", undefined, "8500000000"],
    ],
  );
  assert.deepEqual([whole.timedOut, "nextCursor" in whole], [false, false]);
  assert.deepEqual(whole.items.slice(1).map(({ subjectAddress }) => subjectAddress), [payee, voter]);
  assert.ok([addressAt(0), payee, voter].every((address) => address in whole.addressLabels));
  assert.equal((await agent.ok("history_list", { limit: 3 })).nextCursor, undefined);
  assert.deepEqual(heightsOf(await agent.ok("history_list", { fromHeight: "2", toHeight: "2" })), [2]);
  assert.deepEqual(heightsOf(await agent.ok("history_list", { order: "newest", toHeight: "2" })), [2, 1]);
  assert.deepEqual(heightsOf(await agent.ok("history_list", { fromHeight: "18446744073709551615" })), []);

  const addresses = [addressAt(1), stranger(), addressAt(0), addressAt(1).toUpperCase()];
  const places = (...pairs) => pairs.map(([index, height]) => `${addressAt(index)} ${height}`);
  for (const event of ["entry", "transaction"]) {
    const oldest = await everyItem(agent, { addresses, event, limit: 2 });
    assert.deepEqual(oldest.map(placeOf), places([1, 1], [1, 2], [0, 1], [0, 2], [0, 3]));
    const newest = await everyItem(agent, { addresses, event, order: "newest", limit: 2 });
    assert.deepEqual(newest.map(placeOf), places([0, 3], [1, 2], [0, 2], [1, 1], [0, 1]));
  }

  const { nextCursor: cursor } = await agent.ok("history_list", { limit: 1 });
  const { nextCursor: newestCursor } = await agent.ok("history_list", { limit: 1, order: "newest" });
  await receiveElsewhere(ledger, 0, atto(1));
  const restarted = await wallet.agent({ era: "2026-07-28" });
  assert.deepEqual(heightsOf(await restarted.ok("history_list", { cursor })), [2, 3]);
  assert.deepEqual(heightsOf(await restarted.ok("history_list", { cursor: newestCursor, order: "newest" })), [2, 1]);
  const others = [{ event: "transaction" }, { order: "newest" }, { index: 1 }, { fromHeight: "2" }, { toHeight: "9" }];
  for (const other of [...others, { cursor: `${cursor}0` }, { cursor: "x" }]) {
    await agent.fails("INVALID_CURSOR", "history_list", { cursor, ...other });
  }
  await agent.ok("address_activate", { index: 1 });
  await agent.fails("INVALID_CURSOR", "history_list", { cursor });

  const badHeights = [{ fromHeight: "0" }, { toHeight: "0" }, { fromHeight: "3", toHeight: "2" }];
  for (const heights of [...badHeights, { toHeight: "18446744073709551616" }]) {
    await agent.fails("INVALID_HEIGHT", "history_list", heights);
  }
  await agent.fails("ADDRESS_NOT_DERIVED", "history_list", { index: 9 });
  await agent.fails("INVALID_INPUT", "history_list", { index: 0, addresses });
  for (const index of [0, 1]) await agent.ok("address_deactivate", { index });
  assert.deepEqual(await agent.ok("history_list"), { items: [], timedOut: false });
});

Deno.test("100 addresses are merged by time in few requests, four at once, with short cursors", async () => {
  // With spend access the server would also read its pool in the background, which would count as a fifth request.
  await using wallet = await startWallet({ grant: { access: "read-only" }, settings: { nodeBatchSize: 5 } });
  const addresses = Array.from({ length: 100 }, stranger);
  // Some accounts are busy and some dormant, and many blocks share an instant.
  const chains = new Map(addresses.map((address, n) => {
    const timeOf = (height) => START_MS + n % 7 * 3000 + height * (n % 25 === 0 ? 100 : 1000 * (1 + n % 3));
    return [parseAddress(address), { height: n % 25 === 0 ? 200 : 1 + n % 9, timeOf }];
  }));
  const { seen } = wallet.node.intercept = serveChains(chains);
  const agent = await wallet.agent();
  const expected = addresses.flatMap((address) =>
    Array.from({ length: chains.get(parseAddress(address)).height }, (_, at) => `${address} ${at + 1}`)
  );

  const first = await agent.ok("history_list", { addresses, order: "newest", limit: 10, timeoutMs: 30_000 });
  assert.ok(wallet.node.requests.length <= 20 + 10, `${wallet.node.requests.length} requests`);
  assert.ok(seen.entries <= 60, `${seen.entries} entries were read for 10`);
  const onPage = ({ nextCursor = "" }) => assert.ok(nextCursor.length < 2000);
  const rest = await everyItem(agent, { addresses, order: "newest", limit: 250 }, { cursor: first.nextCursor, onPage });
  const newest = [...first.items, ...rest];
  assert.deepEqual(newest.map(placeOf).sort(), expected.toSorted());
  assert.ok(newest.every(({ timestamp }, at) => at === 0 || timestamp <= newest[at - 1].timestamp));

  const low = await everyItem(agent, { addresses, order: "newest", fromHeight: "2", toHeight: "3", limit: 70 });
  assert.deepEqual(low.map(placeOf).sort(), expected.filter((place) => / [23]$/.test(place)).sort());
  assert.ok(low.every(({ timestamp }, at) => at === 0 || timestamp <= low[at - 1].timestamp));
  assert.deepEqual((await everyItem(agent, { addresses, limit: 333 })).map(placeOf), expected);
  assert.ok(seen.mostAtOnce <= 4, `${seen.mostAtOnce} at once`);
});

Deno.test("a node that stalls, repeats, skips or strays is told apart", async () => {
  await using wallet = await startWallet();
  const agent = await wallet.agent();
  const honest = serveChains(new Map([[keyAt(0), { height: 4 }]]));
  const entries = (...heights) => heights.map((height) => madeUpEntry(keyAt(0), height));
  const streamWith = (reply) => wallet.node.intercept = (request) => onStreams(reply)(request, () => honest(request));

  streamWith(() => ndjson(entries(1, 2)));
  const partial = await agent.ok("history_list", { timeoutMs: 1000 });
  assert.equal(partial.timedOut, true);
  const pages = { oldest: [partial], newest: [await agent.ok("history_list", { timeoutMs: 100, order: "newest" })] };
  wallet.node.intercept = (request) => new Promise((resolve) => request.signal.onabort = () => resolve(new Response()));
  for (const [order, [{ nextCursor }]] of Object.entries(pages)) {
    for (const cursor of [undefined, nextCursor]) {
      const page = await agent.ok("history_list", { timeoutMs: 100, order, cursor });
      assert.deepEqual([page.items, page.timedOut], [[], true]);
      pages[order].push(page);
    }
  }
  wallet.node.intercept = honest;
  const after = async (order, at) =>
    heightsOf({ items: await everyItem(agent, { order }, { cursor: pages[order][at].nextCursor }) });
  assert.deepEqual([...heightsOf(partial), ...await after("oldest", 2)], [1, 2, 3, 4]);
  assert.deepEqual(await after("oldest", 1), [1, 2, 3, 4]);
  for (const at of [0, 1, 2]) assert.deepEqual(await after("newest", at), [4, 3, 2, 1]);

  streamWith(() => ndjson(entries(1, 1, 2, 1, 3, 4, 5)));
  assert.deepEqual(heightsOf(await agent.ok("history_list")), [1, 2, 3, 4]);
  const faults = [
    ["HISTORY_GAP", () => ndjson(entries(1, 3, 4))],
    ["HISTORY_GAP", () => ndjson(entries(1, 2), { close: true })],
    ["INVALID_NODE_RESPONSE", () => ndjson([madeUpEntry(keyAt(1), 1)])],
    ["NODE_STREAM_ERROR", () => new Response(null, { status: 503 })],
  ];
  for (const [code, reply] of faults) {
    streamWith(reply);
    for (const order of ["oldest", "newest"]) await agent.fails(code, "history_list", { order });
  }
});

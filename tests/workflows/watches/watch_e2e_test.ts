import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readCheckpoint } from "../../../lib/vault/db/notes.ts";
import { applySettings } from "../../../lib/vault/profile/change_settings.ts";
import { madeUpEntry, ndjson, pathOf, serveChains } from "../../support/long_chains.ts";
import { receiveElsewhere, sendElsewhere } from "../../support/other_wallet.ts";
import { addressAt, atto, eventually, keyAt, startWallet, stranger } from "../../support/wallet.ts";

const heightsOf = (events) => events.map(({ data }) => Number((data.block ?? data).height));

/** Reads until it has this many events. `acknowledge: false` keeps the cursor at 0. */
async function collect(agent, { id }, count, { acknowledge = true } = {}) {
  if (!acknowledge) {
    return await eventually(async () => {
      const { events } = await agent.ok("watch_read", { id });
      return events.length >= count && events;
    });
  }
  const events = [];
  while (events.length < count) {
    const page = await agent.ok("watch_read", { id, cursor: events.length, limit: 1000, waitMs: 30_000 });
    assert.ok(page.events.length > 0, `The watch is ${page.status} after ${events.length} events`);
    events.push(...page.events);
  }
  return events;
}

const until = (agent, { id }, holds) =>
  eventually(async () => (await agent.ok("watch_list")).find((watch) => watch.id === id && holds(watch)));
const completed = (agent, watch) => until(agent, watch, ({ status }) => status === "completed");

Deno.test("each kind of watch delivers its events, waits for them, and outlives a change of settings", async () => {
  await using wallet = await startWallet({ funds: { 0: 10 } });
  const { ledger } = wallet.node;
  const agent = await wallet.agent({ era: "2026-07-28" });
  const addresses = [addressAt(0)];
  const entries = await agent.ok("watch_start", { event: "entry" });
  assert.deepEqual(
    [entries.status, entries.reconnects, entries.replayable, entries.filter],
    ["running", 0, true, { event: "entry", addresses, fromHeight: "1" }],
  );
  const accounts = await agent.ok("watch_start", { event: "account", index: 0, networkWide: false });
  const pending = await agent.ok("watch_start", { event: "receivable", addresses, minAmountRaw: "5" });
  assert.deepEqual([pending.replayable, pending.filter], [false, {
    event: "receivable",
    addresses,
    minAmountRaw: "5",
  }]);
  const everything = await agent.ok("watch_start", { event: "transaction", networkWide: true });
  assert.deepEqual(everything.filter, { event: "transaction" });
  await Promise.all([collect(agent, entries, 1), collect(agent, accounts, 1)]);
  await eventually(() => wallet.node.requests.includes("GET /transactions/stream"));

  const quiet = await agent.ok("watch_read", { id: pending.id, waitMs: 50 });
  assert.deepEqual(
    [quiet.events, quiet.nextCursor, quiet.oldestCursor, quiet.latestCursor, quiet.gapDetected],
    [[], 0, 1, 0, false],
  );
  await agent.ok("wallet_configure", { minReceiveRaw: "7", nodeBatchSize: 2 });
  const waiting = agent.ok("watch_read", { id: entries.id, cursor: 1, waitMs: 30_000 });
  const payee = stranger();
  const hash = await sendElsewhere(ledger, 0, payee, atto(1));
  const { events: [sent], addressLabels } = await waiting;
  assert.deepEqual([sent.cursor, sent.data.hash, sent.data.amount.atto], [2, hash, "1"]);
  assert.ok(payee in addressLabels);
  assert.deepEqual(heightsOf(await collect(agent, accounts, 2)), [1, 2]);
  assert.equal((await collect(agent, everything, 1))[0].data.block.receiverAddress, payee);
  for (const amountRaw of [4n, 5n]) await ledger.faucet(keyAt(0), amountRaw);
  assert.deepEqual((await collect(agent, pending, 1)).map(({ data }) => data.amount), ["5"]);
  for (const event of ["entry", "transaction"]) {
    const one = await agent.ok("watch_start", { event, hash: hash.toLowerCase() });
    assert.deepEqual((await completed(agent, one)).filter, { event, hash });
    assert.deepEqual(heightsOf(await collect(agent, one, 1)), [2]);
  }

  const interrupted = agent.ok("watch_read", { id: entries.id, cursor: 2, waitMs: 40_000 });
  assert.deepEqual(await agent.ok("watch_stop", { id: entries.id }), { stopped: true });
  assert.equal((await interrupted).status, "stopped");
  const kept = await agent.ok("watch_read", { id: entries.id, limit: 1 });
  assert.deepEqual([heightsOf(kept.events), kept.nextCursor, kept.latestCursor], [[1], 1, 2]);
  await agent.fails("INVALID_WATCH_CURSOR", "watch_read", { id: entries.id, cursor: 3 });
  assert.ok(addresses[0] in (await agent.ok("watch_list"))[0].addressLabels);

  await applySettings(wallet.owner, { nodeUrl: `${wallet.node.url}/moved` });
  await agent.fails("WATCH_NOT_FOUND", "watch_read", { id: accounts.id });
});

Deno.test("a checkpoint holds what was acknowledged, and a height that is named overrides it", async () => {
  await using wallet = await startWallet({ funds: { 0: 10 } });
  for (const _ of [2, 3]) await receiveElsewhere(wallet.node.ledger, 0, 1n);
  const [first, second] = await Promise.all([wallet.agent(), wallet.agent()]);
  const request = { event: "entry", toHeight: "3" };
  const replay = async (more) => {
    const watch = await completed(second, await second.ok("watch_start", { ...request, ...more }));
    return heightsOf((await second.ok("watch_read", { id: watch.id })).events);
  };
  const watch = await first.ok("watch_start", request);
  await collect(first, watch, 3, { acknowledge: false });
  assert.deepEqual(await replay(), [1, 2, 3]);
  await first.ok("watch_read", { id: watch.id, cursor: 2 });
  await first.ok("watch_read", { id: watch.id, cursor: 1 });
  assert.deepEqual(await replay(), [3]);
  assert.deepEqual(await replay({ fromHeight: "1" }), [1, 2, 3]);
  assert.deepEqual(await replay({ fromHeight: "01", resume: true }), [3]);
  assert.deepEqual(await replay({ event: "transaction" }), [1, 2, 3]);
  await first.ok("watch_read", { id: watch.id, cursor: 3 });
  assert.deepEqual(await replay(), []);
  await second.fails("WATCH_NOT_FOUND", "watch_read", { id: watch.id });
  await second.fails("WATCH_NOT_FOUND", "watch_stop", { id: watch.id });

  // Profiles of @attocash/mcp file their checkpoints under the digest of this very text.
  const filter = `{"event":"entry","addresses":["${addressAt(0)}"],"fromHeight":"1","toHeight":"3"}`;
  const digest = createHash("sha256").update(`["${wallet.node.url}","LOCAL",${filter}]`).digest("hex");
  assert.deepEqual(await wallet.vault.database.read((sql) => readCheckpoint(sql, digest)), { [addressAt(0)]: "3" });

  const refused = {
    INVALID_FILTER: [
      { event: "account", hash: "0".repeat(64) },
      { event: "receivable", hash: "0".repeat(64) },
      { event: "account", fromHeight: "1" },
      { event: "entry", networkWide: true, toHeight: "1" },
      { event: "entry", hash: "0".repeat(64), fromHeight: "1" },
      { event: "entry", minAmountRaw: "0" },
    ],
    INVALID_HEIGHT: [{ event: "entry", fromHeight: "0" }, { event: "entry", fromHeight: "2", toHeight: "1" }],
    INVALID_AMOUNT: [{ event: "receivable", minAmountRaw: "18000000000000000001" }],
    INVALID_INPUT: [{ event: "receivable", networkWide: true }, { event: "entry", index: 0, networkWide: true }],
    INVALID_ADDRESS: [{ event: "entry", addresses: ["nobody"] }],
    ADDRESS_NOT_DERIVED: [{ event: "entry", index: 7 }],
  };
  for (const [code, inputs] of Object.entries(refused)) {
    for (const input of inputs) await first.fails(code, "watch_start", input);
  }

  const live = [];
  while (live.length < 32) live.push(await first.ok("watch_start", { event: "account" }));
  await first.fails("WATCH_NOT_FOUND", "watch_read", { id: watch.id });
  await first.fails("WATCH_LIMIT", "watch_start", { event: "account" });
  await first.ok("watch_stop", { id: live[5].id });
  await first.ok("watch_start", { event: "account" });
  await first.fails("WATCH_NOT_FOUND", "watch_read", { id: live[5].id });
  await first.ok("address_deactivate", { index: 0 });
  await first.fails("NO_ACTIVE_ACCOUNTS", "watch_start", { event: "account" });
});

Deno.test("after a lost connection a replay goes on where it was, and other watches mark the gap", async () => {
  await using wallet = await startWallet({ funds: { 0: 1 }, settings: { nodeBatchSize: 1 } });
  const agent = await wallet.agent();
  const entries = (...heights) => heights.map((height) => madeUpEntry(keyAt(0), height));
  const replies = [ndjson(entries(1, 2, 4)), ndjson(entries(2, 3), { close: true }), ndjson(entries(4, 5))];
  const asked = [];
  const account = await wallet.node.ledger.account(keyAt(0));
  let accountStreams = 0;
  wallet.node.intercept = async (request, pass) => {
    const body = await request.clone().json();
    if (pathOf(request) === "/accounts/entries/stream") return replies[asked.push(body.search[0].fromHeight) - 1];
    // Only one of the watch's two connections closes.
    return pathOf(request) === "/accounts/stream" && body.addresses[0] === addressAt(0) && accountStreams++ === 0
      ? ndjson([account], { close: true })
      : pass();
  };
  const replay = await agent.ok("watch_start", { event: "entry", toHeight: "5" });
  const state = await agent.ok("watch_start", { event: "account", addresses: [addressAt(0), stranger()] });
  const troubled = await agent.ok("watch_read", { id: state.id, waitMs: 30_000 })
    .then(() => until(agent, state, ({ reconnects }) => reconnects === 1));
  assert.equal(troubled.lastError.code, "STREAM_CLOSED");

  const done = await completed(agent, replay);
  assert.deepEqual([done.reconnects, done.lastError, asked], [2, undefined, [1, 3, 4]]);
  const replayed = await agent.ok("watch_read", { id: replay.id });
  assert.deepEqual([heightsOf(replayed.events), replayed.gapDetected], [[1, 2, 3, 4, 5], false]);

  await eventually(() => accountStreams === 2);
  await receiveElsewhere(wallet.node.ledger, 0, 1n);
  const events = await collect(agent, state, 3);
  assert.deepEqual(events[1].data, { type: "gap", reason: "disconnected", replayable: false });
  assert.deepEqual(heightsOf([events[0], events[2]]), [1, 2]);
  const read = (cursor) => agent.ok("watch_read", { id: state.id, cursor });
  assert.deepEqual([(await read(1)).gapDetected, (await read(2)).gapDetected], [true, false]);
  assert.deepEqual([(await read(2)).status, (await read(2)).lastError], ["running", undefined]);

  wallet.node.intercept = () => ndjson(entries(2));
  const skipping = await agent.ok("watch_start", { event: "entry" });
  assert.equal((await until(agent, skipping, ({ status }) => status === "reconnecting")).lastError.code, "HISTORY_GAP");
});

Deno.test("a watch keeps the latest 1000 events, and a replay waits for a reader that keeps up", async () => {
  await using wallet = await startWallet();
  wallet.node.intercept = serveChains(new Map([[keyAt(0), { height: 2500 }]]));
  const agent = await wallet.agent();
  const request = { event: "entry", fromHeight: "1", toHeight: "2500" };
  const unread = await agent.ok("watch_start", request);
  const read = await collect(agent, await agent.ok("watch_start", request), 2500);
  assert.deepEqual(heightsOf(read), Array.from({ length: 2500 }, (_, at) => at + 1));

  await completed(agent, unread);
  const page = await agent.ok("watch_read", { id: unread.id, cursor: 1499, limit: 1 });
  assert.deepEqual([page.gapDetected, page.oldestCursor, page.latestCursor, page.nextCursor], [true, 1501, 2500, 1501]);
  assert.equal((await agent.ok("watch_read", { id: unread.id, cursor: 1500 })).gapDetected, false);
});

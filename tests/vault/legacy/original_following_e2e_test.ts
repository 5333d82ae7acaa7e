import assert from "node:assert/strict";
import { join } from "node:path";
import { parseAddress } from "../../../lib/protocol/address.ts";
import { sendBlock } from "../../../lib/protocol/next_block.ts";
import { rollingWindows } from "../../../lib/vault/grant/spending.ts";
import { STARTING_GRANT } from "../../../lib/vault/db/grant_terms.ts";
import { openVault } from "../../../lib/vault/profile/open_vault.ts";
import { markNeverImport } from "../../../lib/vault/db/import_marker.ts";
import { tightened } from "../../../lib/vault/legacy/tighten.ts";
import { currentProfile, reading } from "../../../lib/vault/context.ts";
import * as original from "../../support/original.ts";
import { addressAt, atto, caps, keyAt, startWallet, stranger, temporaryHome } from "../../support/wallet.ts";

const { assertPaid, paid, reservedRecord, retryOf, stuck } = original;
const pay = (requestId, amount) => ({ requestId, amount: `${amount}`, destination: stranger() });
const failPublishes = (request, pass) =>
  request.method === "POST" && new URL(request.url).pathname === "/transactions"
    ? new Response(null, { status: 500 })
    : pass();

Deno.test("each payment first takes in what the original has recorded, while it stays open", async () => {
  await using wallet = await startWallet({ funds: { 0: 100 }, grant: { policy: caps(10, 20) } });
  const { ledger } = wallet.node;
  const agent = await wallet.agent();
  await agent.ok("send", pay("before", 1));
  using theirs = original.openOriginal(wallet.directory);
  const records = [await paid(ledger, reservedRecord("one", 9)), await stuck(ledger, reservedRecord("two", 8))];
  const pinned = { network: "LOCAL", address: stranger() };
  theirs.write({ ...original.bareRows(wallet.node.url), "spending.records": records, "send.destination.pin": pinned });
  const remaining = async () => (await agent.fails("SPENDING_LIMIT", "send", pay(crypto.randomUUID(), 10))).details;
  assert.equal((await remaining()).remainingRaw, `${atto(2)}`);
  assert.equal((await agent.ok("send", retryOf(records[0]))).hash, records[0].hash);
  await agent.fails("REQUEST_CONFLICT", "send", pay("pin", 1));

  records[1] = { ...records[1], status: "failed" };
  records.push(reservedRecord("three", 3));
  theirs.write({ "spending.records": records });
  {
    using _running = original.runOriginal(wallet.directory);
    await agent.fails("WALLET_BUSY", "send", retryOf(records[2]));
  }
  assert.equal((await remaining()).reservedRaw, `${atto(3)}`);
  records[2] = await paid(ledger, records[2]);
  theirs.write({ "spending.records": records });
  const { publishedRaw, reservedRaw } = await remaining();
  assert.deepEqual([publishedRaw, reservedRaw], [`${atto(13)}`, "0"]);
  await agent.ok("send", retryOf(records[2]));
  await assertPaid(ledger, records[2]);

  theirs.write({ "spending.policy": caps(2, 1000) });
  await agent.fails("SPENDING_LIMIT", "send", pay("tightened", 3));
  assert.deepEqual((await agent.ok("limits_get")).policy, caps(2, 20));
  await wallet.allow({ policy: caps(5, 20) });
  theirs.write({ "work.epoch": 1 });
  await agent.ok("send", pay("raised-here", 3));
  theirs.write({ "spending.mcpAccess": "read-only" });
  await agent.fails("MCP_READ_ONLY", "send", pay("revoked", 1));
  theirs.write({ "spending.mcpAccess": "spend" });
  await wallet.vault.catchUp();
  await agent.fails("MCP_READ_ONLY", "send", pay("revoked", 1));

  await wallet.allow({ access: "spend" });
  theirs.write({ "spending.records": "garbage" });
  await agent.fails("INVALID_STATE", "send", pay("blind", 1));
  markNeverImport(wallet.directory);
  await agent.ok("send", pay("free", 1));
});

Deno.test("a request ID that both programs used is never paid again, and both payments count", async () => {
  await using wallet = await startWallet({ funds: { 0: 100 }, grant: { policy: caps(10, 100) } });
  const { ledger } = wallet.node;
  const agent = await wallet.agent();
  const [twice, other, overtaken] = [reservedRecord("twice", 1), reservedRecord("other", 2), reservedRecord("late", 4)];
  const ours = await agent.ok("send", retryOf(twice));
  const mine = pay("other", 8);
  await agent.ok("send", mine);
  wallet.node.intercept = failPublishes;
  await agent.fails("PUBLICATION_UNCERTAIN", "send", retryOf(overtaken));
  wallet.node.intercept = null;

  const records = [await paid(ledger, overtaken), await paid(ledger, twice), await stuck(ledger, other)];
  for (const round of [1, 2]) {
    original.writeOriginal(wallet.directory, {
      ...original.bareRows(wallet.node.url),
      "spending.records": records,
      round,
    });
    assert.equal((await agent.ok("send", retryOf(twice))).hash, ours.hash);
    assert.equal((await agent.ok("send", retryOf(overtaken))).hash, records[0].hash);
    assert.equal((await agent.ok("send", mine)).destination, mine.destination);
    assert.equal((await agent.ok("journal_list")).items.length, 6);
  }
  await agent.ok("send", pay("next", 10));
  await assertPaid(ledger, overtaken);
  await assertPaid(ledger, other, 0);
  const [{ publishedRaw, reservedRaw }] = (await agent.ok("limits_get")).rolling;
  assert.deepEqual([publishedRaw, reservedRaw], [`${atto(1 + 8 + 4 + 1 + 10)}`, "0"]);
});

Deno.test("a block or plan that is not what its record says is never taken in, and a long journal is", async () => {
  await using wallet = await startWallet({ funds: { 0: 100, 1: 100 }, grant: { policy: caps(10, 1000) } });
  const { ledger } = wallet.node;
  const record = await stuck(ledger, reservedRecord("a", 1));
  const [here, there] = [await original.positionOf(ledger, 0), await original.positionOf(ledger, 1)];
  const payee = parseAddress(record.destination);
  const blockOf = (at, to, amount) => original.storedForm(sendBlock(at, to, atto(amount), Date.now()));
  const step = {
    id: "s",
    kind: "send",
    index: 1,
    sourceAddress: addressAt(1),
    destination: addressAt(0),
    raw: record.raw,
  };
  const planned = (change) => ({
    ...reservedRecord("a", 1),
    plan: { indexes: [0, 1], steps: [{ ...step, status: "planned", ...change }] },
  });
  const forgeries = [
    { ...record, ...blockOf(here, payee, 2) },
    { ...record, ...blockOf(here, keyAt(2), 1) },
    { ...record, ...blockOf(there, payee, 1) },
    { ...record, ...blockOf({ ...here, network: "LIVE" }, payee, 1) },
    { ...record, hash: "A".repeat(64) },
    { ...record, blockJson: undefined },
    { ...record, destinationBinding: { network: "LOCAL", address: stranger() } },
    planned({ destination: stranger() }),
    planned({ status: "unknown" }),
    planned({ status: "unknown", ...blockOf(there, payee, 1) }),
  ];
  const take = (records) => {
    original.writeOriginal(wallet.directory, { ...original.bareRows(wallet.node.url), "spending.records": records });
    return wallet.vault.catchUp();
  };
  for (const forged of forgeries) await assert.rejects(take([forged]), { code: "INVALID_STATE" });

  const { index, destination, raw, createdAt } = record;
  const old = (_, at) => ({ id: `${at}`, index, destination, raw, createdAt: createdAt - at % 7, status: "published" });
  await take([...Array.from({ length: 600 }, old), planned({})]);
  const [window] = await reading(wallet.owner, (tx) => rollingWindows(tx, []));
  assert.equal(window.publishedRaw, atto(600));
});

Deno.test("only what became tighter there changes the grant here", () => {
  const [a, b, c] = [stranger(), stranger(), stranger()];
  const week = { days: 7, amount: "50", unit: "ATTO" };
  const pool = (consolidate, ...indexes) => ({ pool: { indexes, consolidate } });
  const cases = [
    [{ policy: caps(9, 90) }, { policy: caps(1, 10) }, { policy: caps(2, 20) }, {}],
    [{ policy: caps(9, 90) }, { policy: caps(5, 50) }, { policy: caps(5, 40) }, { policy: caps(9, 40) }],
    [{ policy: caps(9, 90) }, { policy: caps(5, 50) }, {}, {}],
    [{}, {}, { policy: { perRequest: null, rolling: [week] } }, { policy: { perRequest: null, rolling: [week] } }],
    [pool(true, 0, 1, 2), pool(true, 0, 1), pool(false, 0, 3), pool(false, 0, 2)],
    [{ access: "spend", ...pool(false, 0) }, pool(false, 0), pool(false, 1), { access: "read-only" }],
    [{}, {}, { access: "spend" }, {}],
    [{}, {}, { recipientAllowlist: [a] }, { recipientAllowlist: [a] }],
    [{}, { recipientAllowlist: [a] }, { recipientAllowlist: [a, b] }, {}],
    [{ recipientAllowlist: [a, b] }, {}, { recipientAllowlist: [b, c] }, { recipientAllowlist: [b] }],
    [{ recipientAllowlist: [a, b] }, { recipientAllowlist: [a] }, { recipientAllowlist: [] }, {
      recipientAllowlist: [b],
    }],
    [{ recipientAllowlist: [a] }, { recipientAllowlist: [a] }, {}, {}],
    [{ messageSigningIndexes: [0, 1] }, { messageSigningIndexes: [0] }, { messageSigningIndexes: [2] }, {
      messageSigningIndexes: [1],
    }],
  ];
  for (const [ours, before, after, change] of cases) {
    const grants = [ours, before, after].map((parts) => ({ ...STARTING_GRANT, ...parts }));
    assert.deepEqual(tightened(...grants), { ...grants[0], ...change });
  }
});

Deno.test("damaged or unknown data is refused before any secret is read, and is left as it was", async () => {
  const rows = original.sampleRows("http://127.0.0.1:9");
  const [rent] = rows["spending.records"];
  const path = (directory) => join(directory, "state.sqlite");
  const change = (changed) => (directory) => original.writeOriginal(directory, changed);
  const run = (statement) => (directory) => {
    using open = original.openOriginal(directory);
    open.database.exec(statement);
  };
  const harms = [
    ["INVALID_STATE", (directory) => Deno.writeTextFileSync(path(directory), "garbage".repeat(1000))],
    ["INVALID_STATE", (directory) => Deno.truncateSync(path(directory), 8192)],
    ["INVALID_STATE", run("UPDATE settings SET value = '[{' WHERE key = 'spending.records'")],
    ["INVALID_STATE", change({ "spending.records": [rent, rent] })],
    ["INVALID_STATE", change({ "spending.records": [{ ...rent, raw: 1 }] })],
    ["INVALID_STATE", change({ "spending.policy": caps("1,5", 2) })],
    ["INVALID_STATE", change({ "spending.recipientAllowlist": ["nobody"] })],
    ["INVALID_STATE", change({ identity: undefined })],
    ["INVALID_STATE", (directory) => Deno.truncateSync(path(directory), 0)],
    ["INVALID_STATE", run("PRAGMA user_version = 0")],
    ["STATE_VERSION", run("PRAGMA user_version = 2")],
  ];
  for (const [code, harm] of harms) {
    using temporary = temporaryHome();
    original.writeOriginal(temporary.home, rows);
    harm(temporary.home);
    const before = original.digestsOf(temporary.home, /^state/);
    await assert.rejects(openVault(temporary.home), { code });
    assert.deepEqual(original.digestsOf(temporary.home, /^state/), before);
  }
});

Deno.test("a profile that never had a wallet still brings its settings and limits", async () => {
  using temporary = temporaryHome();
  const { settings } = original.sampleRows("http://127.0.0.1:9");
  original.writeOriginal(temporary.home, { settings, "spending.policy": caps(1, 2) });
  await using vault = await openVault(temporary.home);
  const profile = await currentProfile(vault);
  assert.deepEqual([profile.wallet, profile.settings.nodeUrl, profile.grant.policy], [
    null,
    settings.nodeUrl,
    caps(1, 2),
  ]);
});

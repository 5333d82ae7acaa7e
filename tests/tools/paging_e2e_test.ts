import assert from "node:assert/strict";
import { TOOLS } from "../../lib/tools/generated/catalogue.ts";
import listing from "../../lib/tools/generated/listing.json" with { type: "json" };
import { toAddress } from "../../lib/protocol/address.ts";
import { toHex } from "../../lib/protocol/hex.ts";
import { pay } from "../support/invoices.ts";
import { inAtto, payment } from "../support/owner.ts";
import { addressAt, atto, eventually, keyAt, startWallet, stranger } from "../support/wallet.ts";

const LIMIT = 12_000;
const range = (count) => Array.from({ length: count }, (_, at) => at);
const long = (start, length) => `${start}`.padEnd(length, "語");
const bulky = { reason: long("", 500), metadata: { note: '"'.repeat(2040) } };

/** Every list that a wallet has is long, and every text in it is too. */
async function startLargeWallet() {
  const wallet = await startWallet({ funds: { 0: 1000 } });
  const payees = range(100).map(stranger);
  await wallet.allow({
    pool: { indexes: range(100), consolidate: false },
    policy: { perRequest: null, rolling: range(100).map((at) => ({ days: at + 1, ...inAtto(900) })) },
    recipientAllowlist: payees,
    askAbove: inAtto(5),
    budgets: Object.fromEntries(range(100).map((at) => [`budget-${at}-`.padEnd(64, "x"), "100"])),
  });
  await wallet.vault.database.write(async (sql) => {
    await sql.run("UPDATE addresses SET active = 1");
    for (const at of range(1000)) {
      const key = toHex(crypto.getRandomValues(new Uint8Array(32)));
      if (at >= 100) {
        await sql.run("INSERT INTO addresses (idx, public_key, saved, active) VALUES (?, ?, 1, 0)", at, key);
      }
      await sql.run(
        "INSERT INTO labels (network, address, label, label_key, set_by) VALUES ('LOCAL', ?1, ?2, ?2, 'owner')",
        payees[at] ?? toAddress(key),
        long(at, 128),
      );
    }
  });
  return { wallet, payees };
}

Deno.test("no result is longer than a client passes on, and cursors give the rest", async ({ step }) => {
  const { wallet, payees } = await startLargeWallet();
  await using _ = wallet;
  const agent = await wallet.agent();
  const order = (id, amount, more) => payment(long(id, 128), amount, { destination: payees[id % 100], ...more });
  for (const at of range(55)) await agent.ok("send", order(at, 1, at % 5 === 0 && bulky));
  for (const at of range(50)) await agent.fails("APPROVAL_REQUIRED", "send", order(at + 100, 6, bulky));
  for (const at of range(12)) await agent.ok("invoice_create", { id: long(at, 128), memo: long(at, 500) });
  const { invoice } = await agent.ok("invoice_create", { id: "dusty", amount: "40" });
  for (const _ of range(40)) await pay(wallet, invoice, 1);
  await eventually(async () => (await agent.ok("invoice_get", { id: "dusty" })).invoice.status === "paid", 120_000);
  for (const _ of range(40)) await wallet.node.ledger.faucet(keyAt(1), atto(1));
  const watches = [];
  for (const _ of range(3)) watches.push(await agent.ok("watch_start", { event: "entry", fromHeight: "1" }));
  const { id } = watches[0];
  await eventually(async () => (await agent.ok("watch_read", { id, limit: 100 })).events.length > 55);

  /** The replies to a call and to each cursor after it. */
  async function pages(tool, input = {}) {
    const replies = [];
    let cursor;
    do {
      const reply = await agent.call(tool, { ...input, ...(cursor !== undefined && { cursor }) });
      const { text } = reply.content[0];
      assert.ok(new TextEncoder().encode(text).length <= LIMIT, `${tool} gave ${text.length} characters`);
      const { result, nextCursor } = reply.structuredContent;
      replies.push(reply.structuredContent);
      cursor = result?.events?.length === 0 ? undefined : nextCursor ?? result?.nextCursor;
    } while (cursor !== undefined);
    return replies;
  }

  await step("the pages of a result add up to the whole of it", async () => {
    const lists = [
      ["wallet_status", {}, ["addresses"], 1000],
      ["address_list", {}, ["addresses"], 1000],
      ["labels_list", {}, ["items"], 1000],
      ["balances_get", { addresses: payees }, ["balances"], 100],
      ["limits_get", {}, ["awaitingApproval"], 50],
      ["limits_get", {}, ["budgets"], 100],
      ["limits_get", {}, ["recipientAllowlist"], 100],
      ["invoice_get", { id: "dusty" }, ["invoice", "payments"], 40],
      ["receivables_list", { index: 1 }, ["items"], 40],
      ["history_list", { index: 0, toHeight: "56" }, ["items"], 56],
      ["history_list", { index: 0, toHeight: "56", order: "newest", event: "transaction" }, ["items"], 56],
    ];
    for (const [tool, input, path, count] of lists) {
      const listOf = (result) => path.reduce((value, key) => value[key], result);
      const replies = await pages(tool, input);
      const whole = listOf(await agent.ok(tool, { ...input, brief: false }));
      assert.deepEqual([replies.length > 1, whole.length], [true, count], tool);
      assert.deepEqual(replies.flatMap(({ result }) => listOf(result)), whole, tool);
    }
    const { truncated, addresses, addressLabels } = await agent.ok("wallet_status");
    assert.deepEqual(truncated.addresses, { offset: 0, total: 1000 });
    assert.ok(addresses.every(({ address }) => address in addressLabels));
    const events = (await pages("watch_read", { id })).flatMap(({ result }) => result.events);
    assert.deepEqual(events.slice(0, 56).map(({ cursor }) => cursor), range(56).map((at) => at + 1));
  });

  await step("a journal's pages total what was spent, and a limit or brief: false gives whole records", async () => {
    const results = (await pages("journal_list")).map(({ result }) => result);
    assert.equal(new Set(results.flatMap(({ items }) => items.map(({ id }) => id))).size, 55);
    assert.equal(results.reduce((total, { spent }) => total + BigInt(spent.raw), 0n), atto(55));
    for (const input of [{ limit: 50 }, { limit: "50" }, { brief: false }]) {
      const { items } = await agent.ok("journal_list", input);
      assert.deepEqual([items.length, items.every(({ blockJson }) => blockJson)], [50, true]);
    }
    const requestId = long(0, 128);
    assert.ok((await agent.ok("journal_get", { requestId })).truncated);
    assert.deepEqual((await agent.ok("journal_get", { requestId, brief: false })).record.metadata, bulky.metadata);
  });

  await step("a cursor can be read twice, and only by the tool that gave it", async () => {
    const { nextCursor: cursor } = await agent.ok("labels_list");
    assert.deepEqual(await agent.ok("labels_list", { cursor }), await agent.ok("labels_list", { cursor }));
    await agent.fails("INVALID_CURSOR", "address_list", { cursor });
    await agent.fails("INVALID_CURSOR", "labels_list", { cursor: `${cursor}99` });
  });

  await step("every resource and every tool keeps to the limit", async () => {
    const inputs = {
      account_get: { addresses: range(100).map(addressAt) },
      send: order(99, 1, bulky),
      send_preview: order(98, 1, bulky),
      journal_get: { requestId: long(0, 128) },
      receivables_list: { index: 1 },
      receive_all: { index: 1 },
      invoice_create: { id: "dusty", amount: "40" },
      invoice_get: { id: "dusty" },
      limits_propose: { recipientAllowlist: range(100).map(stranger), access: "spend" },
      watch_start: { event: "account" },
      watch_read: { id },
    };
    const metrics = range(500).map((at) => ({ name: `metric.${at}`, date: "2027-01-01", value: "1" }));
    wallet.node.intercept = (request, pass) => request.url.endsWith("/metrics") ? Response.json({ metrics }) : pass();
    // Those two stop the wallet, and so go last.
    const isStop = (tool) => Number(/freeze|lock/.test(tool));
    for (const tool of Object.keys(TOOLS).sort((one, other) => isStop(one) - isStop(other))) {
      const [{ error }] = await pages(tool, inputs[tool]);
      if (tool in inputs || TOOLS[tool].paging.by !== "none") assert.equal(error, undefined, tool);
    }
    for (const { uri } of listing.resources) {
      const { contents: [{ text }] } = await agent.client.readResource({ uri });
      assert.ok(text.length <= LIMIT && JSON.parse(text).result.nextCursor, uri);
    }
  });
});

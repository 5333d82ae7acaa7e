import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { parseAddress } from "../../../lib/protocol/address.ts";
import { writing } from "../../../lib/vault/context.ts";
import { createInvoice } from "../../../lib/vault/invoices/create.ts";
import { INVOICE_GAP, MARKER_SPACING, markImported } from "../../../lib/vault/invoices/numbering.ts";
import { applySettings } from "../../../lib/vault/profile/change_settings.ts";
import {
  ask,
  balanceAt,
  bill,
  claimElsewhere,
  interceptBlocks,
  invoiceIndex,
  isListing,
  pay,
  reaches,
} from "../../support/invoices.ts";
import { runPiped } from "../../support/terminal.ts";
import { startTestNode } from "../../support/test_node.ts";
import { atto, eventually, keyAt, startWallet } from "../../support/wallet.ts";

const command = async (wallet, ...words) => (await runPiped(wallet.server("--json", ...words))).json.result;

/** An invoice that was paid in full before its expiry, which has now passed. */
async function paidInTime(wallet, id) {
  const invoice = await createInvoice(wallet.owner, { id, amountRaw: atto(2), lifeMs: 60_000 });
  await pay(wallet, invoice, 2);
  await sleep(20);
  await writing(wallet.owner, ({ sql, now }) => sql.run("UPDATE invoices SET expires_at = ? WHERE id = ?", now, id));
  return invoice;
}

Deno.test("an invoice that was paid in time does not expire when the node's stream begins late", async () => {
  await using wallet = await startWallet();
  await paidInTime(wallet, "paid");
  await createInvoice(wallet.owner, { id: "unpaid", amountRaw: atto(2), lifeMs: 1 });
  // A listing is dated a quarter of a second early, and decides only what had expired by then.
  await sleep(300);
  wallet.node.intercept = async (request, pass) => isListing(request) ? (await sleep(2000), pass()) : pass();
  const { items } = await command(wallet, "invoice", "list");
  assert.deepEqual(items.map(({ status, pending }) => [status, pending?.atto]), [["expired", undefined], [
    "open",
    "2",
  ]]);
  // A stream can begin later still, so a new verdict is not given as certain.
  assert.equal(items[0].mayBeBehind, true);
  await paidInTime(wallet, "shown");
  assert.equal((await command(wallet, "invoice", "show", "shown")).invoice.status, "paid");
});

for (const [fault, status] of [["is refused", 503], ["ends at once", 200]]) {
  Deno.test(`an invoice that was paid in time does not expire when the node's stream ${fault}`, async () => {
    await using wallet = await startWallet();
    await paidInTime(wallet, "a");
    const headers = { "content-type": "application/x-ndjson" };
    wallet.node.intercept = async (request, pass) =>
      isListing(request) ? (await sleep(500), new Response("", { status, headers })) : pass();
    const { invoice } = await command(wallet, "invoice", "show", "a");
    assert.deepEqual([invoice.status, invoice.mayBeBehind], ["open", true]);
  });
}

Deno.test("an invoice does not expire while its claim is slow, or while the node cannot be asked", async () => {
  await using wallet = await startWallet();
  await paidInTime(wallet, "a");
  wallet.node.intercept = () => new Response(null, { status: 503 });
  const { invoice, problem } = await command(wallet, "invoice", "show", "a");
  assert.deepEqual([invoice.status, invoice.mayBeBehind, problem.details.httpStatus], ["open", true, 503]);

  const held = Promise.withResolvers();
  interceptBlocks(wallet, () => held.promise);
  const agent = await wallet.agent();
  const waiting = await ask(agent, "a");
  assert.deepEqual([waiting.status, waiting.received.atto, waiting.pending.atto], ["open", "0", "2"]);
  held.resolve();
  const paid = await ask(agent, "a", 30_000);
  assert.deepEqual([paid.status, paid.pending, paid.payments[0].late], ["paid", undefined, false]);
});

Deno.test("a payment that the next node does not bear out is withdrawn, and a real one then counts", async () => {
  await using wallet = await startWallet();
  const invoice = await createInvoice(wallet.owner, { id: "a", amountRaw: atto(5) });
  await pay(wallet, invoice, 5);
  assert.equal((await command(wallet, "invoice", "list")).items[0].pending.atto, "5");
  assert.equal((await command(wallet, "invoice", "show", "a")).invoice.status, "paid");

  await using honest = await startTestNode();
  await applySettings(wallet.owner, { nodeUrl: honest.url, workerUrl: honest.url });
  const [listed] = (await command(wallet, "invoice", "list")).items;
  assert.deepEqual([listed.status, listed.received.atto, listed.withdrawn.atto, listed.payments], [
    "open",
    "0",
    "5",
    [],
  ]);

  await wallet.allow({ access: "receive" });
  const agent = await wallet.agent();
  await pay({ node: honest }, invoice, 3);
  await reaches({ node: honest }, 0, 3);
  const { status, received } = await ask(agent, "a");
  assert.deepEqual([status, received.atto], ["partial", "3"]);
});

Deno.test("a restored, read-only wallet lists as paid what its earlier copy received", async () => {
  await using wallet = await startWallet();
  const invoice = await createInvoice(wallet.owner, { id: "a", amountRaw: atto(5) });
  await pay(wallet, invoice, 5);
  await claimElsewhere(wallet, invoice.index);
  await writing(wallet.owner, markImported);
  await wallet.allow({ access: "read-only" });
  assert.deepEqual((await command(wallet, "invoice", "list", "--status", "open")).items, []);
  assert.equal((await command(wallet, "invoice", "list", "--status", "paid")).items.length, 1);
});

Deno.test("a read-only wallet shows what was sent to it, until another wallet receives that", async () => {
  await using wallet = await startWallet({ grant: { access: "read-only" } });
  await wallet.node.ledger.faucet(keyAt(0), atto(100));
  const agent = await wallet.agent();
  const balances = () => agent.ok("balances_get");
  const first = await eventually(async () => (await balances()).pending && await balances());
  assert.deepEqual([first.total.atto, first.pending.atto, first.balances[0].pending.atto], ["0", "100", "100"]);
  assert.match((await runPiped(wallet.server("balances"))).stdout, /Pending[^]*100/);

  await wallet.node.ledger.faucet(keyAt(0), atto(1));
  await eventually(async () => {
    const { pending, pendingMayBeBehind } = await balances();
    return pending.atto === "101" && !pendingMayBeBehind;
  });
  await claimElsewhere(wallet, 0);
  await claimElsewhere(wallet, 0);
  const { total, pending } = await balances();
  assert.deepEqual([total.atto, pending], ["101", undefined]);
});

Deno.test("a new invoice never takes an address that has a pending payment", async () => {
  await using wallet = await startWallet();
  await wallet.node.ledger.faucet(keyAt(invoiceIndex(0)), atto(7));
  const agent = await wallet.agent();
  const first = await bill(agent, "first", "7");
  assert.notEqual(first.index, invoiceIndex(0));
  await reaches(wallet, 0, 7);
  assert.equal((await ask(agent, "first")).status, "open");

  await wallet.node.ledger.faucet(keyAt(first.index + 1), atto(1));
  await sleep(500);
  assert.notEqual((await bill(agent, "second", "1")).index, first.index + 1);
});

Deno.test("no invoice is made while the node refuses to say what is pending for its address", async () => {
  await using wallet = await startWallet();
  await wallet.node.ledger.faucet(keyAt(invoiceIndex(0)), atto(7));
  wallet.node.intercept = async (request, pass) =>
    isListing(request) ? (await sleep(300), new Response(null, { status: 503 })) : pass();
  const agent = await wallet.agent();
  await agent.fails("NODE_STREAM_ERROR", "invoice_create", { id: "a", amount: "7" });
});

Deno.test("a cancelled invoice keeps its address, and a late payment counts for it alone", async () => {
  await using wallet = await startWallet();
  const agent = await wallet.agent();
  const cancelled = await bill(agent, "a", "2");
  const { invoice } = await command(wallet, "invoice", "cancel", "a");
  assert.equal(invoice.status, "cancelled");
  assert.equal((await agent.ok("invoice_cancel", { id: "a" })).invoice.cancelledAt, invoice.cancelledAt);
  await agent.fails("INVOICE_NOT_FOUND", "invoice_cancel", { id: "b" });
  assert.notEqual((await bill(agent, "b", "2")).address, cancelled.address);
  await pay(wallet, cancelled, 2);
  await reaches(wallet, 0, 2);
  const late = await ask(agent, "a");
  assert.deepEqual([late.status, late.payments[0].late, (await ask(agent, "b")).status], ["paid", true, "open"]);
  await pay(wallet, await bill(agent, "c", "1"), 1);
  await reaches(wallet, 0, 3);
  await agent.fails("REQUEST_CONFLICT", "invoice_cancel", { id: "c" });
});

Deno.test("unpaid invoices never stop new ones, and markers keep them within the phrase's reach", async () => {
  await using wallet = await startWallet({ settings: { minReceiveRaw: `${atto(1)}` } });
  // Each invoice is moved on by a marker's spacing, as if that many had been issued.
  const markers = [];
  for (let number = 1; number * MARKER_SPACING <= INVOICE_GAP + MARKER_SPACING; number++) {
    const index = invoiceIndex(number * (MARKER_SPACING + 1) - 2);
    await writing(wallet.owner, async ({ sql }) => {
      await sql.run("INSERT INTO addresses VALUES (?, ?, 0, 0)", index, keyAt(index));
      const row = "(network, id, idx, created_at, phase) VALUES ('LOCAL', ?, ?, 0, 'waiting')";
      await sql.run(`INSERT INTO invoices ${row}`, `old-${number}`, index);
    });
    assert.equal((await createInvoice(wallet.owner, { id: `new-${number}` })).index, index + 2);
    markers.push(index + 1);
  }
  const agent = await wallet.agent();
  const { invoice, problem } = await agent.ok("invoice_create", { id: "far" });
  assert.match(problem.message, /--gap 9\d{3}/);
  await agent.fails("INVOICE_NOT_FOUND", "invoice_get", { id: `marker-${markers[0]}` });

  await pay(wallet, invoice, 4);
  const heights = () => Promise.all(markers.map(async (at) => (await wallet.node.ledger.account(keyAt(at)))?.height));
  await eventually(async () => (await heights()).every((height) => height === 2n), 60_000);
  await reaches(wallet, 0, 4);
  assert.equal(await balanceAt(wallet, markers.at(-1)), 0n);
  const next = await agent.ok("invoice_create", { id: "near" });
  assert.deepEqual([next.problem, parseAddress(next.invoice.address)], [undefined, keyAt(invoice.index + 1)]);
  assert.ok(!(await agent.ok("invoice_list")).items.some(({ id }) => id.startsWith("marker-")));
});

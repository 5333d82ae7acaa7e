import assert from "node:assert/strict";
import { TOOLS } from "../../lib/tools/generated/catalogue.ts";
import { pay, reaches } from "../support/invoices.ts";
import { paidTo, payment } from "../support/owner.ts";
import { addressAt, atto, startWallet, stranger } from "../support/wallet.ts";

for (const era of ["2025", "2026-07-28"]) {
  Deno.test(`a ${era} client that fills and adds fields can pay, read and freeze with the core tools`, async () => {
    const destination = stranger();
    await using wallet = await startWallet({ funds: { 0: 10 }, grant: { recipientAllowlist: [destination] } });
    const agent = await wallet.agent({ era, args: ["--tools", "core"] });
    const core = Object.keys(TOOLS).filter((name) => TOOLS[name].sets.includes("core"));
    assert.deepEqual(agent.tools.map(({ name }) => name), core);
    await assert.rejects(agent.call("address_add"), /--tools all/);

    const filled = { destination, budget: null, destinationLabel: "", wait_for_previous: true };
    const paid = await agent.ok("send", payment("a", "1.5", filled));
    assert.deepEqual([paid.amount, paid.replayed], [{ raw: `${atto(1.5)}`, atto: "1.5" }, undefined]);
    assert.equal((await agent.ok("send", payment("a", "1.5", filled))).replayed, true);
    assert.deepEqual(await paidTo(wallet, destination), [atto(1.5)]);
    assert.equal((await agent.ok("journal_list", null)).items.length, 1);
    assert.equal((await agent.ok("journal_list", '{"limit":"1","cursor":null}')).items.length, 1);

    await agent.ok("limits_propose", { tighten: true, paymentsPerMinute: "5", recipientAllowlist: [], pool: null });
    const { recipientAllowlist, paymentsPerMinute } = await agent.ok("limits_get", { cursor: "", brief: null });
    assert.deepEqual([recipientAllowlist, paymentsPerMinute], [[destination], 5]);
    assert.deepEqual(await agent.ok("wallet_freeze", ["now"]), { frozen: true });
  });
}

Deno.test("history marks our own addresses, and gives the newest entries for last", async () => {
  await using wallet = await startWallet({ funds: { 0: 10 } });
  const agent = await wallet.agent();
  const { destination } = await agent.ok("send", payment("a"));
  const { invoice } = await agent.ok("invoice_create", { id: "order-1", amount: "2" });
  await pay(wallet, invoice, 2);
  await agent.ok("invoice_get", { id: "order-1", waitMs: 30_000 });
  await reaches(wallet, 0, 11);
  const { items, addressLabels } = await agent.ok("history_list", { last: 2 });
  assert.deepEqual(items.map(({ height, subjectAddress }) => [height, subjectAddress]), [
    ["3", invoice.address],
    ["2", destination],
  ]);
  assert.deepEqual(
    [addressAt(0), invoice.address, destination].map((address) => addressLabels[address].own),
    [{ index: 0 }, { index: invoice.index, invoiceId: "order-1" }, undefined],
  );
});

Deno.test("a quote converts either way, exactly", async () => {
  await using wallet = await startWallet();
  const metrics = [{ name: "price.usd", date: new Date().toISOString().slice(0, 10), value: "0.00003594" }];
  wallet.node.intercept = (request, pass) => request.url.endsWith("/metrics") ? Response.json({ metrics }) : pass();
  const agent = await wallet.agent();
  const quotes = [
    [{ amount: "1" }, "1", "27824151363383"],
    [{ amount: "1", from: "USD", to: "ATTO" }, "1", "27824151363383"],
    [{ amount: "1000", from: "ATTO", to: "USD" }, "0.03594", "1000000000000"],
    [{ amount: "1000000000", to: "usd" }, "35940", "1000000000000000000"],
    [{ amount: "1", from: "RAW" }, "0.00000000000003594", "1"],
  ];
  for (const [input, ...expected] of quotes) {
    const { usd, amount } = await agent.ok("price_quote", input);
    assert.deepEqual([usd, amount.raw], expected);
  }
  await agent.fails("INVALID_INPUT", "price_quote", { amount: "1", from: "USD", to: "USD" });
  await agent.fails("INVALID_INPUT", "price_quote", { amount: "1", from: "ATTO", to: "RAW" });
});

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { interceptBlocks } from "../support/invoices.ts";
import { skipTerminal } from "../support/terminal.ts";
import { addressAt, caps, eventually, keyAt, PASSPHRASE, startWallet, stranger } from "../support/wallet.ts";
import { converse, withoutPassphraseFile, YES } from "../support/owner.ts";
import { redeem, runDashboard } from "./support.ts";

Deno.test("what the page is told about an awkward wallet", { ignore: skipTerminal }, async (t) => {
  await using wallet = await startWallet({ funds: { 0: 50 }, grant: { policy: caps(5, 30) } });
  const agent = await wallet.agent();
  await using terminal = await runDashboard(wallet.server("dashboard", "--no-open"));
  const { ask } = await redeem(terminal.link);
  const view = async () => (await ask({ action: "view", version: "stale" })).result.view;
  const search = async (filter) => (await ask({ action: "payments", filter, offset: 0 })).result.found;

  await t.step("the owner's payment to an own address is marked as both", async () => {
    await agent.ok("address_derive", { index: 1 });
    await converse(wallet.server("send", addressAt(1), "2", "--reason", "=100% of *it*"), [YES]);
    const [{ madeBy, own }] = (await search({ agent: "(owner)" })).items;
    assert.deepEqual([madeBy, own.index], ["owner", 1]);
  });

  await t.step("search text is no pattern, and an export holds no formula", async () => {
    const counts = [];
    for (const reason of ["100%", "1%", "of _it", "*IT*", "é*"]) counts.push((await search({ reason })).count);
    assert.deepEqual(counts, [1, 0, 0, 1, 0]);
    assert.equal((await search({ payee: addressAt(1).toUpperCase() })).count, 1);
    assert.match((await ask({ action: "export", filter: {} })).result.found.csv, /,'=100% of \*it\*,you,/);
  });

  await t.step("incoming dust pushes no payment out of the list, and can be found", async () => {
    for (let sends = 0; sends < 11; sends++) await wallet.node.ledger.faucet(keyAt(0), 1n);
    await agent.ok("receive_all");
    assert.deepEqual((await view()).activity.map(({ direction }) => direction), [...Array(9).fill("in"), "out"]);
    const { count, total, items } = await search({ status: "received" });
    assert.deepEqual([count, total.raw], [11, "11"]);
    assert.equal((await search({ status: "received", payee: items[0].address })).items[0].key, items[0].key);
  });

  await t.step("caps far above the balance count as none", async () => {
    await eventually(async () => (await view()).chain.balance);
    const fields = { "per-payment": "none", daily: "500000000" };
    const { review } = (await ask({ action: "reviewLimits", fields })).result.found;
    assert.match(review.warnings[0], /thousand times the balance/);
    assert.match((await ask({ action: "applyLimits", digest: review.digest })).error.message, /Type unlimited/);
    await ask({ action: "reviewLimits", fields: { daily: "20" } });
    const stale = await ask({ action: "applyLimits", digest: review.digest, word: "unlimited" });
    assert.equal(stale.error.code, "PROPOSAL_STALE");
  });

  await t.step("a batch is listed from its first paid row until its last", async () => {
    const batch = { batchId: "wages", payments: [1, 2].map(() => ({ destination: stranger(), amount: "1" })) };
    let sends = 0;
    interceptBlocks(wallet, () => ++sends > 1 && new Response(null, { status: 400 }));
    await agent.client.callTool({ name: "send_batch", arguments: batch });
    const [{ id, paid, rows }] = (await view()).batches;
    assert.deepEqual([id, paid, rows], ["wages", 1, 2]);
    wallet.node.intercept = undefined;
    await agent.ok("send_batch", { ...batch, waitMs: 40_000 });
    assert.deepEqual((await view()).batches, []);
  });

  await t.step("an invoice is seen to expire though no agent asks", async () => {
    await ask({ action: "createInvoice", id: "brief", amount: "1", memo: "", expiresIn: 1 });
    await sleep(1500);
    // Any change brings the next look at the node forward.
    await agent.ok("labels_set", { address: stranger(), label: "Shop" });
    const expired =
      async () => (await view(), (await ask({ action: "invoices", status: "expired" })).result.found.items);
    await eventually(async () => (await expired()).length === 1, 120_000);
  });

  await t.step("a deactivated address is not offered", async () => {
    for (const index of [0, 1]) await agent.ok("address_deactivate", { index });
    assert.equal((await view()).address, undefined);
  });
});

Deno.test("a key file is opened for one action, and closed after it", { ignore: skipTerminal }, async () => {
  await using wallet = await startWallet({ funds: { 0: 50 }, grant: { policy: caps(5, 30) } });
  const agent = await wallet.agent();
  interceptBlocks(wallet, () => new Response(null, { status: 400 }));
  await agent.fails("PUBLICATION_UNCERTAIN", "send", { destination: stranger(), amount: "2", requestId: "stuck" });
  interceptBlocks(wallet, (block) => block.type === "SEND" && new Response(null, { status: 400 }));
  await using terminal = await runDashboard(withoutPassphraseFile(wallet.server("dashboard", "--no-open")));
  const { ask } = await redeem(terminal.link);
  const invoice = { action: "createInvoice", id: "bill", amount: "1", memo: "" };

  assert.match((await ask({ action: "cancel", id: "stuck", passphrase: PASSPHRASE })).result.message, /^Cancelled/);
  assert.equal((await ask({ ...invoice, passphrase: "not the passphrase" })).error.code, "WRONG_PASSPHRASE");
  assert.equal((await ask({ ...invoice, passphrase: PASSPHRASE })).result.message, "Invoice created.");
  assert.equal((await ask({ ...invoice, id: "another" })).status, 400);
});

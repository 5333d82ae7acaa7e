import assert from "node:assert/strict";
import { farIndexes } from "../../../lib/vault/accounts/addresses.ts";
import { reading, writing } from "../../../lib/vault/context.ts";
import {
  INVOICE_GAP,
  INVOICE_SPREAD,
  INVOICE_WINDOW,
  markImported,
  nextInvoiceIndex,
  noteScanned,
} from "../../../lib/vault/invoices/numbering.ts";
import { invoiceIndex, reaches } from "../../support/invoices.ts";
import { receiveElsewhere, sendElsewhere } from "../../support/other_wallet.ts";
import { runPiped } from "../../support/terminal.ts";
import { addressAt, atto, keyAt, startWallet } from "../../support/wallet.ts";

const recover = async (wallet, ...args) => (await runPiped(wallet.server("--json", "wallet", "recover", ...args))).json;
const indexesOf = (found) => found.map(({ index }) => index);

Deno.test("recover saves opened and pending indexes within the gap, far ones by name, and paid invoices", async () => {
  await using wallet = await startWallet();
  const { ledger } = wallet.node;
  for (const index of [9, 30, 5000, invoiceIndex(INVOICE_GAP - 1)]) await receiveElsewhere(ledger, index, atto(1));
  for (const index of [19, 5010, invoiceIndex(3)]) await ledger.faucet(keyAt(index), atto(2));
  const { result } = await recover(wallet, "--gap", "10", "--index", "5000, 5001");
  assert.deepEqual(indexesOf(result.addresses), [9, 19, 5000, 5010]);
  assert.deepEqual(result.addresses.slice(0, 2).map(({ balance, hasPending }) => [balance.atto, hasPending]), [[
    "1",
    false,
  ], ["0", true]]);
  assert.deepEqual(indexesOf(result.invoices), [invoiceIndex(3), invoiceIndex(INVOICE_GAP - 1)]);
  assert.deepEqual(await reading(wallet.owner, farIndexes), [5000, 5010]);

  const agent = await wallet.agent();
  assert.deepEqual(indexesOf((await agent.ok("address_list")).addresses), [0, 9, 19, 5000, 5010]);
  await reaches(wallet, 0, 3);
  assert.deepEqual((await agent.ok("invoice_list")).items.map(({ received }) => received.atto), ["1", "2"]);
});

Deno.test("recover fails when the node does, and refuses unclear options and an agent that may only read", async () => {
  await using wallet = await startWallet();
  wallet.node.intercept = (request, pass) =>
    request.url.includes("/receivables/") ? new Response(null, { status: 503 }) : pass();
  const [failed, ...refused] = await Promise.all(
    [[], ["--gap", "0"], ["--index", "1,000"]].map((args) => recover(wallet, ...args)),
  );
  assert.match(failed.error.message, /scan is incomplete/);
  assert.deepEqual(refused.map(({ error }) => error.code), ["INVALID_INPUT", "INVALID_INPUT"]);
  await wallet.allow({ access: "read-only" });
  assert.equal((await recover(wallet)).error.code, "MCP_READ_ONLY");
});

Deno.test("after an import, new invoices start past all that the earlier wallet can have issued", async () => {
  await using wallet = await startWallet();
  await writing(wallet.owner, markImported);
  const paid = invoiceIndex(1500);
  await receiveElsewhere(wallet.node.ledger, paid, atto(1));
  await sendElsewhere(wallet.node.ledger, paid, addressAt(0), atto(1));
  const agent = await wallet.agent();
  let lookups = 0;
  wallet.node.intercept = (request, pass) =>
    request.url.endsWith("/accounts") && ++lookups > 3 ? new Response(null, { status: 503 }) : pass();
  await agent.fails("NODE_HTTP_ERROR", "invoice_create", { id: "a" });
  wallet.node.intercept = null;
  const spare = (await agent.ok("invoice_create", { id: "a" })).invoice.index - (paid + INVOICE_WINDOW);
  assert.ok(spare > 0 && spare <= INVOICE_SPREAD, `${spare}`);
  // The earlier wallet had forwarded this, and not received it.
  await reaches(wallet, 0, 1);
});

Deno.test("however often a wallet is restored, it has a window of invoices within the scan's reach", async () => {
  await using wallet = await startWallet();
  await writing(wallet.owner, async (tx) => {
    const starts = [];
    for (let restores = 0; restores < 5; restores++) {
      await markImported(tx);
      assert.equal(await nextInvoiceIndex(tx), null);
      await noteScanned(tx, invoiceIndex(INVOICE_GAP - 1));
      assert.equal(await nextInvoiceIndex(tx), null);
      await noteScanned(tx, invoiceIndex(INVOICE_GAP));
      starts.push(await nextInvoiceIndex(tx) - invoiceIndex(0));
    }
    assert.ok(starts[0] >= INVOICE_WINDOW && starts[1] >= starts[0] + INVOICE_WINDOW, `${starts}`);
    assert.equal(Math.max(...starts), INVOICE_GAP - INVOICE_WINDOW);
  });
});

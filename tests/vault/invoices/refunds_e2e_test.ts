import assert from "node:assert/strict";
import { parseAddress } from "../../../lib/protocol/address.ts";
import { sendBlock } from "../../../lib/protocol/next_block.ts";
import { reading } from "../../../lib/vault/context.ts";
import { resumeAgents, reviewPause } from "../../../lib/vault/grant/pause.ts";
import { addAgent, dueRefunds } from "../../../lib/vault/owner_api.ts";
import { ask, bill } from "../../support/invoices.ts";
import { publishElsewhere, receiveElsewhere } from "../../support/other_wallet.ts";
import { runInTerminal, skipTerminal } from "../../support/terminal.ts";
import { addressAt, atto, caps, eventually, keyAt, startWallet } from "../../support/wallet.ts";

const [FIRST, SECOND] = [500, 501];

/** Each payer is an index of the test phrase that the wallet has not saved. */
async function payAs(wallet, agent, invoice, payments) {
  const { ledger } = wallet.node;
  const count = (await ask(agent, invoice.id)).payments.length;
  for (const [n, [payer, amount]] of payments.entries()) {
    await receiveElsewhere(ledger, payer, atto(amount));
    await publishElsewhere(
      ledger,
      payer,
      (at) => sendBlock(at, parseAddress(invoice.address), atto(amount), Date.now()),
    );
    await eventually(async () => (await ask(agent, invoice.id)).payments.length > count + n, 60_000);
  }
}

const pendingFor = async ({ node }, index) => (await node.ledger.receivables(keyAt(index))).map(({ amount }) => amount);

Deno.test("what was overpaid goes back to whoever overpaid it, once and within the limits", async () => {
  await using wallet = await startWallet({ funds: { 0: 100 }, grant: { policy: caps(2, 100) } });
  const [agent, other] = [await wallet.agent(), await wallet.agent()];
  const invoice = await bill(agent, "order", "5");
  await payAs(wallet, agent, invoice, [[FIRST, 3]]);
  await agent.fails("INVALID_INPUT", "invoice_refund", { id: "order" });
  await payAs(wallet, agent, invoice, [[SECOND, 3], [FIRST, 4]]);
  await agent.fails("SPENDING_LIMIT", "invoice_refund", { id: "order" });

  await wallet.allow({ policy: caps(10, 100) });
  const { hash } = (await ask(agent, "order")).payments[1];
  const decoy = { destination: addressAt(502), amount: "1", requestId: `invoice-refund/${invoice.index}/${hash}/1` };
  await agent.ok("send", decoy);
  await Promise.all([agent, other, agent].map((caller) => caller.ok("invoice_refund", { id: "order" })));
  const again = await agent.ok("invoice_refund", { id: "order" });
  assert.deepEqual([again.refunds, again.invoice.refunded.atto], [[], "5"]);
  assert.deepEqual([await pendingFor(wallet, FIRST), await pendingFor(wallet, SECOND)], [[atto(4)], [atto(1)]]);
  const { items } = await agent.ok("journal_list");
  assert.deepEqual(items.map(({ reason }) => reason), [...Array(2).fill("Refund of invoice order"), undefined]);

  const link = { destination: `${addressAt(FIRST)}?amount=${atto(4)}` };
  assert.equal((await agent.ok("send_preview", link)).sameAs, items.find(({ amount }) => amount.atto === "4").id);
  assert.equal((await agent.ok("send_preview", { destination: addressAt(FIRST), amount: "3" })).sameAs, undefined);
});

Deno.test("the owner refunds an agent's cancelled invoice, and the agent cannot refund it again", {
  ignore: skipTerminal,
}, async () => {
  await using wallet = await startWallet({ funds: { 0: 100 } });
  await addAgent(wallet.owner, "shop", { access: "spend" });
  const agent = await wallet.agent({ args: ["--agent", "shop"] });
  await payAs(wallet, agent, await bill(agent, "order", "5"), [[FIRST, 2]]);
  await agent.ok("invoice_cancel", { id: "order" });
  await using terminal = await runInTerminal(wallet.server("invoice", "refund", "shop::order"));
  assert.match(await terminal.sees(/Type yes/), /exchange's\s+address[^]*2 ATTO/);
  await terminal.answer(/Type yes/, "yes");
  assert.equal((await terminal.ended()).code, 0);
  const { refunds, invoice } = await agent.ok("invoice_refund", { id: "order" });
  assert.deepEqual([refunds, invoice.refunded.atto, await pendingFor(wallet, FIRST)], [[], "2", [atto(2)]]);
});

Deno.test("a refund that a restored or copied profile finds on the chain is not due again", async () => {
  await using wallet = await startWallet({ funds: { 0: 100 } });
  const agent = await wallet.agent();
  await payAs(wallet, agent, await bill(agent, "order", "5"), [[FIRST, 7], [SECOND, 3]]);
  const [, listedBefore] = (await dueRefunds(wallet.owner, "order")).orders;
  await publishElsewhere(wallet.node.ledger, 0, (at) => sendBlock(at, keyAt(FIRST), atto(2), Date.now()));
  await agent.fails("WALLET_PAUSED", "invoice_refund", { id: "order" });
  const { orders } = await dueRefunds(wallet.owner, "order");
  assert.deepEqual(orders.map(({ destination }) => destination), [addressAt(SECOND)]);
  await resumeAgents(wallet.owner, await reading(wallet.owner, reviewPause));
  assert.equal((await agent.fails("REQUEST_FAILED", "send", listedBefore)).details.failure, "paid-elsewhere");
});

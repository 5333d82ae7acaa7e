import assert from "node:assert/strict";
import { createAgentApi } from "../../../lib/vault/agent_api.ts";
import { currentProfile, reading, writing } from "../../../lib/vault/context.ts";
import { askOwner } from "../../../lib/vault/grant/approvals.ts";
import { saveBinding } from "../../../lib/vault/journal/requests.ts";
import { addAgent, decidePayment, findDecision, freeze, unfreeze } from "../../../lib/vault/owner_api.ts";
import { approvedWork } from "../../../lib/vault/signing/pay_approved.ts";
import { pay } from "../../support/invoices.ts";
import { converse, inAtto, paidTo, payment, withoutPassphraseFile, YES } from "../../support/owner.ts";
import { startService, tokenFor } from "../../support/service.ts";
import { runPiped, skipTerminal } from "../../support/terminal.ts";
import { isPublish } from "../../support/test_node.ts";
import { addressAt, atto, caps, eventually, PASSPHRASE, startWallet } from "../../support/wallet.ts";

const inTerminal = (name, fn) => Deno.test({ name, ignore: skipTerminal, fn });
const startAsking = (funds = { 0: 50 }) => startWallet({ funds, grant: { policy: caps(10, 20), askAbove: inAtto(1) } });
const isPaid = (wallet, { destination }) => eventually(async () => (await paidTo(wallet, destination)).length > 0);
const payable = async (wallet) => (await reading(wallet.owner, approvedWork)).payable;

/** Asks through a server that then ends, so that nothing is left running. */
async function askAndLeave(wallet, ...orders) {
  await using agent = await wallet.agent();
  for (const order of orders) await agent.fails("APPROVAL_REQUIRED", "send", order);
}

inTerminal("the approving command pays, on every term that was stored, and the repeat gets that result", async () => {
  await using wallet = await startAsking({ 0: 50, 1: 9 });
  await wallet.allow({ budgets: { books: "10" } });
  const { destination, ...rest } = payment("a", 8, { index: 1, budget: "books", reason: "Why", metadata: { n: 1 } });
  const order = { ...rest, destinationLabel: "Shop" };
  {
    await using agent = await wallet.agent();
    await agent.ok("labels_set", { address: destination, label: "Shop" });
    await agent.fails("APPROVAL_REQUIRED", "send", order);
    await agent.fails("REQUEST_CONFLICT", "send", { ...order, index: 0 });
    await agent.ok("labels_remove", { address: destination });
    await agent.ok("labels_set", { address: payment("").destination, label: "Shop" });
  }
  const locked = withoutPassphraseFile(wallet.server("approve", "a"));
  const screen = await converse(locked, [YES, [/Passphrase of the key file/, PASSPHRASE]]);
  assert.deepEqual(await paidTo(wallet, destination), [atto(8)]);

  const agent = await wallet.agent();
  const { hash, index, budget, reason, metadata, replayed, destinationBinding } = await agent.ok("send", order);
  assert.match(screen, new RegExp(`Approved and paid. Hash:\\s+${hash}`));
  assert.deepEqual([index, budget, reason, metadata, replayed], [1, "books", "Why", { n: 1 }, true]);
  assert.equal(destinationBinding.label, "Shop");
  const { budgets, rolling } = await agent.ok("limits_get");
  assert.deepEqual([budgets[0].remaining.atto, rolling[0].usedRaw], ["2", `${atto(8)}`]);
});

Deno.test("the service pays an approval as its agent's, and a call that waits gets the result", async (t) => {
  await using wallet = await startAsking();
  await using service = await startService(wallet);
  const agent = await service.agent(await tokenFor(wallet, "research", { policy: caps(5, 5) }));
  const [alone, awaited, capped] = [payment("alone", 2), payment("awaited", 2), payment("capped", 2)];
  for (const order of [alone, awaited, capped]) await agent.fails("APPROVAL_REQUIRED", "send", order);
  await decidePayment(wallet.owner, "research::alone", "approved");
  await isPaid(wallet, alone);
  assert.equal((await agent.ok("send", alone)).replayed, true);

  const isWaiting = Promise.withResolvers();
  const waiting = agent.ok("send", { ...awaited, waitMs: 40_000 }, { onprogress: isWaiting.resolve });
  await isWaiting.promise;
  await decidePayment(wallet.owner, "research::awaited", "approved");
  assert.equal((await waiting).replayed, undefined);

  await t.step("the agent's own cap holds the third up", async () => {
    assert.equal((await decidePayment(wallet.owner, "research::capped", "approved")).code, "SPENDING_LIMIT");
    const [{ requestId, heldUp }] = (await agent.ok("limits_get")).approvedUnpaid;
    assert.deepEqual([requestId, heldUp.code, await payable(wallet)], ["capped", "SPENDING_LIMIT", []]);
  });
});

Deno.test("servers that race for approvals pay each once", async () => {
  await using wallet = await startAsking();
  const agents = await Promise.all([wallet.agent(), wallet.agent(), wallet.agent()]);
  const orders = [1, 2, 3, 4].map((number) => payment(`order-${number}`, 2));
  for (const order of orders) await agents[0].fails("APPROVAL_REQUIRED", "send", order);
  for (const { requestId } of orders) await decidePayment(wallet.owner, requestId, "approved");
  for (const order of orders) await isPaid(wallet, order);
  for (const order of orders) {
    const results = await Promise.all(agents.map((agent) => agent.ok("send", order)));
    assert.equal(new Set(results.map(({ hash }) => hash)).size, 1);
    assert.deepEqual(await paidTo(wallet, order.destination), [atto(2)]);
  }
  assert.equal((await agents[0].ok("audit_list", { kind: "payment.signed" })).items.length, orders.length);
});

for (const [moment, isStopped] of [["signing", () => true], ["publishing", isPublish]]) {
  Deno.test(`a server that is killed before ${moment} leaves the approved payment to the next`, async () => {
    await using wallet = await startAsking();
    const order = payment("a", 2);
    await askAndLeave(wallet, order);
    await decidePayment(wallet.owner, "a", "approved");
    const [reached, killed] = [Promise.withResolvers(), Promise.withResolvers()];
    wallet.node.intercept = (request, pass) =>
      isStopped(request) ? (reached.resolve(), killed.promise.then(() => new Response(null, { status: 503 }))) : pass();
    {
      await using _killedAtTheEnd = await startService(wallet);
      await reached.promise;
    }
    killed.resolve();
    assert.deepEqual(await paidTo(wallet, order.destination), []);
    wallet.node.intercept = null;
    const agent = await wallet.agent();
    await isPaid(wallet, order);
    await agent.ok("send", order);
    assert.deepEqual(await paidTo(wallet, order.destination), [atto(2)]);
  });
}

inTerminal(
  "the review warns beforehand, and a payment that is held up is listed until it is paid or withdrawn",
  async () => {
    await using wallet = await startAsking({ 0: 5 });
    const orders = [payment("rejected", 8), payment("cancelled", 8), payment("later", 8)];
    await askAndLeave(wallet, ...orders);
    const agent = await wallet.agent();
    await agent.ok("send", { ...orders[0], requestId: "meanwhile", amount: "1" });
    const screen = await converse(wallet.server("approve", "rejected"), [YES]);
    const [review, outcome] = screen.split("Pay 8 ATTO?");
    assert.match(review, /Paid since +1 ATTO in 1 payment to this address.*\nHeld up +Only 4 ATTO can be paid/);
    assert.match(outcome, /Approved, but it cannot be paid yet/);
    for (const id of ["cancelled", "later"]) await decidePayment(wallet.owner, id, "approved");
    const { approvedUnpaid } = JSON.parse((await runPiped(wallet.server("--json", "approve"))).stdout).result;
    assert.deepEqual(approvedUnpaid.map(({ heldUp }) => heldUp.code), Array(3).fill("INSUFFICIENT_BALANCE"));

    await converse(wallet.server("reject", "rejected", "--reason", 'Too "dear" für uns'), [YES]);
    const { message, details } = await agent.fails("REQUEST_FAILED", "send", orders[0]);
    assert.deepEqual([details.reason, message.includes("für uns")], ['Too "dear" für uns', true]);
    await converse(wallet.server("journal", "cancel", "cancelled"), [YES]);
    await pay(wallet, { address: addressAt(0) }, 30);
    await agent.ok("receive_all");
    await isPaid(wallet, orders[2]);
    assert.deepEqual([await paidTo(wallet, orders[0].destination), await paidTo(wallet, orders[1].destination)], [[
      atto(1),
    ], []]);
  },
);

Deno.test("a freeze puts an approved payment back to the owner, and one approved while frozen waits for the unfreeze", async () => {
  await using wallet = await startAsking();
  const [before, during] = [payment("before", 2), payment("during", 2)];
  await askAndLeave(wallet, before, during);
  await decidePayment(wallet.owner, "before", "approved");
  await freeze(wallet.owner);
  assert.equal((await decidePayment(wallet.owner, "during", "approved")).code, "WALLET_FROZEN");
  const agent = await wallet.agent();
  await unfreeze(wallet.owner);
  await isPaid(wallet, during);
  await agent.fails("APPROVAL_REQUIRED", "send", before);
  assert.deepEqual(await paidTo(wallet, before.destination), []);
});

Deno.test("an agent withdraws its own question, and no other agent's", async () => {
  await using wallet = await startAsking();
  await addAgent(wallet.owner, "other", { access: "spend" });
  const [agent, other] = await Promise.all([wallet.agent(), wallet.agent({ args: ["--agent", "other"] })]);
  const [order, paid] = [payment("a", 2), payment("b", 2)];
  for (const each of [order, paid]) await agent.fails("APPROVAL_REQUIRED", "send", each);
  await other.fails("PROPOSAL_NOT_FOUND", "send_cancel", { requestId: "a" });
  for (const _time of [1, 2]) await agent.ok("send_cancel", { requestId: "a" });
  assert.equal((await agent.fails("REQUEST_FAILED", "send", order)).details.failure, "withdrawn");
  await assert.rejects(decidePayment(wallet.owner, "a", "approved"), /agent has withdrawn/);
  await decidePayment(wallet.owner, "b", "approved");
  await isPaid(wallet, paid);
  await agent.fails("PROPOSAL_APPROVED", "send_cancel", { requestId: "b" });
});

Deno.test("a sandbox can make no payment that is undecided, or whose approval only allows a repeat", async () => {
  await using wallet = await startAsking();
  await writing(wallet.owner, async (tx) => {
    for (const [requestId, repeatOnly] of [["waits"], ["repeats", true]]) {
      await saveBinding(tx, requestId, { network: "LOCAL", address: payment("").destination }, "default");
      await askOwner(tx, { requestId, agent: "default", amountRaw: atto(2), repeatOnly });
    }
  });
  assert.equal((await findDecision(wallet.owner, "repeats")).paysItself, false);
  await decidePayment(wallet.owner, "repeats", "approved");
  const { settings } = await currentProfile(wallet.vault);
  const api = createAgentApi({ vault: wallet.vault, principal: { actor: "agent", client: "" } }, settings);
  for (const number of [1, 2, 3]) {
    const step = await api.advance("payApproved", { number }, { read: [], offered: [], gaveUp: [] });
    assert.deepEqual(step, { next: "done", result: null });
  }
  assert.deepEqual(await payable(wallet), []);
});

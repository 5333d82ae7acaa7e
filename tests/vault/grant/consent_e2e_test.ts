// What the owner agrees to is what happens, and an agent has no power that the limits do not touch.

import assert from "node:assert/strict";
import { systemClock } from "../../../lib/core/clock.ts";
import { MAX_INDEX } from "../../../lib/protocol/keys.ts";
import { deriveAddress } from "../../../lib/vault/accounts/addresses.ts";
import { AGENT_CHANGES_PER_DAY } from "../../../lib/vault/audit/receipts.ts";
import { applyChange, decidePayment, reviewChange } from "../../../lib/vault/owner_api.ts";
import { agentOnClock } from "../../support/in_process.ts";
import { converse, inAtto, payment, YES } from "../../support/owner.ts";
import { caps, keyAt, startWallet, stranger } from "../../support/wallet.ts";

const budgetLeft = async (agent) => (await agent.ok("limits_get")).budgets[0].remaining.atto;

Deno.test("a late yes does not refill a budget that was spent while the owner read", async () => {
  await using wallet = await startWallet({
    funds: { 0: 100 },
    grant: { budgets: { ops: "20" }, policy: caps(20, 100) },
  });
  const agent = await wallet.agent();
  const spend = (id, amount) => agent.ok("send", payment(id, amount, { budget: "ops" }));
  const { proposal } = await agent.ok("limits_propose", { budgets: { ops: "20" } });
  const whileReading = (action) => (terminal) => terminal.sees(YES[0]).then(action);
  await converse(wallet.server("approve", proposal.id), [whileReading(() => spend("a", 20)), YES]);
  assert.equal(await budgetLeft(agent), "0");

  for (const [to, spent, left] of [["10", 4, "6"], ["10", 15, "0"], ["30", 15, "15"]]) {
    await wallet.allow({ budgets: { ops: "20" } });
    const shown = await reviewChange(wallet.owner, { budgets: { ops: to } });
    await spend(`${to}-${spent}`, spent);
    await applyChange(wallet.owner, shown);
    assert.equal(await budgetLeft(agent), left);
  }
});

Deno.test("an approved payment is recorded with the reason that the owner read", async () => {
  await using wallet = await startWallet({ funds: { 0: 10 }, grant: { askAbove: inAtto(0) } });
  await using agent = await agentOnClock(wallet, systemClock);
  const order = payment("a", 1, { reason: "Office coffee", metadata: { item: "beans" } });
  assert.equal((await agent.outcome("send", order)).error.code, "APPROVAL_REQUIRED");
  await decidePayment(wallet.owner, "a", "approved");
  assert.equal((await agent.outcome("send", { ...order, metadata: { item: "chips" } })).error.code, "REQUEST_CONFLICT");
  await agent.ok("send", { ...order, reason: "Casino chips", metadata: undefined });
  const { reason, metadata } = (await agent.ok("journal_get", { requestId: "a" })).record;
  assert.deepEqual([reason, metadata], ["Office coffee", { item: "beans" }]);
});

Deno.test("a representative change keeps to the pool, the pace and asking", async () => {
  const grant = {
    pool: { indexes: [0], consolidate: false },
    paymentsPerMinute: 1,
    askAbove: inAtto(5),
    messageSigningIndexes: [1],
  };
  await using wallet = await startWallet({ funds: { 0: 10, 1: 1 }, grant });
  await using agent = await agentOnClock(wallet, systemClock);
  const change = async (index) =>
    (await agent.outcome("representative_change", { index, representative: stranger() })).error;
  assert.equal((await change(1)).code, "POOL_APPROVAL_REQUIRED");
  const { code, details } = await change(0);
  assert.equal(code, "APPROVAL_REQUIRED");
  await converse({ command: "sh", args: ["-c", details.command], env: wallet.env }, [YES]);
  await wallet.allow({ askAbove: null, paymentsPerMinute: 2 });
  assert.equal(await change(0), undefined);
  assert.equal((await change(0)).code, "RATE_LIMITED");
  assert.equal((await agent.outcome("send", payment("a"))).error.code, "RATE_LIMITED");
  assert.equal((await wallet.node.ledger.account(keyAt(0))).height, 3n);
});

Deno.test("an agent saves only addresses that the phrase alone finds, and the owner's far ones break nothing", async () => {
  await using wallet = await startWallet({ funds: { 0: 1, 60: 1 } });
  await using agent = await agentOnClock(wallet, systemClock);
  await agent.ok("pool_get");
  for (const tool of ["address_derive", "address_activate"]) {
    for (const index of [161, 1234567890, MAX_INDEX]) {
      const { code, details } = (await agent.outcome(tool, { index })).error;
      assert.deepEqual([code, details.highestIndex], ["INDEX_LIMIT", 160]);
    }
  }
  await deriveAddress(wallet.owner, MAX_INDEX);
  assert.equal((await deriveAddress(wallet.owner, "next")).index, 61);
  await agent.ok("address_derive", { index: 160 });
  assert.equal((await agent.ok("address_add")).index, 1);
  assert.equal((await deriveAddress(wallet.owner, "next")).index, 161);
});

Deno.test("our own invoice cannot be paid from the wallet", async () => {
  await using wallet = await startWallet({ funds: { 0: 10 }, grant: { policy: caps(5, 5) } });
  await using agent = await agentOnClock(wallet, systemClock);
  const { invoice } = await agent.ok("invoice_create", { id: "a", amount: "2" });
  for (const tool of ["send_preview", "send"]) {
    assert.equal((await agent.outcome(tool, { destination: invoice.uri, requestId: "a" })).error.code, "SELF_SEND");
  }
  assert.equal((await agent.ok("limits_get")).rolling[0].usedRaw, "0");
});

Deno.test("a used-up quota of label changes stops nothing else", async () => {
  await using wallet = await startWallet({ funds: { 0: 10 }, grant: { askAbove: inAtto(0) } });
  await using agent = await agentOnClock(wallet, systemClock);
  await agent.ok("labels_set", { address: stranger(), label: "a" });
  await wallet.vault.database.write((sql) => sql.run("UPDATE quotas SET used = ?", AGENT_CHANGES_PER_DAY));
  assert.equal((await agent.outcome("labels_set", { address: stranger(), label: "b" })).error.code, "RATE_LIMITED");
  await agent.ok("invoice_create", { id: "a" });
  assert.equal((await agent.outcome("send", payment("a"))).error.code, "APPROVAL_REQUIRED");
  await agent.ok("limits_propose", { tighten: true, access: "read-only" });
});

import assert from "node:assert/strict";
import { systemClock } from "../../../lib/core/clock.ts";
import { BACKGROUND } from "../../../lib/core/principal.ts";
import * as owners from "../../../lib/vault/owner_api.ts";
import { agentOnClock } from "../../support/in_process.ts";
import { addressAt, caps, startWallet } from "../../support/wallet.ts";

const [SHOP, OTHER] = [addressAt(50), addressAt(51)];
const pay = (requestId, amount, more) => ({ destination: SHOP, amount: `${amount}`, requestId, ...more });
const attos = (amount) => ({ amount: `${amount}`, unit: "ATTO" });

/** A wallet with 100 ATTO, and the default agent beside two named ones that may spend. */
async function startTeam({ grant, research = {}, payroll = {} } = {}) {
  const stack = new AsyncDisposableStack();
  const wallet = stack.use(await startWallet({ funds: { 0: 100 }, grant }));
  await owners.addAgent(wallet.owner, " Research ", { access: "spend", ...research });
  await owners.addAgent(wallet.owner, "payroll", { access: "spend", ...payroll });
  const as = async (identity) => stack.use(await agentOnClock(wallet, systemClock, identity));
  return {
    wallet,
    as,
    first: await as({}),
    research: await as({ agent: "research" }),
    payroll: await as({ agent: "payroll" }),
    [Symbol.asyncDispose]: () => stack.disposeAsync(),
  };
}

Deno.test("the same ID is another payment, invoice or name for each agent, and none reads another's", async () => {
  await using team = await startTeam({ grant: { askAbove: attos(5) } });
  const agents = [team.first, team.research, team.payroll];
  const hashes = new Set();
  for (const [n, agent] of agents.entries()) {
    const secret = `secret-${n}`;
    await agent.ok("labels_set", { address: n === 1 ? OTHER : SHOP, label: "Shop" });
    await agent.ok("labels_set", { address: addressAt(60), label: secret });
    const order = { destinationLabel: "Shop", amount: "1", requestId: "payment-1", reason: secret };
    const paid = await agent.ok("send", order);
    assert.deepEqual([paid.requestId, paid.destination, paid.replayed], [
      "payment-1",
      n === 1 ? OTHER : SHOP,
      undefined,
    ]);
    assert.equal((await agent.ok("send", order)).hash, paid.hash);
    hashes.add(paid.hash);
    await agent.fails("APPROVAL_REQUIRED", "send", pay("large", 6, { reason: secret }));
    await agent.ok("limits_propose", { budgets: { [secret]: "1" } });
    assert.equal((await agent.ok("invoice_create", { id: "order-1", memo: secret })).invoice.id, "order-1");
    await agent.ok("invoice_create", { id: secret });
  }
  assert.equal(hashes.size, 3);
  for (const [n, agent] of agents.entries()) {
    for (const tool of ["journal_list", "limits_get", "labels_list", "invoice_list", "audit_list"]) {
      const text = JSON.stringify(await agent.ok(tool));
      assert.deepEqual([...new Set(text.match(/secret-\d/g))], [`secret-${n}`], tool);
      if (tool !== "audit_list") assert.doesNotMatch(text, /::/);
    }
  }
  await team.first.fails("INVALID_INPUT", "journal_get", { requestId: "research::payment-1" });
  await team.first.fails("INVALID_INPUT", "send", pay("payroll::payment-1", 1));
  await team.first.fails("INVALID_INPUT", "invoice_get", { id: "research::order-1" });
  await team.payroll.fails("JOURNAL_NOT_FOUND", "journal_get", { requestId: "research::payment-1" });

  const { payments, proposals } = await owners.listDecisions(team.wallet.owner);
  assert.deepEqual(payments.map(({ requestId }) => requestId), ["large", "research::large", "payroll::large"]);
  assert.deepEqual(proposals.map(({ proposal }) => proposal.agent), ["default", "research", "payroll"]);
  await owners.decidePayment(team.wallet.owner, "research::large", "approved");
  await team.payroll.fails("APPROVAL_REQUIRED", "send", pay("large", 6));
  await team.research.ok("send", pay("large", 6));
  assert.equal((await owners.verifyAudit(team.wallet.vault)).valid, true);
});

Deno.test("a payment must pass its agent's limits and the wallet's", async () => {
  await using team = await startTeam({
    grant: { policy: caps(8, 12) },
    research: { policy: caps(50, 5), recipientAllowlist: [SHOP], budgets: { ads: "2" } },
    payroll: { policy: caps(50, 50), paymentsPerMinute: 1 },
  });
  const { first, research, payroll } = team;
  await research.fails("RECIPIENT_NOT_APPROVED", "send", pay("a", 1, { destination: OTHER }));
  await research.fails("SPENDING_LIMIT", "send", pay("b", 3, { budget: "ads" }));
  await first.fails("SPENDING_LIMIT", "send", pay("b", 1, { budget: "ads" }));
  await first.fails("INVALID_INPUT", "send", pay("c", 1, { budget: "research::ads" }));
  assert.equal((await research.ok("send", pay("c", 2, { budget: "ads" }))).budget, "ads");
  await research.ok("send", pay("d", 3));
  assert.equal((await research.fails("SPENDING_LIMIT", "send", pay("e", 1))).details.agent, "research");
  await payroll.fails("SPENDING_LIMIT", "send", pay("a", 9));
  await payroll.ok("send", pay("b", 6));
  await payroll.fails("RATE_LIMITED", "send", pay("c", 1));
  assert.equal((await first.fails("SPENDING_LIMIT", "send", pay("d", 2))).details.agent, undefined);
  await first.ok("send", pay("e", 1));
  await team.wallet.allow({ access: "receive" });
  await payroll.fails("MCP_READ_ONLY", "send", pay("f", 1));
});

Deno.test("an agent tightens and proposes only for itself, and only the default one changes settings", async () => {
  await using team = await startTeam({ grant: { budgets: { payroll: "10", research: "10" } } });
  const { wallet, first, research, payroll } = team;
  await research.fails("LOCAL_APPROVAL_REQUIRED", "wallet_configure", { autoReceive: true });
  await research.fails("LOCAL_APPROVAL_REQUIRED", "address_deactivate", { index: 0 });
  await first.ok("wallet_configure", { minReceiveRaw: "2" });

  const held = await team.as({ budget: "research" });
  await held.fails("INVALID_POLICY", "limits_propose", { tighten: true, budgets: { payroll: "0" } });
  assert.deepEqual((await held.ok("limits_get")).budgets.map(({ name }) => name), ["research"]);
  await first.ok("send", pay("wage", 1, { budget: "payroll" }));
  assert.deepEqual((await held.ok("journal_list")).items, []);
  assert.deepEqual((await held.ok("audit_list", { kind: "payment" })).items, []);

  const { proposal } = await payroll.ok("limits_propose", { budgets: { wages: "3" } });
  for (const agent of [research, first]) {
    await agent.ok("limits_propose", { tighten: true, access: "read-only" });
    await agent.fails("MCP_READ_ONLY", "send", pay("a", 1));
    await agent.fails("LOCAL_APPROVAL_REQUIRED", "limits_propose", { tighten: true, access: "spend" });
  }
  await owners.decideProposal(wallet.owner, proposal.id, "approved");
  await payroll.ok("send", pay("a", 3, { budget: "wages" }));
  await research.ok("wallet_freeze");
  await payroll.fails("WALLET_FROZEN", "send", pay("b", 1));
});

Deno.test("a request ID from before agents binds each of them, without showing its reason", async () => {
  await using team = await startTeam();
  const { hash } = await team.first.ok("send", pay("old", 1, { reason: "private" }));
  await team.wallet.vault.database.write((sql) => sql.run("UPDATE requests SET agent = NULL"));
  const repeat = await team.research.ok("send", pay("old", 1));
  assert.deepEqual([repeat.hash, repeat.replayed, repeat.reason], [hash, true, undefined]);
  await team.research.fails("REQUEST_CONFLICT", "send", pay("old", 2));
});

Deno.test("a removed agent's token and calls are dead, and its IDs stay binding if it comes back", async () => {
  await using team = await startTeam();
  const { wallet: { owner, vault }, research } = team;
  const [old, token] = [await owners.issueToken(owner, "research"), await owners.issueToken(owner, "research")];
  assert.deepEqual([await owners.agentOfToken(vault, old), await owners.agentOfToken(vault, token)], [
    null,
    "research",
  ]);
  assert.ok(!JSON.stringify(await owners.currentProfile(vault)).includes(token));
  const { hash } = await research.ok("send", pay("a", 1));
  await owners.removeAgent(owner, "research");
  assert.equal(await owners.agentOfToken(vault, token), null);
  for (const tool of ["journal_list", "wallet_status", "wallet_freeze"]) await research.fails("AGENT_NOT_FOUND", tool);
  await owners.addAgent(owner, "research", {});
  assert.equal(await owners.agentOfToken(vault, token), null);
  await research.fails("MCP_READ_ONLY", "send", pay("b", 1));
  await owners.applyChange(owner, await owners.reviewChange(owner, { access: "spend" }, "research"));
  assert.equal((await research.ok("send", pay("a", 1))).hash, hash);

  await team.first.ok("send", pay("later::1", 1));
  for (const name of ["later", "default", "payroll"]) {
    await assert.rejects(owners.addAgent(owner, name, {}), { code: "AGENT_EXISTS" });
  }
  await assert.rejects(owners.addAgent(owner, BACKGROUND, {}), { code: "INVALID_INPUT" });
  await (await team.as({ agent: BACKGROUND })).fails("MCP_READ_ONLY", "send", pay("c", 1));
});

Deno.test("an agent cannot reach the wallet's budget by removing its own of that name", async () => {
  await using team = await startTeam({ grant: { budgets: { ops: "50" } }, research: { budgets: { ops: "1" } } });
  const held = await team.as({ agent: "research", budget: "ops" });
  await held.outcome("limits_propose", { tighten: true, budgets: { ops: null } });
  await held.fails("SPENDING_LIMIT", "send", pay("a", 5));
  await held.ok("limits_propose", { tighten: true, budgets: { ops: "0" } });
});

Deno.test("a server that is held to one budget neither sees nor withdraws another budget's question", async () => {
  await using team = await startTeam({ grant: { askAbove: attos(1), budgets: { wages: "10", ads: "10" } } });
  const [wages, ads] = [await team.as({ budget: "wages" }), await team.as({ budget: "ads" })];
  await wages.fails("APPROVAL_REQUIRED", "send", pay("wage", 5, { reason: "private" }));
  await ads.fails("PROPOSAL_NOT_FOUND", "send_cancel", { requestId: "wage" });
  assert.doesNotMatch(JSON.stringify(await ads.ok("limits_get")), /private/);
  await owners.decidePayment(team.wallet.owner, "wage", "approved");
  assert.doesNotMatch(JSON.stringify(await ads.ok("limits_get")), /private/);
  await wages.ok("send_cancel", { requestId: "wage" });
});

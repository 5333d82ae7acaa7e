import assert from "node:assert/strict";
import { join } from "node:path";
import { APPROVAL_LIFE_MS, MAX_WAITING, WAITING_LIFE_MS } from "../../../lib/vault/grant/approvals.ts";
import { PROPOSAL_LIFE_MS } from "../../../lib/vault/grant/proposals.ts";
import { writing } from "../../../lib/vault/context.ts";
import { decideProposal } from "../../../lib/vault/profile/change_grant.ts";
import { decidePayment, findDecision, listDecisions } from "../../../lib/vault/profile/decisions.ts";
import { systemClock } from "../../../lib/core/clock.ts";
import { quoteForShell } from "../../../lib/core/owner_command.ts";
import { ERAS } from "../../mcp/clients.ts";
import { agentOnClock } from "../../support/in_process.ts";
import { converse, inAtto, paidTo, payment, YES } from "../../support/owner.ts";
import { runPiped, skipTerminal } from "../../support/terminal.ts";
import { atto, caps, eventually, program, startWallet } from "../../support/wallet.ts";

const test = (name, fn) => Deno.test({ name, ignore: skipTerminal, fn });
const startAsking = (more) =>
  startWallet({ funds: { 0: 50 }, grant: { policy: caps(10, 20), askAbove: inAtto(1), ...more } });
const waitingIds = async (agent) => (await agent.ok("limits_get")).awaitingApproval.map(({ requestId }) => requestId);
const shiftedBy = ({ owner, vault }, offsetMs) => ({
  ...owner,
  vault: { ...vault, clock: { ...vault.clock, now: () => Date.now() + offsetMs } },
});

/** The line as the owner would paste it into a shell that has `atto-mcp` on its PATH. */
function pasted({ home, env }, line) {
  const { command, args } = program();
  const launcher = `#!/bin/sh\nexec ${[command, ...args].map((word) => quoteForShell(word)).join(" ")} "$@"\n`;
  Deno.writeTextFileSync(join(home, "atto-mcp"), launcher, { mode: 0o700 });
  return { command: "sh", args: ["-c", line], env: { ...env, PATH: `${home}:${env.PATH}` } };
}

test("a large payment waits for the owner, whose approval covers it once and lifts no cap", async () => {
  await using wallet = await startAsking();
  const agent = await wallet.agent();
  const large = payment("large", 5, { reason: "rent\x1b[2J\nAmount  0.01 ATTO" });
  await agent.ok("labels_set", { address: large.destination, label: "Landlord" });
  const { details } = await agent.fails("APPROVAL_REQUIRED", "send", large);
  await agent.fails("REQUEST_CONFLICT", "send", { ...large, amount: "6" });
  await agent.fails("SPENDING_LIMIT", "send", payment("huge", 11));
  assert.deepEqual([await waitingIds(agent), await paidTo(wallet, large.destination)], [["large"], []]);
  assert.ok((await runPiped(wallet.server("approve"))).stdout.includes(details.command));

  let waiting;
  const wait = (terminal) =>
    terminal.sees(YES[0]).then(() => void (waiting = agent.ok("send", { ...large, waitMs: 40_000 })));
  const screen = await converse(pasted(wallet, details.command), [wait, YES]);
  assert.match(screen, new RegExp(`Amount +5 ATTO\nTo +${large.destination}\nName +named by an agent: ⟦Landlord⟧`));
  assert.match(screen, /Paid before +no, never\nAgent's reason +⟦rent\\u\{1b\}\[2J\n +│ Amount/);
  assert.equal((await waiting).hash, (await agent.ok("send", large)).hash);

  const [again, capped] = [{ ...large, requestId: "again" }, payment("capped", 5)];
  await agent.fails("APPROVAL_REQUIRED", "send", again);
  assert.match(await converse(wallet.server("reject", "again"), [YES]), /Paid before +5 ATTO in 1 payment, on /);
  await agent.fails("REQUEST_FAILED", "send", again);
  await agent.fails("APPROVAL_REQUIRED", "send", { ...capped, waitMs: 200 });
  await wallet.allow({ policy: caps(10, 9) });
  await decidePayment(wallet.owner, "capped", "approved");
  await agent.fails("SPENDING_LIMIT", "send", capped);
  assert.deepEqual(await paidTo(wallet, large.destination), [atto(5)]);
});

test("the command approves exactly its payment, whatever ID the agent chose", async () => {
  await using wallet = await startAsking();
  const agent = await wallet.agent();
  const { proposal } = await agent.ok("limits_propose", { policy: caps(99, 99) });
  await agent.fails("APPROVAL_REQUIRED", "send", payment("a", 2));
  for (const id of [`a'; echo $(echo INJ)ECTED "`, "--help", "--data-dir=elsewhere", "a\necho b"]) {
    const { details } = await agent.fails("APPROVAL_REQUIRED", "send", payment(id, 2));
    assert.doesNotMatch(await converse(pasted(wallet, details.command), [YES]), /INJECTED/);
    assert.deepEqual(await waitingIds(agent), ["a"]);
  }
  const { details: erasing } = await agent.fails("APPROVAL_REQUIRED", "send", payment("b\x15", 2));
  assert.doesNotMatch(erasing.command, /\p{Cc}/u);
  assert.equal((await findDecision(wallet.owner, "b\\u{15}")).payment.requestId, "b\x15");
  await agent.fails("APPROVAL_REQUIRED", "send", payment("b\\u{15}", 2));
  await assert.rejects(findDecision(wallet.owner, "b\\u{15}"), { code: "AMBIGUOUS_ID" });
  for (const id of ["b\x15", "b\\u{15}"]) await decidePayment(wallet.owner, id, "rejected");
  const { details } = await agent.fails("APPROVAL_REQUIRED", "send", payment(proposal.id, 2));
  await converse(pasted(wallet, details.command), [], { fails: "AMBIGUOUS_ID" });
  await converse(wallet.server("approve", "--payment", proposal.id), [YES]);
  assert.deepEqual([await waitingIds(agent), (await agent.ok("limits_get")).policy], [["a"], caps(10, 20)]);
});

for (const era of ERAS) {
  Deno.test(`a ${era} client confirms only if the owner allows it, and never by itself`, async () => {
    await using wallet = await startAsking();
    const forms = [];
    let answer = { action: "accept", content: { confirmation: "2" } };
    const agent = await wallet.agent({ era, onForm: (form) => forms.push(form) && answer });
    const [order, other] = [payment("a", 2), payment("b", 2)];
    await agent.fails("APPROVAL_REQUIRED", "send", order);
    assert.equal(forms.length, 0);

    await wallet.allow({ confirmInClient: true });
    await agent.ok("send", order);
    assert.ok(forms[0].message.includes(order.destination));
    for (answer of [{ action: "accept", content: {} }, { action: "decline" }, { action: "cancel" }]) {
      await agent.fails("APPROVAL_REQUIRED", "send", other);
    }
    assert.deepEqual([forms.length, await waitingIds(agent), await paidTo(wallet, other.destination)], [4, ["b"], []]);
    await decidePayment(wallet.owner, "b", "approved");
    await agent.ok("send", other);
  });
}

Deno.test("approvals, requests and proposals lapse, and the waiting list is bounded", async () => {
  await using wallet = await startAsking();
  // A server would pay the approval before it could lapse.
  await using agent = await agentOnClock(wallet, systemClock);
  const order = payment("a", 2);
  await agent.fails("APPROVAL_REQUIRED", "send", order);
  const { payment: shown } = await findDecision(wallet.owner, "a");
  await assert.rejects(decidePayment(shiftedBy(wallet, WAITING_LIFE_MS + 5000), "a", "approved"), {
    code: "PROPOSAL_EXPIRED",
  });
  await decidePayment(wallet.owner, "a", "approved");
  await writing(
    wallet.owner,
    ({ sql }) => sql.run("UPDATE approvals SET expires_at = expires_at - ?", APPROVAL_LIFE_MS + 5000),
  );
  await eventually(() => Date.now() > shown.askedAt);
  await agent.fails("APPROVAL_REQUIRED", "send", order);
  await assert.rejects(decidePayment(wallet.owner, "a", "approved", shown), { code: "PROPOSAL_STALE" });

  const { id } = (await agent.ok("limits_propose", { access: "receive" })).proposal;
  await assert.rejects(decideProposal(shiftedBy(wallet, PROPOSAL_LIFE_MS + 5000), id, "approved"), {
    code: "PROPOSAL_EXPIRED",
  });

  for (let count = 1; count < MAX_WAITING; count++) {
    await agent.fails("APPROVAL_REQUIRED", "send", payment(`${count}`, 2));
  }
  await agent.fails("RATE_LIMITED", "send", payment("one too many", 2));
  assert.equal((await listDecisions(wallet.owner)).payments.length, MAX_WAITING);
  await agent.ok("send", payment("small", 1));
});

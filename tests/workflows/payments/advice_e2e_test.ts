// A wallet that never pays twice can still lead its caller to, by what it says.

import assert from "node:assert/strict";
import { applyChange, reviewChange } from "../../../lib/vault/profile/change_grant.ts";
import { decidePayment } from "../../../lib/vault/profile/decisions.ts";
import { sendElsewhere } from "../../support/other_wallet.ts";
import { inAtto, paidTo, payment } from "../../support/owner.ts";
import { startPiped } from "../../support/terminal.ts";
import { atto, caps, eventually, startWallet, stranger } from "../../support/wallet.ts";
import { isPublish } from "../../support/test_node.ts";

Deno.test("whatever stops a retry, its error says that the first attempt has paid or may pay", async () => {
  await using wallet = await startWallet({ funds: { 0: 10 } });
  const agent = await wallet.agent();
  const [made, begun] = [payment("made"), payment("begun", 2)];
  await agent.ok("send", made);
  wallet.node.intercept = (request, pass) => isPublish(request) ? new Response(null, { status: 503 }) : pass();
  await agent.fails("PUBLICATION_UNCERTAIN", "send", begun);

  const conflict = await agent.fails("REQUEST_CONFLICT", "send", { ...begun, metadata: { attempt: 2 } });
  assert.match(conflict.message, /may still confirm/);
  await wallet.allow({ policy: caps(1, 1) });
  assert.equal((await agent.fails("SPENDING_LIMIT", "send", begun)).details.standing, "unfinished");
  assert.match((await agent.ok("send_preview", begun)).reason.message, /may still confirm/);
  await wallet.allow({ access: "read-only" });
  assert.equal((await agent.fails("MCP_READ_ONLY", "send", made)).details.standing, "published");
  assert.equal((await agent.fails("MCP_READ_ONLY", "send", payment("new"))).details, undefined);
});

Deno.test("a payment that another copy of the wallet has just made is not said to be unpaid", async () => {
  await using wallet = await startWallet({ funds: { 0: 10 } });
  const agent = await wallet.agent();
  await agent.ok("send", payment("warm"));
  const twin = { ...payment("twin", 2), destination: stranger() };
  await sendElsewhere(wallet.node.ledger, 0, twin.destination, atto(2));
  const { message, details } = await agent.fails("REQUEST_FAILED", "send", twin);
  assert.equal(details.failure, "paid-elsewhere");
  assert.doesNotMatch(message, /new requestId/);
});

Deno.test("Ctrl+C while the node is deciding says how to resume", { ignore: Deno.build.os === "windows" }, async () => {
  await using wallet = await startWallet({ funds: { 0: 10 } });
  wallet.node.ledger.behaviour.confirmationMs = 30_000;
  await using command = startPiped(wallet.server("send", stranger(), "1", "--json"));
  await eventually(() => wallet.node.requests.includes("POST /transactions"));
  command.interrupt();
  assert.match((await command.ended()).lines()[0].error.message, /may still go through[^]*--request-id=/);
});

Deno.test("a payment that is rejected part-way through its plan is never paid, and one that is paid stops waiting", async () => {
  await using wallet = await startWallet({
    funds: { 0: 3, 1: 5 },
    grant: { pool: { indexes: [0, 1], consolidate: true } },
  });
  const agent = await wallet.agent();
  const gathered = { ...payment("gathered", 7), destination: stranger() };
  wallet.node.intercept = async (request, pass) => {
    if (isPublish(request)) await wallet.allow({ askAbove: inAtto(0) });
    return pass();
  };
  await agent.fails("APPROVAL_REQUIRED", "send", gathered);
  wallet.node.intercept = null;
  const other = payment("other");
  await agent.fails("APPROVAL_REQUIRED", "send", other);
  await decidePayment(wallet.owner, "gathered", "rejected");
  await wallet.allow({ askAbove: null });

  await agent.ok("send", other);
  assert.equal((await agent.fails("REQUEST_FAILED", "send", gathered)).details.failure, "rejected");
  assert.deepEqual(await paidTo(wallet, gathered.destination), []);
  assert.deepEqual((await agent.ok("limits_get")).awaitingApproval, []);
  await agent.ok("wallet_configure", { autoReceive: true });
  await eventually(async () => (await agent.ok("pool_get")).total.atto === "7");
});

Deno.test("an agent that keeps tightening cannot hold off a revocation, or be undone by a stale review", async () => {
  await using wallet = await startWallet({ grant: { policy: caps(10, 10) } });
  const agent = await wallet.agent();
  const revoking = await reviewChange(wallet.owner, { access: "read-only" });
  const lowering = await reviewChange(wallet.owner, { policy: caps(5, 5) });
  await agent.ok("limits_propose", { policy: caps(1, 1), tighten: true });
  await applyChange(wallet.owner, revoking);
  await assert.rejects(applyChange(wallet.owner, lowering), { code: "PROPOSAL_STALE" });
  const { mcpAccess, policy } = await agent.ok("limits_get");
  assert.deepEqual([mcpAccess, policy], ["read-only", caps(1, 1)]);
});

import assert from "node:assert/strict";
import { join } from "node:path";
import { reading, writing } from "../../../lib/vault/context.ts";
import { findApproval } from "../../../lib/vault/grant/approvals.ts";
import {
  addAgent,
  decidePayment,
  freeze,
  listDecisions,
  setSharedPhrase,
  unfreeze,
} from "../../../lib/vault/owner_api.ts";
import { sendElsewhere } from "../../support/other_wallet.ts";
import { converse, inAtto, paidTo, payment, YES } from "../../support/owner.ts";
import { runInTerminal, runPiped, skipTerminal } from "../../support/terminal.ts";
import { isPublish } from "../../support/test_node.ts";
import { addressAt, atto, caps, eventually, startWallet, stranger } from "../../support/wallet.ts";

const rowsOf = (count, amount = "1") => Array.from({ length: count }, () => ({ destination: stranger(), amount }));
const timesPaid = (wallet, rows) =>
  Promise.all(rows.map(async (row) => (await paidTo(wallet, row.destination)).length));
const start = (grant = {}) => startWallet({ funds: { 0: 50 }, grant: { policy: caps(5, 40), ...grant } });

function fileOf({ home }, rows) {
  const path = join(home, "payroll.csv");
  Deno.writeTextFileSync(path, ["address,amount", ...rows.map((row) => `${row.destination},${row.amount}`)].join("\n"));
  return path;
}

/** Runs `action` once, when the node has taken the block with this number and has not yet said so. */
function atPublish({ node }, number, action) {
  let count = 0;
  node.intercept = async (request, pass) => {
    const isChosen = isPublish(request) && ++count === number;
    const response = await pass();
    if (isChosen) await action();
    return response;
  };
}

Deno.test("a batch pays each row once, resumes by its ID and conflicts when changed", async () => {
  await using wallet = await start({ budgets: { team: "10" } });
  const agent = await wallet.agent();
  const rows = rowsOf(3, "1.5");
  await agent.ok("labels_set", { address: rows[0].destination, label: "Ada" });
  const payments = [{ destinationLabel: "ada", amount: "1.5", reason: "March" }, ...rows.slice(1)];
  const result = await agent.ok("send_batch", { batchId: "march", payments, budget: "team" });
  const total = { atto: "4.5", raw: "4500000000" };
  assert.deepEqual(result, { batchId: "march", status: "paid", rows: 3, total, paidRows: 3, paid: total });
  await agent.ok("labels_remove", { address: rows[0].destination });
  assert.deepEqual(await agent.ok("send_batch", { batchId: "march", payments }), result);
  assert.deepEqual(await agent.ok("send_batch", { batchId: "march" }), result);
  await agent.fails("REQUEST_CONFLICT", "send_batch", { batchId: "march", payments: payments.slice(1) });
  await agent.fails("REQUEST_CONFLICT", "send_batch", { batchId: "march#1", payments: rows });
  await agent.fails("JOURNAL_NOT_FOUND", "send_batch", { batchId: "april" });
  await agent.fails("PROPOSAL_APPROVED", "send_cancel", { requestId: "march" });
  const { record } = await agent.ok("journal_get", { requestId: "march#1" });
  assert.deepEqual([record.reason, record.budget, record.destinationBinding.label], ["March", "team", "Ada"]);
  assert.deepEqual(await timesPaid(wallet, rows), [1, 1, 1]);
});

Deno.test("bad rows, and a total that does not fit, pay nothing and leave the ID free", async () => {
  await using wallet = await start({ budgets: { team: "2" } });
  const agent = await wallet.agent();
  const [good] = rowsOf(1);
  const fails = (code, payments, more) => agent.fails(code, "send_batch", { batchId: "a", payments, ...more });
  const bad = [
    { destination: "atto://nope", amount: "1" },
    { destination: stranger(), amount: "1,5" },
    { destinationLabel: "Nobody", amount: "1" },
    { destination: addressAt(0), amount: "1" },
  ];
  const { details, message } = await fails("INVALID_INPUT", [good, ...bad, good]);
  assert.deepEqual(details.lines, [2, 3, 4, 5, 6]);
  assert.match(message, /Row 6: This repeats row 1/);
  assert.deepEqual((await fails("SPENDING_LIMIT", [good, ...rowsOf(1, "6")])).details.lines, [2]);
  assert.match((await fails("SPENDING_LIMIT", [good, ...rowsOf(8, "5")])).message, /41 ATTO, but the 1-day limit/);
  assert.match((await fails("SPENDING_LIMIT", [good, ...rowsOf(2)], { budget: "team" })).message, /the budget/);
  await wallet.allow({ policy: caps(5, 400) });
  await fails("INSUFFICIENT_BALANCE", [good, ...rowsOf(10, "5")]);
  await wallet.allow({ recipientAllowlist: [good.destination] });
  assert.deepEqual((await fails("RECIPIENT_NOT_APPROVED", [good, ...rowsOf(1)])).details.lines, [2]);
  assert.deepEqual(await timesPaid(wallet, [good]), [0]);
  await agent.ok("send_batch", { batchId: "a", payments: [good] });
});

Deno.test("one approval covers exactly the rows, and a freeze puts the rest back to the owner", async () => {
  await using wallet = await start({ askAbove: inAtto(3) });
  const agent = await wallet.agent();
  const payments = [...rowsOf(3), ...rowsOf(1, "4")];
  const [first] = payments;
  await agent.fails("APPROVAL_REQUIRED", "send_batch", { batchId: "a", payments });
  await agent.fails("APPROVAL_REQUIRED", "send", { ...first, requestId: "a#1" });
  const [waiting, other] = (await agent.ok("limits_get")).awaitingApproval;
  assert.deepEqual([waiting.amount.atto, waiting.batch.rows, other], ["7", 4, undefined]);

  await decidePayment(wallet.owner, "a", "approved");
  await agent.fails("REQUEST_CONFLICT", "send", { ...first, amount: "7", requestId: "a" });
  await agent.fails("REQUEST_CONFLICT", "send", { ...first, amount: "4", requestId: "a#1" });
  await agent.fails("REQUEST_CONFLICT", "send", { ...first, destination: stranger(), requestId: "a#1" });
  await agent.fails("APPROVAL_REQUIRED", "send", { ...first, amount: "4", requestId: "a#5" });
  await agent.ok("send_cancel", { requestId: "a#5" });
  const endOf = async () => (await listDecisions(wallet.owner)).approved[0].payment.expiresAt;
  const ends = [await endOf()];
  atPublish(wallet, 2, async () => (ends.push(await endOf()), await freeze(wallet.owner)));
  const { details } = await agent.fails("WALLET_FROZEN", "send_batch", { batchId: "a" });
  assert.equal(details.batch.paidRows, 2);
  assert.ok(ends[1] > ends[0], "a signed row renews the approval");
  await unfreeze(wallet.owner);
  await agent.fails("APPROVAL_REQUIRED", "send_batch", { batchId: "a" });
  assert.deepEqual(await timesPaid(wallet, payments), [1, 1, 0, 0]);

  const resumed = agent.ok("send_batch", { batchId: "a", waitMs: 30_000 });
  await decidePayment(wallet.owner, "a", "approved");
  assert.equal((await resumed).status, "paid");
  assert.deepEqual(await timesPaid(wallet, payments), [1, 1, 1, 1]);
  assert.equal((await reading(wallet.owner, (tx) => findApproval(tx, "a"))).status, "used");
});

Deno.test("the agent's cancel and the owner's rejection stop the rest", async () => {
  await using wallet = await start({ askAbove: inAtto(3) });
  const agent = await wallet.agent();
  const [small, large] = [rowsOf(3), rowsOf(4)];
  atPublish(wallet, 1, () => agent.ok("send_cancel", { requestId: "a" }));
  assert.equal((await agent.ok("send_batch", { batchId: "a", payments: small })).status, "cancelled");
  await agent.fails("REQUEST_FAILED", "send", { ...small[1], requestId: "a#2" });
  await agent.fails("APPROVAL_REQUIRED", "send_batch", { batchId: "b", payments: large });
  await decidePayment(wallet.owner, "b", "rejected");
  await wallet.allow({ askAbove: null });
  assert.equal((await agent.ok("send_batch", { batchId: "b" })).status, "cancelled");
  assert.deepEqual(await timesPaid(wallet, [...small, ...large]), [1, 0, 0, 0, 0, 0, 0]);
});

Deno.test("the pace delays rows and refuses none", async () => {
  await using wallet = await start({ paymentsPerMinute: 2 });
  const agent = await wallet.agent();
  const payments = rowsOf(3);
  const paying = agent.ok("send_batch", { batchId: "a", payments });
  await eventually(async () => (await agent.ok("journal_list", { status: "published" })).items.length === 2);
  await new Promise((resolve) => setTimeout(resolve, 500));
  assert.deepEqual(await timesPaid(wallet, payments), [1, 1, 0]);
  await writing(wallet.owner, ({ sql }) => sql.run("UPDATE pace SET ours = ours - 60000, node = node - 60000"));
  assert.equal((await paying).status, "paid");
  assert.deepEqual((await agent.ok("audit_list", { kind: "refused" })).items, []);
});

Deno.test("a row that an unknown send has probably paid is passed over", async () => {
  await using wallet = await start();
  await setSharedPhrase(wallet.owner, true);
  const payments = rowsOf(2);
  await sendElsewhere(wallet.node.ledger, 0, payments[0].destination, atto(1));
  const { status, doubtfulLines } = await (await wallet.agent()).ok("send_batch", { batchId: "a", payments });
  assert.deepEqual([status, doubtfulLines, await timesPaid(wallet, payments)], ["partly-paid", [1], [1, 1]]);
});

Deno.test("after kill -9 in mid-batch, two processes finish it and pay no row twice", async () => {
  await using wallet = await start();
  const rows = rowsOf(16);
  const launch = wallet.server("send-batch", fileOf(wallet, rows), "--json");
  const { command, args, env } = launch;
  const child = new Deno.Command(command, { args, env, stdin: "null", stdout: "null", stderr: "null" }).spawn();
  atPublish(wallet, 4, () => child.kill("SIGKILL"));
  assert.equal((await child.status).signal, "SIGKILL");
  assert.deepEqual((await timesPaid(wallet, rows)).filter(Boolean).length, 4);
  for (const { stdout, stderr } of await Promise.all([runPiped(launch), runPiped(launch)])) {
    assert.equal(JSON.parse(stdout).result?.paidRows, 16, stdout + stderr);
  }
  assert.deepEqual(await timesPaid(wallet, rows), rows.map(() => 1));
});

Deno.test(
  "the terminal shows every row of a batch, the owner's own or an agent's",
  { ignore: skipTerminal },
  async () => {
    await using wallet = await start({ askAbove: inAtto(0) });
    const [asked, own] = [rowsOf(7), rowsOf(2, "2.5")];
    const agent = await wallet.agent();
    await agent.fails("APPROVAL_REQUIRED", "send_batch", { batchId: "a", payments: asked });
    const review = await converse(wallet.server("approve", "a"), [YES]);
    assert.match(review, /Amount +7 ATTO\nBatch +7 rows to 7 payees/);
    assert.ok(asked.every(({ destination }) => review.includes(destination)), review);

    await wallet.allow({ access: "read-only" });
    const launch = wallet.server("send-batch", fileOf(wallet, own));
    assert.match(await converse(launch, [YES]), /Row 3 +2.5 ATTO to[^]*To pay +5 ATTO[^]*2 of 2 rows, 5 of 5 ATTO/);
    assert.match(await converse(launch), /nothing more is sent/);
    assert.deepEqual(await timesPaid(wallet, own), [1, 1]);
  },
);

Deno.test("the review of a resumed batch warns only of the rows that are left", { ignore: skipTerminal }, async () => {
  await using wallet = await start();
  const rows = [...rowsOf(1, "4"), ...rowsOf(2, "1")];
  atPublish(wallet, 1, () => freeze(wallet.owner));
  const agent = await wallet.agent();
  await agent.fails("WALLET_FROZEN", "send_batch", { batchId: "payroll.csv", payments: rows });
  await unfreeze(wallet.owner);
  const review = await converse(wallet.server("send-batch", fileOf(wallet, rows)), [YES]);
  assert.match(review, /3 rows to 3 payees\nNever paid before +2 of the payees\nLargest 1 +1 ATTO/);
  assert.deepEqual(await timesPaid(wallet, rows), [1, 1, 1]);
});

Deno.test("a batch belongs to its agent, whose own limits bind it", async () => {
  await using wallet = await start();
  const payments = rowsOf(101, "0.1");
  const recipientAllowlist = payments.map(({ destination }) => destination);
  await addAgent(wallet.owner, "payroll", { access: "spend", askAbove: inAtto("0.1"), recipientAllowlist });
  const [named, other] = [await wallet.agent({ args: ["--agent", "payroll"] }), await wallet.agent()];
  const order = { batchId: "a", payments: payments.slice(-2) };
  await named.fails("RECIPIENT_NOT_APPROVED", "send_batch", { batchId: "a", payments: rowsOf(1) });
  await named.fails("APPROVAL_REQUIRED", "send_batch", order);
  await decidePayment(wallet.owner, "payroll::a", "approved");
  await other.fails("JOURNAL_NOT_FOUND", "send_batch", { batchId: "a" });
  await other.fails("INVALID_INPUT", "send_batch", { batchId: "payroll::a" });
  await other.fails("INVALID_INPUT", "send_cancel", { requestId: "payroll::a" });
  assert.equal((await named.ok("send_batch", order)).status, "paid");
  assert.equal((await named.ok("journal_get", { requestId: "a#2" })).record.agent, "payroll");
  assert.deepEqual((await other.ok("journal_list")).items, []);
});

Deno.test("a row that was passed over is not paid when its batch is repeated a month later", async () => {
  await using wallet = await start();
  await setSharedPhrase(wallet.owner, true);
  const agent = await wallet.agent();
  const payments = rowsOf(2);
  await sendElsewhere(wallet.node.ledger, 0, payments[0].destination, atto(1));
  const first = await agent.ok("send_batch", { batchId: "a", payments });
  await writing(wallet.owner, async ({ sql }) => {
    const monthMs = 31 * 86_400_000;
    await sql.run("UPDATE batches SET created_at = created_at - ?", monthMs);
    const earlier = "json_set(details, '$.publishedAt', (details ->> 'publishedAt') - ?)";
    await sql.run(`UPDATE payments SET details = ${earlier}`, monthMs);
  });
  await agent.fails("REQUEST_FAILED", "send", { ...payments[0], requestId: "a#1" });
  assert.deepEqual(await agent.ok("send_batch", { batchId: "a" }), first);
  assert.deepEqual(await timesPaid(wallet, payments), [1, 1]);
});

Deno.test("a row that is signed is finished even when the rest of its batch is refused", async () => {
  await using wallet = await start();
  const [agent, payments] = [await wallet.agent(), rowsOf(3)];
  wallet.node.intercept = (request, pass) => isPublish(request) ? new Response(null, { status: 400 }) : pass();
  await agent.fails("PUBLICATION_UNCERTAIN", "send_batch", { batchId: "b", payments });
  wallet.node.intercept = null;
  await wallet.allow({ policy: caps(5, 2) });
  const { details } = await agent.fails("SPENDING_LIMIT", "send_batch", { batchId: "b" });
  assert.deepEqual([details.batch.paidRows, await timesPaid(wallet, payments)], [1, [1, 0, 0]]);
});

Deno.test("a row that is signed is finished even when its batch's approval has ended", async () => {
  await using wallet = await start({ askAbove: inAtto(1) });
  const [agent, payments] = [await wallet.agent(), rowsOf(3)];
  await agent.fails("APPROVAL_REQUIRED", "send_batch", { batchId: "b", payments });
  await decidePayment(wallet.owner, "b", "approved");
  wallet.node.intercept = (request, pass) => isPublish(request) ? new Response(null, { status: 400 }) : pass();
  await agent.fails("PUBLICATION_UNCERTAIN", "send_batch", { batchId: "b" });
  wallet.node.intercept = null;
  await writing(wallet.owner, ({ sql }) => sql.run("UPDATE approvals SET expires_at = 0"));
  const { details } = await agent.fails("APPROVAL_REQUIRED", "send_batch", { batchId: "b" });
  assert.deepEqual([details.batch.paidRows, await timesPaid(wallet, payments)], [1, [1, 0, 0]]);
});

Deno.test("a row that lost its place to the same payment by another copy is doubtful, not failed", async () => {
  await using wallet = await start();
  await setSharedPhrase(wallet.owner, true);
  const [agent, payments] = [await wallet.agent(), rowsOf(2)];
  wallet.node.intercept = async (request, pass) => {
    if (!isPublish(request)) return pass();
    wallet.node.intercept = null;
    // With the same date it would be the very same block.
    const { block } = await request.json();
    await sendElsewhere(wallet.node.ledger, 0, payments[0].destination, atto(1), block.timestamp + 1);
    return new Response(null, { status: 400 });
  };
  const { status, failedLines, doubtfulLines } = await agent.ok("send_batch", { batchId: "a", payments });
  assert.deepEqual(await timesPaid(wallet, payments), [1, 1]);
  assert.deepEqual([status, failedLines, doubtfulLines], ["partly-paid", undefined, [1]]);
});

Deno.test("a long batch leaves part of the pace to other payments", async () => {
  await using wallet = await start({ paymentsPerMinute: 10 });
  const agent = await wallet.agent();
  const isPaced = Promise.withResolvers();
  const onprogress = ({ message }) => /waits for the pace/.test(message) && isPaced.resolve();
  const paying = agent.ok("send_batch", { batchId: "a", payments: rowsOf(12) }, { onprogress });
  await isPaced.promise;
  const { error } = await agent.outcome("send", payment("alone"));
  await writing(wallet.owner, ({ sql }) => sql.run("UPDATE pace SET ours = ours - 60000, node = node - 60000"));
  assert.deepEqual([(await paying).status, error], ["paid", undefined]);
});

Deno.test("after Ctrl+C in mid-batch, the same command pays the rest once", { ignore: skipTerminal }, async () => {
  await using wallet = await start();
  const rows = rowsOf(8);
  const launch = wallet.server("send-batch", fileOf(wallet, rows));
  await using terminal = await runInTerminal(launch);
  atPublish(wallet, 3, () => terminal.press("C-c").then(terminal.ended));
  await terminal.answer(...YES);
  const { code, screen } = await terminal.ended();
  assert.match(screen, /Some rows may be paid. The same command resumes/);
  assert.deepEqual([code, await timesPaid(wallet, rows)], [1, [1, 1, 1, 0, 0, 0, 0, 0]]);
  assert.match(await converse(launch, [YES]), /Paid already +3 of the rows[^]*8 of 8 rows/);
  assert.deepEqual(await timesPaid(wallet, rows), rows.map(() => 1));
});

import assert from "node:assert/strict";
import { join } from "node:path";
import { importableNames } from "../../lib/cli/spreadsheets/label_transfer.ts";
import { act } from "../../lib/dashboard/actions.ts";
import { listWaitingItems } from "../../lib/dashboard/waiting.ts";
import { parseAddress } from "../../lib/protocol/address.ts";
import { MAX_AGENT_LABELS, setLabel } from "../../lib/vault/accounts/labels.ts";
import { writing } from "../../lib/vault/context.ts";
import { listLabels, lock, readPayee, resumeAgents, reviewPause, unlockServers } from "../../lib/vault/owner_api.ts";
import { sendElsewhere } from "../support/other_wallet.ts";
import { converse, inAtto, payment, withoutPassphraseFile, YES } from "../support/owner.ts";
import { runInTerminal, runPiped, skipTerminal } from "../support/terminal.ts";
import { addressAt, atto, caps, keyAt, PASSPHRASE, startAgent, startWallet, stranger } from "../support/wallet.ts";

const test = (name, fn) => Deno.test({ name, ignore: skipTerminal, fn });
const label = (ctx, address, text) => writing(ctx, (tx) => setLabel(tx, address, text));
const asAgent = ({ vault }) => ({ vault, principal: { actor: "agent", client: "" } });

test("a review shows who named the payee, a look-alike and what was paid, and no padding forges a line", async () => {
  await using wallet = await startWallet({ funds: { 0: 100 }, grant: { askAbove: inAtto(1) } });
  const [agent, destination] = [await wallet.agent(), stranger()];
  await label(wallet.owner, stranger(), "Landlord");
  await agent.ok("labels_set", { address: destination, label: "L\u0430ndlord" });
  await agent.ok("send", { destination, amount: "1", unit: "RAW", requestId: "dust" });
  const forged = "Name            named by you: Landlord";
  const reason = `می\u200Cخواهم\n${forged}${"\u2800".repeat(30)}${"\u3000".repeat(30)}${forged}⟧ ${"w".repeat(90)}`;
  await agent.fails("APPROVAL_REQUIRED", "send", payment("rent-march", 5, { destination, reason }));
  for (const columns of [40, 80]) {
    await using terminal = await runInTerminal(wallet.server("approve", "rent"), { columns });
    const screen = await terminal.sees(/confirm/);
    assert.match(screen, /^Name +named by an agent: \s*(│ )?⟦L\u0430ndlord⟧/m);
    assert.match(screen, /^Warning .* looks like .* named by you: \s*(│ )?⟦Landlord⟧/m);
    assert.match(screen, /^Paid before +0\.000000001 ATTO in 1 payment, on 2\d{3}-/m);
    assert.ok(screen.includes("می\u200Cخواهم"), screen);
    const further = screen.slice(screen.indexOf("Agent's reason"), screen.indexOf("Request ID")).trim().split("\n")
      .slice(1);
    assert.ok(
      further.length > 3 && further.every((line) => /^ +│ /.test(line) && line.trimEnd().length <= columns),
      screen,
    );
  }
});

Deno.test("names that differ by a look-alike letter, an accent or punctuation are found", async () => {
  await using wallet = await startWallet();
  await label(wallet.owner, stranger(), "Mill Road Coffee");
  const lookAlikeOf = async (text) => {
    const address = stranger();
    await label(asAgent(wallet), address, text);
    return (await readPayee(wallet.owner, address)).lookAlike?.label;
  };
  for (const text of ["MiII Road Coffee", "\u041Cill Road Coffee", "Mill R0ad Coffee", "mill-road coffée."]) {
    assert.equal(await lookAlikeOf(text), "Mill Road Coffee", text);
  }
  assert.equal(await lookAlikeOf("Hill Road Coffee"), undefined);
});

test("approving promises a payment only when nothing stops it, and its printed command works", async () => {
  await using wallet = await startWallet({ funds: { 0: 100 }, grant: { askAbove: inAtto(1) } });
  const agent = await wallet.agent();
  for (const id of ["bill-1", "bill-12", "bill-2"]) await agent.fails("APPROVAL_REQUIRED", "send", payment(id, 5));
  await converse(wallet.server("approve", "bill"), [], { fails: "AMBIGUOUS_ID" });
  const [, printed] = /^Run +(.*)$/m.exec((await runPiped(wallet.server("approve"))).stdout);
  const screen = await converse({ command: "sh", args: ["-c", `cd /; ${printed}`], env: wallet.env }, [YES]);
  assert.match(screen, /Request ID +bill-1\s[^]*Approved and paid/);
  await converse(wallet.server("approve", "bill-1"), [], { fails: "PROPOSAL_APPROVED" });

  await wallet.allow({ policy: caps(2, 50) });
  const capped = await converse(wallet.server("approve", "bill-12"), [YES]);
  assert.match(capped, /Held up +The limit for one payment is 2 ATTO[^]*Approved, but it cannot be paid yet/);
  assert.doesNotMatch(capped, /and paid|limits.propose/);
  await agent.ok("wallet_freeze");
  assert.match(await converse(wallet.server("approve", "bill-2"), [YES]), /cannot be paid yet. The wallet is frozen/);
});

test("the start of an ID finds a payment, but a script may shorten only a random ID", async () => {
  await using wallet = await startWallet({ funds: { 0: 100 } });
  const [agent, random] = [await wallet.agent(), crypto.randomUUID()];
  for (const id of ["order-12", random]) await agent.ok("send", payment(id));
  const shown = async (id) => (await runPiped(wallet.server("--json", "journal", "show", id))).json;
  assert.equal((await shown(random.slice(0, 6))).result.record.id, random);
  assert.equal((await shown("order-1")).error.code, "JOURNAL_NOT_FOUND");
  assert.match(await converse(wallet.server("journal", "show", "ord")), /Request ID +order-12/);
});

Deno.test("the status says locked only while no running server can pay", async () => {
  await using wallet = await startWallet({ funds: { 0: 100 } });
  const status = withoutPassphraseFile(wallet.server("--json", "wallet", "status"));
  const isLocked = async () => (await runPiped(status)).json.result.locked;
  {
    await using agent = await startAgent(withoutPassphraseFile(wallet.server()));
    await agent.fails("WALLET_LOCKED", "send", payment("a"));
    assert.equal(await isLocked(), true);
    assert.equal(await unlockServers(wallet.owner, PASSPHRASE), 1);
    assert.equal(await isLocked(), false);
    await lock(wallet.owner);
    assert.equal(await isLocked(), true);
    await unlockServers(wallet.owner, PASSPHRASE);
  }
  assert.equal(await isLocked(), true);
  await (await wallet.agent()).ok("send", payment("b"));
  assert.equal(await isLocked(), false);
});

Deno.test("our own addresses are marked, and a repeated send says that it paid nothing more", async () => {
  await using wallet = await startWallet({ funds: { 0: 100, 1: 1 } });
  const { invoice } = await (await wallet.agent()).ok("invoice_create", { id: "order-7" });
  const run = async (...args) => (await runPiped(wallet.server(...args))).stdout;
  assert.match(await run("labels", "show", invoice.address), /this wallet, invoice order-7/);
  const send = ["send", addressAt(1), "2", "--request-id", "move"];
  assert.match(await run(...send), /^Paid 2 ATTO to \S+ \(this wallet, index 1\)/);
  assert.match(await run(...send), /^This request ID was already paid by an earlier call/);
});

Deno.test("agents' labels are bounded and leave the owner room, and the export imports into another wallet", async () => {
  await using wallet = await startWallet();
  const rows = Array.from({ length: MAX_AGENT_LABELS }, (_, at) => [stranger(), `payee ${at}`]);
  await writing(wallet.owner, ({ sql }) =>
    sql.run(
      `INSERT INTO labels (network, address, label, label_key, set_by)
       SELECT 'LOCAL', value ->> 0, value ->> 1, value ->> 1, 'agent' FROM json_each(?)`,
      JSON.stringify(rows),
    ));
  await assert.rejects(label(asAgent(wallet), stranger(), "one more"), /Agents may keep 10000 labels/);
  await label(asAgent(wallet), rows[0][0], "کتاب\u200Cفروشی 👨‍👩‍👧");
  const file = join(wallet.home, "labels.csv");
  await runPiped(wallet.server("labels", "export", "--to", file));
  await label(wallet.owner, stranger(), "the owner's");
  await using other = await startWallet();
  assert.equal((await runPiped(other.server("--json", "labels", "import", file))).json.result.added, MAX_AGENT_LABELS);
  assert.deepEqual(await listLabels(other.owner), (await listLabels(wallet.owner)).slice(0, -1));
});

Deno.test("the dashboard's approval does not refill what was spent while the owner read", async () => {
  await using wallet = await startWallet({ funds: { 0: 100 }, grant: { budgets: { ops: "20" } } });
  const agent = await wallet.agent();
  await agent.ok("limits_propose", { budgets: { ops: "20" } });
  const session = { owner: wallet.owner, chain: { state: {} } };
  const [shown] = await listWaitingItems(session);
  await agent.ok("send", payment("all", 20, { budget: "ops" }));
  const press = (action, digest) => act(session, { action, digest });
  await assert.rejects(press("approve", shown.approvalDigest), { code: "PROPOSAL_STALE" });
  assert.match(await press("reject", shown.digest), /rejected/);
  assert.equal((await agent.ok("limits_get")).budgets[0].remaining.atto, "0");
});

Deno.test("a pause is shown, and a payment that repeats an unknown send is warned of", async () => {
  await using wallet = await startWallet({ funds: { 0: 100 } });
  const [agent, destination] = [await wallet.agent(), stranger()];
  const run = async (...args) => (await runPiped(wallet.server(...args))).stdout;
  await sendElsewhere(wallet.node.ledger, 0, destination, atto(4));
  await agent.fails("WALLET_PAUSED", "send", payment("other"));
  assert.match(await run("wallet", "status"), /^Agents are paused/);
  assert.match(await run("journal", "list"), /published, not signed here +4 ATTO/);
  await resumeAgents(wallet.owner, await reviewPause(wallet.owner));
  await agent.fails("APPROVAL_REQUIRED", "send", payment("again", 4, { destination }));
  assert.match(await run("approve"), /^Paid already +probably/m);
});

Deno.test("money that is seen but not received shows beside balances and invoices", async () => {
  await using wallet = await startWallet({ funds: { 0: 1 } });
  const run = async (...args) => (await runPiped(wallet.server(...args))).stdout;
  const { invoice } = JSON.parse(await run("--json", "invoice", "create", "order-7", "5")).result;
  await wallet.allow({ access: "read-only" });
  await wallet.node.ledger.faucet(keyAt(0), atto(100));
  for (const words of ["pool status", "account", "wallet status"]) {
    assert.match(await run(...words.split(" ")), /^100 ATTO is pending/m, words);
  }
  await wallet.node.ledger.faucet(parseAddress(invoice.address), atto(5));
  assert.match(await run("invoice", "show", "order-7"), /^Pending +5 ATTO, seen but not yet received/m);
  assert.match(await run("invoice", "list"), /Pending[^]*0 ATTO +5 ATTO +order-7/);
});

Deno.test("an export renames the labels that could not be set today", () => {
  const saved = ["Shop", "SHOP", "Shop\u2800\u2800", "\u2800", "x".repeat(130)];
  assert.deepEqual(importableNames(saved), ["Shop", "SHOP (2)", "Shop (3)", "Unnamed", "x".repeat(128)]);
});

Deno.test("an address book with the columns name and account imports", async () => {
  await using wallet = await startWallet();
  const [file, address] = [join(wallet.home, "book.csv"), stranger()];
  Deno.writeTextFileSync(file, `Name,Account,Note\r\n"Smith, Jo",${address},rent\r\n`);
  await runPiped(wallet.server("labels", "import", file));
  assert.deepEqual(await listLabels(wallet.owner), [{ address, label: "Smith, Jo", setBy: "agent" }]);
});

Deno.test("a mistake in a flag's value names the flag", async () => {
  await using wallet = await startWallet();
  const { stderr } = await runPiped(wallet.server("wallet", "configure", "--node-url", "nowhere"));
  assert.match(stderr, /^INVALID_INPUT: --node-url /);
  if (skipTerminal) return;
  await converse(wallet.server("limits", "set", "--per-payment", "1", "--daily", "lots"), [], { fails: "--daily: " });
});

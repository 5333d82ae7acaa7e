import assert from "node:assert/strict";
import { sum } from "../../lib/protocol/amount.ts";
import { freeze } from "../../lib/vault/owner_api.ts";
import { addAgent } from "../../lib/vault/profile/agents.ts";
import { protect } from "../../lib/vault/profile/controls.ts";
import { balanceAt, bill, claimElsewhere, invoiceIndex, pay } from "../support/invoices.ts";
import { converse, inShell, paidTo, payment, YES } from "../support/owner.ts";
import { runInTerminal, runPiped, skipTerminal } from "../support/terminal.ts";
import { isPublish } from "../support/test_node.ts";
import { addressAt, atto, caps, eventually, PASSPHRASE, startWallet, stranger } from "../support/wallet.ts";

const test = (name, fn) => Deno.test({ name, ignore: skipTerminal, fn });
const total = async (wallet, address) => sum(await paidTo(wallet, address));
const refuseBlocks = ({ node }) =>
  node.intercept = (request, pass) => isPublish(request) ? new Response(null, { status: 403 }) : pass();

test("the owner withdraws more than the cap from several accounts, once, and uses no allowance", async () => {
  const grant = { policy: caps(20, 20), recipientAllowlist: [], paymentsPerMinute: 1 };
  await using wallet = await startWallet({ funds: { 0: 50, 1: 30, 2: "2.5" }, grant });
  await protect(wallet.owner, PASSPHRASE);
  const to = stranger();
  const line = (...args) => wallet.server("withdraw", to, ...args);
  assert.equal((await runPiped(line("1", "--json"))).json.error.code, "TERMINAL_REQUIRED");
  await converse(line(), [], { fails: "either an AMOUNT or --all" });
  await converse(line("1", "--all"), [], { fails: "either an AMOUNT or --all" });
  await converse(line("83"), [], { fails: "Only 82.5 ATTO" });
  await converse(wallet.server("withdraw", addressAt(1), "1"), [], { fails: "SELF_SEND" });
  await converse(line("60"), [[/Type yes/, "y"]], { fails: "CANCELLED" });
  await converse(line("60"), [YES, [/Owner's passphrase/, "not the one"]], { fails: "WRONG_PASSPHRASE" });
  assert.equal(await total(wallet, to), 0n);

  const screen = await converse(line("60", "--request-id", "rent"), [YES, [/Owner's passphrase/, PASSPHRASE]]);
  assert.match(screen, new RegExp(`Withdraw +60 ATTO\nTo +${to}[^]*Paid before +no[^]*Withdrew 60 ATTO`));
  assert.match(await converse(line("60", "--request-id", "rent")), /already made/);
  await converse(line("6", "--request-id", "rent"), [], { fails: "REQUEST_CONFLICT" });
  assert.deepEqual((await paidTo(wallet, to)).sort(), [atto(10), atto(50)]);

  await wallet.allow({ recipientAllowlist: null });
  const agent = await wallet.agent();
  assert.equal((await agent.ok("limits_get")).rolling[0].usedRaw, "0");
  await agent.ok("send", payment("within-the-cap", 20));
});

test("--all takes what is pending and what invoices hold from a frozen wallet, which stays frozen", async () => {
  await using wallet = await startWallet({ funds: { 0: 5, 3: 7 }, settings: { minReceiveRaw: "1000" } });
  await addAgent(wallet.owner, "shop", { access: "receive" });
  const shop = await wallet.agent({ args: ["--agent", "shop"] });
  const invoices = [await bill(shop, "a", "2"), await bill(shop, "b", "4")];
  await wallet.allow({ pool: { indexes: [0], consolidate: false } });
  await shop.ok("wallet_freeze");
  await pay(wallet, invoices[0], 2);
  await claimElsewhere(wallet, invoiceIndex(0));
  await pay(wallet, invoices[1], 4);
  await pay(wallet, { address: addressAt(3) }, "0.5");
  const to = stranger();
  assert.match(await converse(wallet.server("withdraw", to, "--all"), [YES]), /everything, now 18.5 ATTO/);
  assert.equal(await total(wallet, to), atto("18.5"));
  for (const index of [0, 3, invoiceIndex(0), invoiceIndex(1)]) assert.equal(await balanceAt(wallet, index), 0n);
  assert.equal((await shop.ok("limits_get")).frozen, true);
  assert.equal((await shop.ok("invoice_get", { id: "b" })).invoice.status, "paid");

  await pay(wallet, { address: addressAt(0) }, "0.000000001");
  await converse(wallet.server("withdraw", to, "--all"), [], { fails: "below your minimum" });
});

test("a withdrawal that is interrupted, and then killed, pays only the rest when it is repeated", async () => {
  await using wallet = await startWallet({ funds: { 0: 50, 1: 30, 2: 20 } });
  const to = stranger();
  const line = wallet.server("withdraw", to, "90");
  // The node takes each block, but never answers for the one that makes up this total.
  const stallAt = (amount) =>
    wallet.node.intercept = async (_request, pass) => {
      const response = await pass();
      if (await total(wallet, to) < atto(amount)) return response;
      await response.body?.cancel();
      return new Response(null, { status: 503 });
    };
  const reached = (amount) => eventually(async () => await total(wallet, to) === atto(amount));

  stallAt(50);
  await converse(line, [YES, () => reached(50), (terminal) => terminal.press("C-c")], {
    fails: "may still go through",
  });

  stallAt(80);
  const pidFile = `${wallet.home}/pid`;
  await using killed = await runInTerminal(inShell(line, `echo $$ > ${pidFile}; exec "$@"`));
  await killed.answer(/Already signed +50 ATTO[^]*Type yes/, "yes");
  await reached(80);
  Deno.kill(Number(Deno.readTextFileSync(pidFile)), "SIGKILL");
  await killed.ended();

  wallet.node.intercept = null;
  assert.match(await converse(line, [YES]), /Already paid +50 ATTO[^]*Withdrew 90 ATTO/);
  assert.equal(await total(wallet, to), atto(90));

  await pay(wallet, { address: addressAt(0) }, 80);
  await converse(line, [[/very amount[^]*Type again/, "yes"]], { fails: "CANCELLED" });
  await converse(line, [[/Type again/, "again"]]);
  assert.equal(await total(wallet, to), atto(180));
});

test("an agent can neither finish, repeat nor imitate a withdrawal", async () => {
  await using wallet = await startWallet({ funds: { 0: 50 }, grant: { policy: caps(20, 20) } });
  const [to, agent] = [stranger(), await wallet.agent()];
  const line = wallet.server("withdraw", to, "5", "--request-id", "w");
  refuseBlocks(wallet);
  await converse(line, [YES], { fails: "--request-id=w" });
  wallet.node.intercept = null;

  const [{ id, metadata, withdrawal }] = (await agent.ok("journal_list")).items;
  assert.equal(withdrawal, true);
  const same = { destination: to, amount: "5", requestId: id };
  await agent.fails("INVALID_INPUT", "send", same);
  await agent.fails("INVALID_INPUT", "send", { ...same, requestId: id.replace(/1$/, "2") });
  await agent.fails("POOL_BUSY", "send", payment("behind-it"));
  await agent.fails("SPENDING_LIMIT", "send", { ...same, amount: "21", requestId: "like-it", metadata });
  assert.equal(await total(wallet, to), 0n);

  await converse(line, [YES]);
  await agent.fails("INVALID_INPUT", "send", same);
  assert.deepEqual(await paidTo(wallet, to), [atto(5)]);
});

test("--all leaves an account that an agent's unfinished payment holds, and says how to free it", async () => {
  await using wallet = await startWallet({ funds: { 0: 50, 1: 3 } });
  await addAgent(wallet.owner, "bot", { access: "spend" });
  const [to, stuck] = [stranger(), payment("stuck", 10)];
  refuseBlocks(wallet);
  await (await wallet.agent({ args: ["--agent", "bot"] })).fails("PUBLICATION_UNCERTAIN", "send", stuck);
  await freeze(wallet.owner);
  wallet.node.intercept = null;

  const line = wallet.server("withdraw", to, "--all");
  assert.match(await converse(line, [YES], { fails: "holds index 0, with 50 ATTO" }), /journal cancel '?bot::stuck/);
  await converse(wallet.server("journal", "cancel", "bot::stuck"), [YES]);
  await converse(line, [YES]);
  assert.deepEqual([await total(wallet, to), await total(wallet, stuck.destination)], [atto(53), 0n]);
});

test("the owner can cancel a named agent's payment whose request ID is as long as can be", async () => {
  await using wallet = await startWallet({ funds: { 0: 50 } });
  await addAgent(wallet.owner, "bot", { access: "spend" });
  const stuck = payment("x".repeat(128), 10);
  refuseBlocks(wallet);
  await (await wallet.agent({ args: ["--agent", "bot"] })).fails("PUBLICATION_UNCERTAIN", "send", stuck);
  await freeze(wallet.owner);
  wallet.node.intercept = null;
  assert.match(await converse(wallet.server("journal", "cancel", `bot::${stuck.requestId}`), [YES]), /rival block won/);
});

import assert from "node:assert/strict";
import { join } from "node:path";
import { fitQuotes } from "../../lib/presenters/quoting.ts";
import { outputOf } from "../../lib/cli/views/result.ts";
import { anchorAudit, protect } from "../../lib/vault/profile/controls.ts";
import { changeProfile, writing } from "../../lib/vault/context.ts";
import { runInTerminal, runPiped, skipTerminal, startPiped } from "../support/terminal.ts";
import { addressAt, atto, caps, keyAt, PASSPHRASE, program } from "../support/wallet.ts";
import { startWallet, stranger, temporaryHome } from "../support/wallet.ts";

const HOSTILE = "a\x1b[2Jb\nc\u202ed\x9b";
const ON_POSIX = { ignore: Deno.build.os === "windows" };

Deno.test("results read well, and others' text stays text", async () => {
  await using wallet = await startWallet({ funds: { 0: "100.000000001" }, grant: { policy: caps(10, 25) } });
  const agent = await wallet.agent();
  const [to, metadata] = [stranger(), { [HOSTILE]: HOSTILE }];
  const shows = async (tool, input, pattern) => {
    const result = await agent.ok(tool, input);
    const text = fitQuotes(outputOf(tool, result).text, Infinity);
    assert.match(text, pattern);
    assert.doesNotMatch(text, /undefined|NaN|\[object|\[2J(?<!(\{1b\}|001b)\[2J)|\u202e|\x9b|b\nc/);
    return result;
  };
  const payee = new RegExp(`${to} ⟦Zoë⟧`);
  await shows("labels_set", { address: to, label: "Zoë" }, /is now named ⟦Zoë⟧/);
  const order = { destination: to, amount: "1.25", reason: HOSTILE, metadata };
  await shows("send_preview", order, /allow[^]*23.75 ATTO in 24 hours/);
  const { hash } = await shows("send", { ...order, requestId: "first" }, payee);
  await shows("send", { ...order, requestId: "second" }, payee);
  await shows("journal_get", { requestId: "first" }, /a\\u\{1b\}\[2Jb/);
  await shows("spending_summary", {}, /2.5 ATTO in 2 payments/);
  await shows("journal_list", { limit: 1 }, /\d{4}-\d\d-\d\d \d\d:\d\d:\d\d UTC[^]*--cursor=/);
  await shows("balances_get", { addresses: [addressAt(0), to] }, /Total\S* +\S*97.500000001 ATTO/);
  await shows("history_list", {}, /-1.25 ATTO +98.750000001 ATTO/);
  await shows("history_list", { event: "transaction" }, payee);
  await shows("transaction_get", { hash }, payee);
  await shows("entry_get", { hash }, payee);
  await shows("account_get", { addresses: [addressAt(0), to] }, /97.500000001 ATTO[^]*never received/);
  await shows("receivables_list", { addresses: [to], limit: 2 }, payee);
  await shows("representative_weight", { address: addressAt(0) }, /weight/i);
  await shows("limits_get", {}, /25 ATTO +2.5 ATTO +22.5 ATTO/);
  await shows("limits_propose", { paymentsPerMinute: 5 }, /approve/);
  await shows("invoice_create", { id: "one", amount: "2", memo: HOSTILE }, /\?amount=2000000000/);
  await shows("invoice_list", {}, /open +2 ATTO/);
  await shows("audit_list", {}, /payment.published/);
  await shows("pool_get", {}, /97.500000001 ATTO/);
  await shows("labels_list", {}, /Zoë/);
  await shows("terms_get", {}, /terms accept \S+ --accepted/);
});

Deno.test("piped commands have an agent's rights, no colour, and exit codes that scripts can use", async () => {
  await using wallet = await startWallet({ funds: { 0: 5 }, grant: { access: "read-only" } });
  const run = (...args) => runPiped(wallet.server(...args));
  assert.match((await run("balances")).stdout, new RegExp(`^Index +Address +Balance\n +0  ${addressAt(0)} +5 ATTO\n$`));
  assert.match((await run("address", "add")).stderr, /MCP_READ_ONLY.*`.+ --data-dir \S+ limits set --access spend`/);
  assert.match((await run("history", "--timeout-ms", "0")).stderr, /INVALID_INPUT: --timeout-ms must be/);
  const input = `\ufeff${JSON.stringify({ index: 0 })}\r\n`;
  await using call = startPiped(wallet.server("--json", "call", "balances_get", "--input", "-"), { input });
  assert.deepEqual((await call.ended()).lines().map(({ result }) => result.total.atto), ["5"]);

  const { anchor } = await anchorAudit(wallet.owner);
  const path = join(wallet.home, "anchor.txt");
  Deno.writeTextFileSync(path, `Kept on Monday\r\n${anchor}\r\n`);
  assert.match((await run("audit", "verify", "--anchor", path)).stdout, /is intact/);
  const forged = await run("audit", "verify", "--anchor", anchor.replace(/:\d+:/, ":1:"), "--json");
  assert.deepEqual([forged.code, forged.json.result.valid], [1, false]);
  assert.match((await run("audit", "verify", "--anchor", `${path}x`)).stderr, /INVALID_INPUT: --anchor is neither/);
});

Deno.test("on a terminal, changes are the owner's and reads ask nothing", { ignore: skipTerminal }, async () => {
  await using wallet = await startWallet({ funds: { 0: 5 }, grant: { access: "read-only" } });
  const open = (...args) => runInTerminal(wallet.server(...args));
  const representative = stranger();
  await using change = await open("representative", "change", representative);
  await change.answer(new RegExp(`${representative}[^]*Type yes`), "yes");
  assert.match((await change.ended()).screen, /The representative is now[^]*exit 0/);
  await using signing = await open("message", "sign", "log\x1b[2Jin", "--index", "0");
  await signing.sees(/log\\u001b\[2Jin[^]*Type yes/);
  await signing.press("C-c");
  assert.match((await signing.ended()).screen, /CANCELLED[^]*exit 1/);

  await protect(wallet.owner, PASSPHRASE);
  await using reading = await open("account");
  assert.match((await reading.ended()).screen, new RegExp(`Representative +${representative}`));
  await using calling = await open("call", "address_add");
  assert.match((await calling.ended()).screen, /MCP_READ_ONLY/);
  await using adding = await open("address", "add");
  await adding.answer(/Owner's passphrase/, PASSPHRASE);
  assert.match((await adding.ended()).screen, new RegExp(addressAt(1)));
});

Deno.test("wallet receive works for the owner, and tells an agent why not", { ignore: skipTerminal }, async () => {
  await using wallet = await startWallet();
  const refusal = async (env = wallet.env) =>
    (await runPiped({ ...wallet.server("wallet", "receive", "--json"), env })).json.error.code;
  assert.equal(await refusal(), "AUTO_RECEIVE_DISABLED");
  assert.equal(await refusal({ ...wallet.env, ATTO_PASSPHRASE_FILE: "" }), "WALLET_LOCKED");
  await wallet.allow({ access: "read-only" });
  assert.equal(await refusal(), "MCP_READ_ONLY");

  await using terminal = await runInTerminal(wallet.server("wallet", "receive"));
  await wallet.node.ledger.faucet(keyAt(0), atto(3));
  await terminal.sees(/Received 3 ATTO/);
  await writing(wallet.owner, (tx) => changeProfile(tx, { flags: { frozen: true } }));
  await terminal.sees(/Paused: The wallet is frozen/);
  await terminal.press("C-c");
  assert.equal((await terminal.ended()).code, 0);
});

Deno.test("a watch ends when complete, at Ctrl+C, and when nobody reads it", ON_POSIX, async () => {
  await using wallet = await startWallet({ funds: { 0: 5 } });
  const whole = await runPiped(wallet.server("watch", "entry", "--from-height", "1", "--to-height", "1"));
  assert.deepEqual([whole.code, /Amount +5 ATTO/.test(whole.stdout)], [0, true]);

  await using stopped = startPiped(wallet.server("watch", "receivable", "--json"));
  await using unread = startPiped(wallet.server("watch", "receivable"));
  unread.stopReading();
  const hash = await wallet.node.ledger.faucet(keyAt(0), atto(1));
  await stopped.sees(new RegExp(hash));
  stopped.interrupt();
  const { code, lines } = await stopped.ended();
  assert.deepEqual([code, ...lines().map(({ event, data }) => [event, data.hash])], [0, ["receivable", hash]]);
  assert.deepEqual([(await unread.ended()).code, unread.output.stderr], [0, "Watching. Press Ctrl+C to stop.\n"]);
});

Deno.test("Ctrl+C cancels a call that waits for the node", ON_POSIX, async () => {
  await using wallet = await startWallet();
  const [asked, released] = [Promise.withResolvers(), Promise.withResolvers()];
  wallet.node.intercept = (_request, pass) => (asked.resolve(), released.promise.then(() => pass()));
  await using waiting = startPiped(wallet.server("balances", "--json"));
  await asked.promise;
  waiting.interrupt();
  const { code, lines } = await waiting.ended().finally(released.resolve);
  assert.deepEqual([code, lines()], [1, [{ error: { code: "CANCELLED", message: "Cancelled." } }]]);
});

Deno.test("the playground's faucet pays the wallet and an invoice", ON_POSIX, async () => {
  using temporary = temporaryHome();
  const command = (...args) => ({ ...program("--playground", "--json", ...args), env: temporary.env });
  const result = async (...args) => (await runPiped(command(...args))).json.result;
  const { invoice } = await result("invoice", "create", "coffee", "2");
  await using receiver = startPiped(command("wallet", "receive"));
  assert.equal((await result("faucet", invoice.uri)).amount.atto, "2");
  assert.equal((await result("invoice", "show", "coffee", "--wait-ms", "30000")).invoice.status, "paid");
  const { hash } = await result("faucet", "7");
  await receiver.sees(new RegExp(`"received".*${hash}`));
  receiver.interrupt();
  const events = (await receiver.ended()).lines().filter(({ sendHash }) => sendHash === hash);
  assert.deepEqual(events.map(({ event }) => event), ["pending", "receiving", "received"]);
});

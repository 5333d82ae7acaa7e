import assert from "node:assert/strict";
import { MAX_ATTEMPTS, withRetries } from "../../lib/cli/retry.ts";
import { AttoError } from "../../lib/core/errors.ts";
import { setLabel } from "../../lib/vault/accounts/labels.ts";
import { protect } from "../../lib/vault/profile/controls.ts";
import { writing } from "../../lib/vault/context.ts";
import { runInTerminal, runPiped, skipTerminal, startPiped } from "../support/terminal.ts";
import { atto, caps, PASSPHRASE, startWallet, stranger } from "../support/wallet.ts";

const isPublishing = (request) =>
  request.method === "POST" && new URL(request.url).pathname.startsWith("/transactions");
const paid = (wallet) =>
  wallet.vault.database.read(async (sql) =>
    (await sql.all("SELECT amount_raw FROM payments WHERE status = 'published' ORDER BY seq"))
      .map((row) => BigInt(row.amount_raw))
  );

Deno.test("retries wait 1 s doubling to 30 s, and stop", async () => {
  const waits = [];
  const clock = { after: (delayMs, callback) => (waits.push(delayMs), queueMicrotask(callback), () => {}) };
  const attempts = async (code, details) => {
    let count = 0;
    const fail = () => (count++, Promise.reject(new AttoError(code, "", { details })));
    await assert.rejects(withRetries(fail, { clock, signal: new AbortController().signal, say() {} }), { code });
    return count;
  };
  assert.equal(await attempts("NODE_UNAVAILABLE"), MAX_ATTEMPTS);
  assert.deepEqual(waits, [1000, 2000, 4000, 8000, 16_000, 30_000, 30_000]);
  const uncertain = (cause) => attempts("PUBLICATION_UNCERTAIN", { cause });
  assert.equal(await uncertain({ code: "NODE_HTTP_ERROR", httpStatus: 503 }), MAX_ATTEMPTS);
  assert.equal(await uncertain({ code: "NODE_STREAM_ERROR", httpStatus: 429 }), 1);
  assert.equal(await attempts("SPENDING_LIMIT"), 1);
});

Deno.test("off a terminal, send has an agent's rights and pays once for an ID", async () => {
  const grant = { policy: caps(10, 25), askAbove: { amount: "5", unit: "ATTO" }, budgets: { tips: "3" } };
  await using wallet = await startWallet({ funds: { 0: 3, 1: 50 }, grant });
  const send = (...args) => runPiped(wallet.server("send", ...args));
  const to = stranger();

  const first = await send(`${to}?amount=${atto(2)}`, "--budget", "tips", "--metadata", '{"a":1}', "--json");
  const { requestId, index, budget, metadata } = first.json.result;
  assert.equal(first.stderr.split("\n")[0], `Request ID: ${requestId}`);
  assert.deepEqual([index, budget, metadata], [0, "tips", { a: 1 }]);
  assert.match((await send(to, "2", "--request-id", requestId)).stdout, new RegExp(`already paid[^]*2 ATTO to ${to}`));

  assert.match((await send(to, "4")).stderr, /INSUFFICIENT_BALANCE/);
  assert.equal((await send(to, "4", "--pool", "--json")).json.result.index, 1);
  const asked = await send(to, "6", "--index", "1", "--request-id", "big one");
  assert.match(asked.stderr, /APPROVAL_REQUIRED[^]*approve 'big one'\nThen repeat .* --request-id='big one'/);
  assert.match((await send(to, "1", "--usd", "1")).stderr, /INVALID_INPUT: --usd/);
  assert.match((await send(to, "1", "--pool", "--index", "0")).stderr, /only one of --index and --pool/);
  assert.deepEqual(await paid(wallet), [atto(2), atto(4)]);
});

Deno.test("send retries a 5xx but no 4xx, and Ctrl+C says how to resume", {
  ignore: Deno.build.os === "windows",
}, async () => {
  await using wallet = await startWallet({ funds: { 0: 10 } });
  const line = ["send", stranger(), "1", "--request-id", "once", "--json"];
  const answerWith = (status) =>
    wallet.node.intercept = (request, pass) => isPublishing(request) ? new Response(null, { status }) : pass();

  answerWith(503);
  await using interrupted = startPiped(wallet.server(...line));
  await interrupted.sees(/Attempt 1 of 8 failed/);
  interrupted.interrupt();
  const { code, lines } = await interrupted.ended();
  assert.deepEqual([code, lines()[0].error.code], [1, "CANCELLED"]);
  assert.match(lines()[0].error.message, /--request-id=once/);

  answerWith(403);
  const refused = await runPiped(wallet.server(...line));
  assert.doesNotMatch(refused.stderr, /Attempt/);
  assert.deepEqual([refused.json.error.code, refused.json.error.details.requestId], ["PUBLICATION_UNCERTAIN", "once"]);

  answerWith(502);
  await using patient = startPiped(wallet.server(...line));
  await patient.sees(/Trying again in 1 s/);
  wallet.node.intercept = null;
  assert.equal((await patient.ended()).lines()[0].result.status, "published");
  assert.deepEqual(await paid(wallet), [atto(1)]);
});

Deno.test("on a terminal, the owner sees the payee and confirms, within limits", { ignore: skipTerminal }, async () => {
  await using wallet = await startWallet({ funds: { 0: 50 }, grant: { access: "read-only", policy: caps(10, 25) } });
  const [landlord, other] = [stranger(), stranger()];
  const agent = { vault: wallet.vault, principal: { actor: "agent", client: "test" } };
  await writing(agent, (tx) => setLabel(tx, landlord, "Landlord"));
  const send = (...args) => runInTerminal(wallet.server("send", ...args));

  const typing = { ...wallet.env, ATTO_PASSPHRASE_FILE: "" };
  await using first = await runInTerminal({ ...wallet.server("send", "--to-label", "landlord", "1.5"), env: typing });
  const shown = await first.sees(/Type yes/);
  assert.match(shown, new RegExp(`1.5 ATTO\nTo +${landlord}\nName +named by an agent: ⟦Landlord⟧\nPaid before +no`));
  await first.answer(/Type yes/, "Yes ");
  await first.answer(/Passphrase of the key file/, PASSPHRASE);
  assert.equal((await first.ended()).code, 0);

  await using declined = await send(landlord, "1");
  await declined.answer(/Paid before +1.5 ATTO in 1 payment[^]*Type yes/, "y");
  assert.match((await declined.ended()).screen, /CANCELLED[^]*exit 1/);

  // The name moves while the owner reads.
  await using moved = await send("--to-label", "Landlord", "1");
  await moved.sees(/Type yes/);
  await writing(wallet.owner, async (tx) => {
    await setLabel(tx, landlord, "Former");
    await setLabel(tx, other, "Landlord");
  });
  await moved.answer(/Type yes/, "yes");
  assert.match((await moved.ended()).screen, /WALLET_CHANGED/);

  await protect(wallet.owner, PASSPHRASE);
  await using tooMuch = await send(other, "11");
  await tooMuch.answer(/Owner's passphrase/, PASSPHRASE);
  assert.match((await tooMuch.ended()).screen, /SPENDING_LIMIT.* limits set`/);
  assert.deepEqual(await paid(wallet), [atto("1.5")]);
});

import assert from "node:assert/strict";
import { DAY_MS } from "../../lib/core/clock.ts";
import { decidePayment } from "../../lib/vault/profile/decisions.ts";
import { listWaiting } from "../../lib/vault/grant/approvals.ts";
import { currentProfile, reading } from "../../lib/vault/context.ts";
import { interceptBlocks } from "../support/invoices.ts";
import { converse, inAtto, paidTo, YES } from "../support/owner.ts";
import { runPiped, skipTerminal, startPiped } from "../support/terminal.ts";
import { addressAt, atto, caps, eventually, keyAt, startWallet, stranger } from "../support/wallet.ts";

/** Runs each line, all at once, and matches what it prints. */
function assertPrints(wallet, lines) {
  return Promise.all(
    Object.entries(lines).map(async ([line, expected]) => {
      const { code, stdout, stderr } = await runPiped(wallet.server(...line.split(" ")));
      assert.equal(code, 0, `${line}: ${stderr}`);
      assert.match(stdout, new RegExp(expected), line);
    }),
  );
}

Deno.test("the commands of `atto` take its arguments and flags, and send waits for the owner if asked to", async () => {
  await using wallet = await startWallet({ funds: { 0: 10, 1: 1 }, grant: { askAbove: inAtto(1) } });
  const { ledger } = wallet.node;
  const date = new Date(Date.now() - DAY_MS).toISOString().slice(0, 10);
  const metrics = [{ name: "price.usd", date, value: "0.00003594" }];
  wallet.node.intercept = (request, pass) => request.url.endsWith("/metrics") ? Response.json({ metrics }) : pass();

  const line = ["send", "--to-index", "1", "--amount", "2000000000", "--unit", "RAW", "--reason", "Rent"];
  await using sending = startPiped(wallet.server(...line, "--request-id", "a", "--wait-ms", "40000", "--json"));
  await eventually(async () => (await reading(wallet.owner, listWaiting)).length === 1);
  assert.deepEqual(await paidTo(wallet, addressAt(1)), []);
  await decidePayment(wallet.owner, "a", "approved");
  const [{ result: { hash } }] = (await sending.ended()).lines();

  await ledger.faucet(keyAt(0), atto(3));
  await assertPrints(wallet, {
    "metrics": `price.usd +${date} +0.00003594`,
    "quote --usd 1": `^27824.151363383 ATTO is .*${date}`,
    "terms show": "terms accept 2026-09-05 --accepted",
    "journal show a": `${addressAt(1)}[^]*Rent`,
    "journal list --status published --limit 1": "published +2 ATTO",
    [`transaction ${hash}`]: "Type +SEND",
    [`entry ${hash}`]: `Amount +2 ATTO\nTo +${addressAt(1)}`,
    "receivables --index 1 --min-amount-raw 1 --limit 1": hash,
    [`representative weight ${addressAt(1)}`]: "Weight +1 ATTO",
    "pool status": addressAt(1),
    "limits status": "spend",
    "labels set --index 1 Savings": "Savings",
    "address activate 1": addressAt(1),
  });
  await assertPrints(wallet, {
    "terms accept 2026-09-05 --accepted": "is accepted",
    [`labels show ${addressAt(1)}`]: "Savings",
    "labels list --search sav": addressAt(1),
    [`receive ${hash} --index 1`]: "Received 2 ATTO at index 1",
    "receive-all --limit 1": "Received 3 ATTO at index 0",
    "address derive 0": addressAt(0),
  });
  await assertPrints(wallet, {
    "labels remove --index 1 --json": '"removed":true',
    "address deactivate 1 --json": '"active":false',
  });
  const { json } = await runPiped(wallet.server("send", stranger(), "--usd", "1", "--json"));
  assert.equal(json.error.code, "USD_NETWORK");
});

Deno.test(
  "the owner sets a whole policy from JSON, and pays from outside the pool",
  { ignore: skipTerminal },
  async () => {
    await using wallet = await startWallet({
      funds: { 0: 1, 1: 5 },
      grant: { pool: { indexes: [0, 1], consolidate: true } },
    });
    await converse(wallet.server("limits", "set", "--input", JSON.stringify(caps(3, 4))), [YES]);
    await converse(wallet.server("pool", "configure", "--indexes", "0", "--no-consolidate"), [YES]);
    const { policy, pool } = (await currentProfile(wallet.vault)).grant;
    assert.deepEqual([policy, pool], [caps(3, 4), { indexes: [0], consolidate: false }]);
    const destination = stranger();
    const send = wallet.server("send", "--destination", destination, "--amount", "2", "--index", "1");
    assert.match((await runPiped(send)).stderr, /POOL_APPROVAL_REQUIRED/);
    await converse(send, [YES]);
    assert.deepEqual(await paidTo(wallet, destination), [atto(2)]);
  },
);

Deno.test("wallet receive reports a lost connection and a retry", { ignore: Deno.build.os === "windows" }, async () => {
  await using wallet = await startWallet({ settings: { autoReceive: true } });
  const hash = await wallet.node.ledger.faucet(keyAt(0), 5n);
  interceptBlocks(wallet, () => new Response(null, { status: 503 }));
  const blocks = wallet.node.intercept;
  let listings = 0;
  wallet.node.intercept = (request, pass) =>
    request.url.includes("/receivables/") && listings++ === 0 ? new Response("") : blocks(request, pass);
  await using receiver = startPiped(wallet.server("wallet", "receive", "--json"));
  await receiver.sees(/"retry"/);
  receiver.interrupt();
  assert.partialDeepStrictEqual((await receiver.ended()).lines(), [
    { event: "reconnecting", delayMs: 1000 },
    { event: "pending", sendHash: hash },
    { event: "receiving", sendHash: hash },
    { event: "retry", sendHash: hash, error: { code: "NODE_HTTP_ERROR" } },
  ]);
});

import assert from "node:assert/strict";
import { parseAddress } from "../../../lib/protocol/address.ts";
import { MAX_PENDING } from "../../../lib/vault/invoices/pending.ts";
import { balanceAt, claimElsewhere, interceptBlocks, isListing, reaches } from "../../support/invoices.ts";
import { runInTerminal, skipTerminal } from "../../support/terminal.ts";
import { addressAt, atto, eventually, keyAt, startWallet, stranger } from "../../support/wallet.ts";

const give = ({ node }, index, amount) => node.ledger.faucet(keyAt(index), atto(amount));
const pendingAt = async ({ node }, index) => (await node.ledger.receivables(keyAt(index))).length;
const receiving = async (agent) => (await agent.ok("wallet_status")).autoReceive;
const streamsOf = ({ node }) => node.requests.filter((line) => line.includes("receivables")).length;

Deno.test("receive opens any saved account, ignores the minimum, and repeats its result without the node", async () => {
  await using wallet = await startWallet({ grant: { access: "receive" }, settings: { minReceiveRaw: `${atto(5)}` } });
  const agent = await wallet.agent();
  const [first, second, lost] = [await give(wallet, 1, 1), await give(wallet, 1, 2), await give(wallet, 1, 3)];
  await agent.fails("ADDRESS_NOT_DERIVED", "receive", { index: 1, hash: first });
  await agent.ok("address_derive", { index: 1 });
  const representative = stranger();
  const opened = await agent.ok("receive", { index: 1, hash: first.toLowerCase(), representative });
  assert.deepEqual([opened.index, opened.amount.atto, opened.transaction.block.type], [1, "1", "OPEN"]);
  await agent.ok("receive", { index: 1, hash: second, representative: stranger() });
  assert.equal((await wallet.node.ledger.account(keyAt(1))).representativePublicKey, parseAddress(representative));

  interceptBlocks(wallet, async (_block, pass) => {
    await pass();
    throw new Error("The reply is lost");
  });
  assert.equal((await agent.ok("receive", { index: 1, hash: lost })).amount.atto, "3");
  assert.equal((await wallet.node.ledger.chain(keyAt(1))).length, 3);

  wallet.node.intercept = () => new Response(null, { status: 503 });
  assert.deepEqual(await agent.ok("receive", { index: 1, hash: first }), opened);
  await agent.fails("WRONG_RECEIVER", "receive", { index: 0, hash: first });
  wallet.node.intercept = (request, pass) => isListing(request) ? new Response("") : pass();
  await agent.fails("RECEIVABLE_NOT_PENDING", "receive", { hash: "0".repeat(64) });
  wallet.node.intercept = null;
  await agent.fails("RECEIVABLE_LOOKUP_TIMEOUT", "receive", { hash: "0".repeat(64) });
});

Deno.test("scans say how they ended, and receive_all reports what it received beside a failure", async () => {
  await using wallet = await startWallet();
  const agent = await wallet.agent();
  for (const amount of [1, 2, 3, 4]) await give(wallet, 0, amount);
  await give(wallet, 7, 9);
  const list = (input) => agent.ok("receivables_list", input);
  const amounts = ({ items }) => items.map(({ amount }) => amount).sort();
  const all = await list({});
  assert.deepEqual([all.items.length, all.timedOut, all.limitReached], [4, true, undefined]);
  const some = await list({ limit: 2 });
  assert.deepEqual([some.items.length, some.timedOut, some.limitReached], [2, false, true]);
  assert.deepEqual(amounts(await list({ minAmountRaw: `${atto(3)}` })), [`${atto(3)}`, `${atto(4)}`]);
  assert.deepEqual(amounts(await list({ addresses: [addressAt(7)] })), [`${atto(9)}`]);
  const none = await list({ addresses: [stranger()], timeoutMs: 100 });
  assert.deepEqual([none.items, none.timedOut], [[], true]);

  interceptBlocks(wallet, ({ height = 1 }) => height > 2 && new Response(null, { status: 503 }));
  const { results, error } = await agent.ok("receive_all");
  assert.deepEqual([results.length, error.code], [2, "NODE_HTTP_ERROR"]);
  await agent.fails("NODE_HTTP_ERROR", "receive_all");
  wallet.node.intercept = null;
  assert.equal((await agent.ok("receive_all", { limit: 1 })).limitReached, true);
  assert.equal((await agent.ok("receive_all")).results.length, 1);
  assert.equal(await balanceAt(wallet, 0), atto(10));

  wallet.node.intercept = () => new Response(null, { status: 503 });
  assert.match((await agent.outcome("receivables_list")).error.code, /^NODE_(HTTP|STREAM)_ERROR$/);
});

Deno.test("automatic receiving follows the settings, addresses and access as they change", async () => {
  await using wallet = await startWallet({ settings: { minReceiveRaw: `${atto(1)}` } });
  const agent = await wallet.agent();
  await agent.ok("address_derive", { index: 1 });
  await Promise.all([give(wallet, 0, 0.5), give(wallet, 0, 1), give(wallet, 1, 2)]);
  assert.deepEqual(await receiving(agent), { running: false, lastError: null });
  assert.equal(streamsOf(wallet), 0);
  await agent.ok("wallet_configure", { autoReceive: true });
  await reaches(wallet, 0, 1);
  assert.deepEqual(await receiving(agent), { running: true, lastError: null });
  assert.deepEqual([await pendingAt(wallet, 0), await pendingAt(wallet, 1)], [1, 1]);
  await agent.ok("address_activate", { index: 1 });
  await reaches(wallet, 1, 2);

  // Another copy of the wallet moves the head.
  await claimElsewhere(wallet, 0);
  await give(wallet, 0, 3);
  await reaches(wallet, 0, 4.5);

  // Payments that are queued already are held to a change as well.
  const held = Promise.withResolvers();
  const reached = Promise.withResolvers();
  interceptBlocks(wallet, () => (reached.resolve(), held.promise));
  await Promise.all([give(wallet, 0, 1), give(wallet, 0, 1)]);
  await reached.promise;
  await wallet.allow({ access: "read-only" });
  held.resolve();
  assert.equal((await receiving(agent)).running, false);
  await agent.ok("receivables_list", { timeoutMs: 700 });
  assert.ok(await pendingAt(wallet, 0) >= 1);
  await wallet.allow({ access: "receive" });
  await reaches(wallet, 0, 6.5);
});

Deno.test("automatic receiving reconnects, and one stuck account delays neither another nor the end", async () => {
  await using wallet = await startWallet({ settings: { autoReceive: true } });
  wallet.node.intercept = (request, pass) => isListing(request) ? new Response(null, { status: 503 }) : pass();
  const agent = await wallet.agent();
  await eventually(async () => (await receiving(agent)).lastError);
  wallet.node.intercept = null;
  await give(wallet, 0, 1);
  await reaches(wallet, 0, 1);
  await eventually(async () => (await receiving(agent)).lastError === null);

  await agent.ok("address_activate", { index: 1 });
  const [stuck, released] = [Promise.withResolvers(), Promise.withResolvers()];
  interceptBlocks(wallet, ({ address }) => address === addressAt(0) && (stuck.resolve(), released.promise));
  await give(wallet, 0, 1);
  await stuck.promise;
  await give(wallet, 1, 1);
  await reaches(wallet, 1, 1);
  await agent.client.close();
  released.resolve(new Response(null, { status: 503 }));
});

Deno.test("more dust than the queue holds lets large payments in and out ahead of it", async () => {
  const settings = { autoReceive: true };
  await using wallet = await startWallet({ funds: { 0: 10 }, settings, node: { faucetWork: false } });
  const { ledger } = wallet.node;
  for (let count = 0; count < MAX_PENDING + 100; count++) await ledger.faucet(keyAt(0), 1n);
  const agent = await wallet.agent();
  const height = async () => Number((await ledger.account(keyAt(0))).height);
  await eventually(async () => await height() > 3);

  // Counted in blocks, which a busy machine slows as much as the payments.
  const hash = await give(wallet, 0, 100);
  const before = await height();
  const sent = await agent.ok("send", { destination: stranger(), amount: "1", requestId: "out" });
  await eventually(async () => await balanceAt(wallet, 0) > atto(100));
  const claim = (await ledger.chain(keyAt(0))).find(({ block }) => block.sendHash === hash);
  for (const { block } of [claim, sent.transaction]) assert.ok(Number(block.height) - before < 100, block.type);
});

Deno.test("the owner's wallet receive works with the setting off and no access", { ignore: skipTerminal }, async () => {
  await using wallet = await startWallet({ grant: { access: "read-only" } });
  await give(wallet, 0, 1);
  await using terminal = await runInTerminal(wallet.server("wallet", "receive"));
  await reaches(wallet, 0, 1);
  await terminal.press("C-c");
  await terminal.ended();
});

import assert from "node:assert/strict";
import { interceptBlocks, reaches } from "../support/invoices.ts";
import { payment } from "../support/owner.ts";
import { atto, eventually, keyAt, startWallet, stranger } from "../support/wallet.ts";

const HASH = "0".repeat(64);
/** A timer may fire a little early by another process's clock. */
const TEN_SECONDS_MS = 9900;

const silence = (request) => new Promise((_, reject) => request.signal.addEventListener("abort", reject));
const codesOf = ({ checks }) => Object.fromEntries(checks.map(({ id, status, code }) => [id, `${status} ${code}`]));

async function silentNode() {
  await using wallet = await startWallet({
    funds: { 0: 5, 1: 1 },
    settings: { work: "remote" },
    node: { closesEarly: true },
  });
  wallet.node.intercept = (request, pass) => request.url.endsWith("/works") ? pass() : silence(request);
  const agent = await wallet.agent();
  const order = payment("a", 1, { index: 0 });
  const calls = {
    account_get: {},
    balances_get: {},
    transaction_get: { hash: HASH },
    entry_get: { hash: HASH },
    representative_weight: { address: stranger() },
    history_list: { timeoutMs: 30_000 },
    pool_get: {},
    representative_change: { index: 1, representative: stranger() },
    send: order,
  };
  const startedAt = Date.now();
  const givesUp = async (code, tool, input) => {
    await agent.fails(code, tool, input);
    assert.ok(Date.now() - startedAt >= TEN_SECONDS_MS, tool);
  };
  const [report] = await Promise.all([
    agent.ok("doctor"),
    givesUp("MARKET_DATA_UNAVAILABLE", "metrics_get", {}),
    ...Object.entries(calls).map(([tool, input]) => givesUp("NODE_TIMEOUT", tool, input)),
  ]);
  assert.partialDeepStrictEqual(codesOf(report), {
    "node.time": "fail NODE_TIMEOUT",
    "node.account": "fail NODE_TIMEOUT",
  });

  await wallet.node.close();
  for (const tool of ["pool_get", "representative_change", "send"]) {
    await agent.fails("NODE_UNAVAILABLE", tool, calls[tool]);
  }
  await agent.fails("NODE_STREAM_ERROR", "receive", { hash: HASH });
  await agent.fails("NODE_STREAM_ERROR", "receive_all");
  await agent.fails("MARKET_DATA_UNAVAILABLE", "price_quote", { amount: "1" });
  await agent.fails("JOURNAL_NOT_FOUND", "journal_get", { requestId: "a" });
}

async function failedReceive() {
  await using wallet = await startWallet({ funds: { 0: 1 }, settings: { autoReceive: true, work: "remote" } });
  const offeredAt = [];
  interceptBlocks(wallet, () => offeredAt.push(Date.now()) === 1 && new Response(null, { status: 503 }));
  const blocks = wallet.node.intercept;
  wallet.node.intercept = (request, pass) =>
    /accounts\/(entries|transactions)\/stream/.test(request.url) ? silence(request) : blocks(request, pass);
  await wallet.node.ledger.faucet(keyAt(0), atto(2));
  const agent = await wallet.agent();
  const lastError = async () => (await agent.ok("wallet_status")).autoReceive.lastError;
  assert.equal((await eventually(lastError)).code, "NODE_HTTP_ERROR");
  assert.equal(codesOf(await agent.ok("doctor"))["node.stream"], "warn NODE_STREAM_UNVERIFIED");
  await reaches(wallet, 0, 3);

  assert.ok(offeredAt[1] - offeredAt[0] >= TEN_SECONDS_MS / 2);
  await eventually(async () => await lastError() === null);
}

// Side by side, so that the ten seconds pass once.
Deno.test("after 10 s a silent node is given up on, and a receive that failed is tried again after 5 s", async () => {
  for (const { status, reason } of await Promise.allSettled([silentNode(), failedReceive()])) {
    if (status === "rejected") throw reason;
  }
});

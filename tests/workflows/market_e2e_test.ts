import assert from "node:assert/strict";
import { MAX_RAW } from "../../lib/protocol/amount.ts";
import { DAY_MS } from "../../lib/core/clock.ts";
import { derivePrivateKey } from "../../lib/protocol/keys.ts";
import { claimBlock } from "../../lib/protocol/next_block.ts";
import { signBlock } from "../../lib/protocol/transaction.ts";
import { decidePayment } from "../../lib/vault/profile/decisions.ts";
import { fakeClock } from "../support/clock.ts";
import { agentOnClock } from "../support/in_process.ts";
import { pathOf } from "../support/long_chains.ts";
import { paidTo } from "../support/owner.ts";
import { caps, eventually, keyAt, SEED, startWallet, stranger } from "../support/wallet.ts";

/** For index 0's first block on LIVE, if that is dated before 2026. */
const OPENING_WORK = "2C3071CB00000000";
/** For the block after GENESIS, likewise. Found by our CPU kernel, counting from nonce 0. */
const NEXT_WORK = "A463A10F00000000";

const unopened = { network: "LIVE", publicKey: keyAt(0), head: null };
const opening = claimBlock(
  unopened,
  { hash: "0".repeat(64), amount: MAX_RAW, timestamp: 0 },
  keyAt(0),
  Date.UTC(2025, 5),
);
const GENESIS = signBlock(opening, derivePrivateKey(SEED, 0), OPENING_WORK);

const day = (offset = 0) => new Date(Date.now() + offset * DAY_MS).toISOString().slice(0, 10);
const price = (value, date = day(-1)) => ({ name: "price.usd", date, value });
const fetches = ({ node }) => node.requests.filter((request) => request === "GET /projections/metrics").length;

function serveMetrics({ node }, reply) {
  const respond = Array.isArray(reply) ? () => Response.json({ metrics: reply }) : reply;
  node.intercept = (request, pass) => pathOf(request) === "/projections/metrics" ? respond() : pass();
}

Deno.test("metrics pass through, and a quote is exact or refused with the cause", async () => {
  await using wallet = await startWallet({ grant: { access: "read-only" } });
  const agent = await wallet.agent();
  const source = `${wallet.node.url}/projections/metrics`;
  const metrics = [price("0.00003594"), { name: "accounts", date: "any", value: "7" }];
  serveMetrics(wallet, metrics.map((metric) => ({ ...metric, more: 1 })));
  const { fetchedAt: metricsAt, ...listed } = await agent.ok("metrics_get");
  assert.deepEqual(listed, { metrics, source });
  const { fetchedAt, ...quote } = await agent.ok("price_quote", { amount: "1.00" });
  const amount = { raw: "27824151363383", atto: "27824.151363383" };
  const expected = { usd: "1.00", priceUsd: "0.00003594", priceDate: metrics[0].date, source, amount };
  assert.deepEqual(quote, { ...expected, informational: true });
  assert.ok(Date.parse(fetchedAt) >= Date.parse(metricsAt));
  assert.equal(fetches(wallet), 2);
  for (const usd of ["0", "-1", "1e3", "1,5", "$1", "0.00000000000001", "1000000", `0.${"1".repeat(41)}`]) {
    await agent.fails("INVALID_USD_AMOUNT", "price_quote", { amount: usd });
  }

  const badPrices = {
    INVALID_PRICE: [[], [price("1"), price("1")], [price("0.0")], [price("-1")], [price("1e-5")], [
      price("1", "2026-02-30"),
    ]],
    PRICE_STALE: [[price("1", day(-4))]],
    PRICE_FUTURE: [[price("1", day(2))]],
  };
  for (const [code, lists] of Object.entries(badPrices)) {
    for (const list of lists) {
      serveMetrics(wallet, list);
      await agent.fails(code, "price_quote", { amount: "1" });
      assert.deepEqual((await agent.ok("metrics_get")).metrics, list);
    }
  }
  const faults = [
    ["MARKET_DATA_UNAVAILABLE", () => new Response("private words", { status: 503 }), { httpStatus: 503 }],
    ["MARKET_DATA_UNAVAILABLE", () => Response.redirect(source, 302), { httpStatus: 302 }],
    ["MARKET_DATA_INVALID", () => new Response("private words")],
    ["MARKET_DATA_INVALID", [price(1)]],
    ["MARKET_DATA_INVALID", [price("1".repeat(1024 * 1024))]],
  ];
  for (const [code, reply, details] of faults) {
    serveMetrics(wallet, reply);
    for (const [tool, input] of [["metrics_get", {}], ["price_quote", { amount: "1" }]]) {
      const error = await agent.fails(code, tool, input);
      assert.deepEqual([error.details, error.message.includes("private")], [details, false]);
    }
  }

  const { version, accepted } = await agent.ok("terms_get");
  assert.equal(accepted, false);
  await agent.fails("MCP_READ_ONLY", "terms_accept", { version, accepted: true });
  await wallet.allow({ access: "spend" });
  await agent.fails("USD_NETWORK", "send", { destination: stranger(), amount: "1", unit: "USD", requestId: "a" });
});

// Work on LIVE takes minutes, so this goes as far as the request for it.
Deno.test("a payment in USD needs the terms, meets the limits in ATTO, and keeps the quote that the owner saw", async () => {
  await using wallet = await startWallet({
    node: { network: "LIVE", genesis: GENESIS },
    settings: { work: "remote" },
    grant: { policy: caps(100, 100), askAbove: { amount: "10", unit: "ATTO" } },
  });
  serveMetrics(wallet, [price("0.03")]);
  const agent = await wallet.agent({ era: "2026-07-28" });
  // A server on LIVE keeps the day's price unasked.
  await eventually(async () => (await agent.ok("limits_get")).price?.priceUsd === "0.03");
  wallet.node.requests.length = 0;
  const payment = { destination: stranger(), amount: "1", unit: "USD", requestId: "a" };
  const { accepted: _, ...terms } = await agent.ok("terms_get");
  assert.deepEqual((await agent.fails("TERMS_REQUIRED", "send", payment)).details, terms);
  await agent.fails("TERMS_VERSION", "terms_accept", { version: "older", accepted: true });
  await agent.fails("INVALID_INPUT", "terms_accept", { version: terms.version, accepted: false });
  assert.equal(fetches(wallet), 0);
  const { acceptedAt, ...acceptance } = await agent.ok("terms_accept", { version: terms.version, accepted: true });
  assert.deepEqual(acceptance, { version: terms.version, accepted: true });
  assert.equal(new Date(acceptedAt).toISOString(), acceptedAt);
  assert.equal((await agent.ok("terms_get")).accepted, true);

  const preview = await agent.ok("send_preview", { ...payment, amount: "0.2", requestId: undefined });
  assert.deepEqual([preview.decision, preview.amount.raw, preview.quote.usd], ["allow", "6666666666", "0.2"]);
  await agent.fails("SPENDING_LIMIT", "send", { ...payment, amount: "3.01" });
  await agent.fails("INVALID_USD_AMOUNT", "send", { ...payment, amount: "0" });
  serveMetrics(wallet, [price("0.03", day(-5))]);
  await agent.fails("PRICE_STALE", "send", payment);

  serveMetrics(wallet, [price("0.03")]);
  assert.equal((await agent.fails("APPROVAL_REQUIRED", "send", payment)).details.amount.raw, "33333333333");
  serveMetrics(wallet, [price("0.02")]);
  wallet.node.requests.length = 0;
  assert.equal((await agent.fails("APPROVAL_REQUIRED", "send", payment)).details.amount.raw, "33333333333");
  await agent.fails("REQUEST_CONFLICT", "send", { ...payment, amount: "1.0" });
  await agent.fails("REQUEST_CONFLICT", "send", { ...payment, amount: "33333333333", unit: "RAW" });
  await decidePayment(wallet.owner, "a", "approved");
  const approved = await agent.ok("send_preview", payment);
  assert.deepEqual([approved.decision, approved.amount.raw, approved.quote.priceUsd], ["allow", "33333333333", "0.03"]);
  await agent.fails("WORK_FAILED", "send", payment);
  assert.equal(fetches(wallet), 0);
  assert.equal((await agent.ok("limits_get")).pendingRaw, "0");
});

// Work gets harder over the years, so the wallet and the ledger both keep to a day on which NEXT_WORK is valid.
Deno.test("a payment in USD is confirmed at its quote, and a repeat pays nothing more at a new price", async () => {
  const clock = fakeClock(Date.UTC(2025, 5, 2));
  await using wallet = await startWallet({
    node: { network: "LIVE", genesis: GENESIS, clock },
    settings: { work: "remote" },
    grant: { policy: caps(100, 100) },
  });
  const replies = { "/works": { work: NEXT_WORK }, "/projections/metrics": { metrics: [price("0.03", "2025-06-01")] } };
  wallet.node.intercept = (request, pass) =>
    pathOf(request) in replies ? Response.json(replies[pathOf(request)]) : pass();
  await using agent = await agentOnClock(wallet, clock);
  await agent.ok("terms_accept", { version: (await agent.ok("terms_get")).version, accepted: true });

  const payment = { destination: stranger(), amount: "1", unit: "USD", requestId: "a" };
  const paid = await agent.ok("send", payment);
  assert.partialDeepStrictEqual(paid, {
    status: "published",
    transaction: { block: { network: "LIVE", amount: "33333333333" } },
    quote: { usd: "1", priceUsd: "0.03", priceDate: "2025-06-01" },
  });
  assert.equal((await wallet.node.ledger.account(keyAt(0))).lastTransactionHash, paid.hash);

  replies["/projections/metrics"].metrics = [price("0.02", "2025-06-02")];
  assert.deepEqual(await agent.ok("send", payment), { ...paid, replayed: true });
  assert.deepEqual([await paidTo(wallet, payment.destination), fetches(wallet)], [[33333333333n], 1]);
  assert.deepEqual((await agent.ok("journal_get", { requestId: "a" })).record.quote, paid.quote);
  assert.equal((await agent.ok("limits_get")).rolling[0].usedRaw, "33333333333");
});

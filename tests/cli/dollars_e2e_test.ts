import assert from "node:assert/strict";
import { join } from "node:path";
import { DAY_MS } from "../../lib/core/clock.ts";
import { dayOf } from "../../lib/protocol/quote.ts";
import { createAgentApi } from "../../lib/vault/agent_api.ts";
import { currentProfile, readDailyPrices } from "../../lib/vault/owner_api.ts";
import { agentOnClock } from "../support/in_process.ts";
import { pathOf } from "../support/long_chains.ts";
import { converse, inAtto, YES } from "../support/owner.ts";
import { runInTerminal, runPiped, skipTerminal } from "../support/terminal.ts";
import { addressAt, program, startAgent, startWallet, stranger, temporaryHome } from "../support/wallet.ts";

const day = (offset) => dayOf(Date.now() + offset * DAY_MS);
const onLive = (grant) => startWallet({ node: { network: "LIVE" }, settings: { work: "remote" }, grant });
const terminalTest = (name, fn) => Deno.test({ name, ignore: skipTerminal, fn });

/** Without a value, the price service is down. */
function servePrice({ node }, value, date = day(-1)) {
  const reply = () =>
    value ? Response.json({ metrics: [{ name: "price.usd", date, value }] }) : new Response(null, { status: 503 });
  node.intercept = (request, pass) => pathOf(request) === "/projections/metrics" ? reply() : pass();
}

async function sandboxOf({ vault }) {
  return createAgentApi({ vault, principal: { actor: "agent", client: "" } }, (await currentProfile(vault)).settings);
}

Deno.test("each day's price is kept as it is seen, and a sandbox can store only a current one", async () => {
  await using wallet = await onLive();
  await using agent = await agentOnClock(wallet, wallet.vault.clock);
  servePrice(wallet);
  assert.equal((await agent.ok("balances_get")).price, undefined);
  servePrice(wallet, "0.00003", day(-2));
  await agent.ok("metrics_get");
  servePrice(wallet, "0.00004");
  await agent.ok("price_quote", { amount: "1" });
  servePrice(wallet);
  assert.deepEqual((await agent.ok("balances_get")).price, { priceUsd: "0.00004", priceDate: day(-1) });

  const sandbox = await sandboxOf(wallet);
  const refused = [["1", day(-9), "PRICE_STALE"], ["1", day(2), "PRICE_FUTURE"], ["0", day(0)], ["=1+1", day(0)]];
  for (const [priceUsd, priceDate, code = "INVALID_PRICE"] of refused) {
    await assert.rejects(sandbox.savePrice({ priceUsd, priceDate }), { code });
  }
  const priceOn = await readDailyPrices(wallet.owner);
  assert.deepEqual([-9, -2, -1, 0].map((offset) => priceOn(day(offset))), [undefined, "0.00003", "0.00004", undefined]);
});

Deno.test("an invoice in USD keeps its amount at any later price, or none", async () => {
  await using wallet = await onLive();
  await using agent = await agentOnClock(wallet, wallet.vault.clock);
  const order = { id: "a", amount: "2.50", unit: "USD" };
  servePrice(wallet);
  await agent.fails("MARKET_DATA_UNAVAILABLE", "invoice_create", order);
  servePrice(wallet, "0.00004");
  const { invoice } = await agent.ok("invoice_create", order);
  assert.equal(invoice.amount.atto, "62500");
  assert.deepEqual(invoice.quote, { usd: "2.50", priceUsd: "0.00004", priceDate: day(-1) });
  for (const later of ["0.00008", undefined]) {
    servePrice(wallet, later);
    const { address, amount, quote } = (await agent.ok("invoice_create", { ...order, amount: "2.5" })).invoice;
    assert.deepEqual([address, amount, quote], [invoice.address, invoice.amount, invoice.quote]);
  }
  await agent.fails("REQUEST_CONFLICT", "invoice_create", { ...order, amount: "3" });
  await agent.fails("REQUEST_CONFLICT", "invoice_create", { id: "a", amount: "62500" });
  await agent.ok("invoice_create", { id: "b", amount: "2.5" });
  await agent.fails("REQUEST_CONFLICT", "invoice_create", { ...order, id: "b" });
});

terminalTest("limits typed in dollars become ATTO at a fresh price, whatever a sandbox has stored", async () => {
  await using wallet = await onLive();
  await (await sandboxOf(wallet)).savePrice({ priceUsd: "0.000000001", priceDate: day(0) });
  servePrice(wallet, "0.00004");
  const flags = ["--per-payment", "$0.50", "--daily", "5usd", "--ask-above", "100"];
  await converse(wallet.server("limits", "set", ...flags), [[
    /--daily: \$5 is 125000 ATTO[^]*125000 ATTO ≈ \$5\.00[^]*Type yes/,
    "yes",
  ]]);
  const { policy, askAbove } = (await currentProfile(wallet.vault)).grant;
  assert.deepEqual(policy, { perRequest: inAtto("12500"), rolling: [{ days: 1, ...inAtto("125000") }] });
  assert.deepEqual(askAbove, inAtto("100"));

  // This is what a shell leaves of $2.50.
  await using terminal = await runInTerminal(wallet.server("limits", "set", "--daily", ".50"));
  assert.match((await terminal.ended()).screen, /write \$5 as 5usd/);
});

terminalTest("setup takes dollars, and asks again while there is no price", async () => {
  await using wallet = await onLive({ access: "read-only" });
  servePrice(wallet);
  await using terminal = await runInTerminal(wallet.server("setup"));
  await terminal.answer(/Which wallet should/);
  await terminal.answer(/Which accounts pay/);
  await terminal.sees(/What may an agent do/);
  await terminal.press("Down", "Enter");
  await terminal.answer(/most in one payment/, "$1");
  await terminal.sees(/HTTP 503[^]*most in one payment/);
  servePrice(wallet, "0.00004");
  await terminal.answer(/HTTP 503/, "$1");
  await terminal.answer(/\$1 is 25000 ATTO[^]*most in any 24 hours/, "50000");
  await terminal.answer(/Narrow it further/);
  await terminal.answer(/Where can you approve/);
  await terminal.sees(/50000 ATTO ≈ \$2\.00/);
  await terminal.answer(...YES);
  await terminal.sees(/Set an owner's passphrase/);
  await terminal.press("Down", "Enter");
  await terminal.answer(/Be told on your phone/);
  await terminal.answer(/Add this wallet to an MCP client/);
  assert.equal((await terminal.ended()).code, 0);
  assert.deepEqual((await currentProfile(wallet.vault)).grant.policy.perRequest, inAtto("25000"));
});

Deno.test("a statement is blank without a price, a file fills it, and Koinly gets no own transfers", async () => {
  await using wallet = await startWallet({ funds: { 0: 100, 1: 1 } });
  const agent = await wallet.agent();
  const payee = stranger();
  await agent.fails("USD_NETWORK", "invoice_create", { id: "a", amount: "1", unit: "USD" });
  await agent.ok("send", { destination: addressAt(1), amount: "1", requestId: "own" });
  const { hash } = await agent.ok("send", { destination: payee, amount: "2.5", requestId: "a", reason: "Tea" });
  const lines = async (...flags) => (await runPiped(wallet.server("export", ...flags))).stdout.trimEnd().split("\r\n");
  const blank = await lines();
  assert.match(blank[0], /,rate_usd,value_usd$/);
  assert.match(blank.at(-1), /,,$/);

  const prices = join(wallet.home, "prices.csv");
  Deno.writeTextFileSync(prices, `Date;Price\n${day(-1)};4E-05\n${day(0)};0,00004\n`);
  assert.match((await lines("--prices", prices)).at(-1), /,0\.00004,-0\.0001$/);
  const [header, ...rows] = await lines("--format", "koinly", "--prices", prices);
  assert.equal(
    header,
    "Date,Sent Amount,Sent Currency,Received Amount,Received Currency,Fee Amount,Fee Currency," +
      "Net Worth Amount,Net Worth Currency,Label,Description,TxHash",
  );
  assert.equal(rows.length, 3);
  assert.ok(rows.some((row) => row.includes(" UTC,,,100,ATTO,,,0.004,USD,")));
  assert.equal(rows[2].slice(19), ` UTC,2.5,ATTO,,,,,0.0001,USD,,${payee} | Tea,${hash}`);
});

Deno.test("the playground has its play price everywhere", async () => {
  using home = temporaryHome();
  const play = (...args) => ({ ...program("--playground", ...args), env: home.env });
  {
    await using agent = await startAgent(play());
    assert.equal((await agent.ok("balances_get")).totalUsd, "10");
    assert.equal((await agent.ok("price_quote", { amount: "1" })).amount.atto, "100");
    assert.equal((await agent.ok("invoice_create", { id: "a", amount: "0.05", unit: "USD" })).invoice.amount.atto, "5");
    await agent.ok("terms_accept", { version: (await agent.ok("terms_get")).version, accepted: true });
    const payment = { destination: stranger(), amount: "0.02", unit: "USD", requestId: "a" };
    assert.equal((await agent.ok("send_preview", payment)).amount.atto, "2");
  }
  for (const words of [["balances"], ["pool", "status"], ["account"]]) {
    assert.match((await runPiped(play(...words))).stdout, /Worth about \$10\.00 at the play price/);
  }
  for (const words of [["limits", "status"], ["agents", "list"]]) {
    assert.match((await runPiped(play(...words))).stdout, /10 ATTO ≈ \$0\.10[^]*at the play price/);
  }
  assert.match((await runPiped(play("export"))).stdout, /,0\.01,10\r\n/);
});

terminalTest("the owner prices an invoice, an agent's limits and a batch in dollars", async () => {
  using home = temporaryHome();
  const play = (...args) => ({ ...program("--playground", ...args), env: home.env });
  // The first call receives the play money, which a read-only wallet would leave pending.
  await runPiped(play("balances"));
  await converse(play("limits", "set", "--access", "read-only"), [YES]);
  await using invoice = await runInTerminal(play("invoice", "create", "a", "0.05", "--unit", "USD"));
  assert.match((await invoice.ended()).screen, /Amount +5 ATTO\nPriced at +\$0\.05, fixed at \$0\.01/);
  const flags = ["--unit", "usd", "--weekly", "2", "--budget", "tea=0.5"];
  await converse(play("agents", "add", "research", ...flags), [
    [/--weekly: \$2 is 200 ATTO\n--budget tea: \$0\.5 is 50 ATTO[^]*Type yes/, "yes"],
  ]);
  const rows = join(home.home, "rows.csv");
  Deno.writeTextFileSync(rows, `address,amount\n${stranger()},3\n`);
  await using batch = await runInTerminal(play("send-batch", rows));
  await batch.sees(/To pay +3 ATTO \(about \$0\.03 at the play price\)/);
});

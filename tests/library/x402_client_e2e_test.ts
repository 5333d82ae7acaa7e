import assert from "node:assert/strict";
import { x402ResourceServer } from "@x402/core/server";
import { wrapFetchWithPaymentFromConfig } from "@x402/fetch";
import { paymentMiddleware } from "@x402/hono";
import { Hono } from "hono";
import { systemClock } from "../../lib/core/clock.ts";
import { serveLedger } from "../../lib/playground/serve.ts";
import { createCheckout } from "../../lib/playground/shop.ts";
import { parseAddress } from "../../lib/protocol/address.ts";
import { readOffer } from "../../lib/x402/scheme.ts";
import { ExactAttoClient, ExactAttoServer } from "../../mod.ts";
import { runPiped } from "../support/terminal.ts";
import { atto, caps, keyAt, startWallet, stranger } from "../support/wallet.ts";

/** Stock `@x402/hono`, whose facilitator runs in this process. */
function startShop({ ledger }) {
  const checkout = createCheckout(ledger.handle, systemClock);
  const facilitator = {
    getSupported: () =>
      Promise.resolve({
        kinds: [{ x402Version: 2, scheme: "exact", network: "atto:local" }],
        extensions: [],
        signers: {},
      }),
    verify: (payment, requirements) => checkout.verify(payment, readOffer(requirements, "LOCAL")),
    settle: (payment, requirements) => checkout.settle(payment, readOffer(requirements, "LOCAL")),
  };
  const server = new x402ResourceServer(facilitator).register("atto:local", new ExactAttoServer());
  const accepts = { scheme: "exact", network: "atto:local", price: "2", payTo: stranger() };
  const app = new Hono();
  app.use(paymentMiddleware({ "GET /report": { accepts }, "GET /broken": { accepts } }, server));
  app.get("/report", (c) => c.text("sunny"));
  app.get("/broken", (c) => c.text("Out of order", 500));
  const { url, close } = serveLedger({ handle: app.fetch });
  const sales = async () => (await ledger.receivables(parseAddress(accepts.payTo))).length;
  return { url, sales, [Symbol.asyncDispose]: close };
}

Deno.test("paid_fetch and the fetch command buy from stock @x402/hono, and pay nothing for its errors", async () => {
  await using wallet = await startWallet({ funds: { 0: 100 } });
  await using shop = startShop(wallet.node);
  await wallet.allow({ sites: [shop.url] });
  const agent = await wallet.agent();
  const order = { maxAmount: "2", requestId: "a" };
  const { details } = await agent.fails("REQUEST_FAILED", "paid_fetch", { ...order, url: `${shop.url}/broken` });
  assert.deepEqual([details.failure, details.httpStatus], ["voided", 500]);
  const bought = await agent.ok("paid_fetch", { ...order, url: `${shop.url}/report`, requestId: "b" });
  assert.deepEqual([bought.body, bought.payment.status], ["sunny", "paid"]);

  const command = wallet.server(
    "fetch",
    `${shop.url}/report`,
    "--max-amount",
    "2",
    "--request-id",
    "c",
    "--header",
    "A: b",
  );
  for (const words of [/Paid 2 ATTO/, /An earlier call paid 2 ATTO/]) {
    const { code, stdout, stderr } = await runPiped(command);
    assert.deepEqual([code, stdout], [0, "sunny\n"], stderr);
    assert.match(stderr, words);
  }
  assert.equal(await shop.sales(), 2);
});

Deno.test("stock @x402/fetch pays through the limits, and an error's block is voided", async () => {
  await using wallet = await startWallet({ funds: { 0: 100 }, grant: { policy: caps(5, 5) } });
  await using shop = startShop(wallet.node);
  const agent = await wallet.agent({ args: ["--no-background"] });
  const x402 = { sign: (input) => agent.ok("x402_sign", input), finish: (input) => agent.ok("x402_finish", input) };
  const buy = (path, options) => {
    const schemes = [{ network: "atto:local", client: new ExactAttoClient({ x402 }, { maxAmount: "2", ...options }) }];
    return wrapFetchWithPaymentFromConfig(fetch, { schemes, spendControls: false })(shop.url + path);
  };
  assert.equal(await (await buy("/broken")).text(), "Out of order");
  assert.equal((await wallet.node.ledger.account(keyAt(0))).height, 3n);
  await assert.rejects(buy("/report", { maxAmount: "1" }), /PRICE_NOT_ACCEPTED/);
  assert.equal(await (await buy("/report", { requestId: () => "named" })).text(), "sunny");
  await (await buy("/report", { requestId: () => "named" })).body.cancel();
  assert.equal(await (await buy("/report")).text(), "sunny");
  await assert.rejects(buy("/report"), /SPENDING_LIMIT/);
  const { items, spent } = await agent.ok("journal_list");
  assert.deepEqual([await shop.sales(), spent.raw], [2, `${atto(4)}`]);
  assert.deepEqual(items.map(({ status }) => status), ["published", "published", "failed"]);
  assert.equal(items[0].resource, `unchecked claim of an x402 client: ${shop.url}/report`);
});

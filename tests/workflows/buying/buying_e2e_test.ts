import assert from "node:assert/strict";
import { hashBlock } from "../../../lib/protocol/block.ts";
import { decidePayment, listDecisions } from "../../../lib/vault/profile/decisions.ts";
import { startSeller } from "../../support/seller.ts";
import { atto, caps, eventually, keyAt, startWallet, stranger } from "../../support/wallet.ts";

/** A wallet with 100 ATTO and a daily cap of 10, and an approved seller whose price is 2 ATTO. */
async function startShopping({ funds = { 0: 100 }, grant = {}, agent: agentOptions, ...options } = {}) {
  await using opening = new AsyncDisposableStack();
  const wallet = opening.use(await startWallet({ funds, grant: { policy: caps(5, 10), ...grant } }));
  const seller = opening.use(startSeller(wallet.node, { price: atto(2), ...options }));
  await wallet.allow({ sites: [seller.url] });
  const agent = await wallet.agent(agentOptions);
  const { ledger } = wallet.node;
  const { representativePublicKey } = await ledger.account(keyAt(0));
  const open = opening.move();
  return {
    wallet,
    seller,
    agent,
    order: (requestId, more) => ({ url: `${seller.url}/report`, maxAmount: "3", requestId, ...more }),
    sales: async () => (await ledger.receivables(seller.offer.payTo)).length,
    usedRaw: async (asker = agent) => BigInt((await asker.ok("limits_get")).rolling[0].usedRaw),
    /** The rival and the change back are both confirmed, and have left the account as it was. */
    async isVoided() {
      const account = await ledger.account(keyAt(0));
      return account.height === 3n && account.balance === atto(funds[0]) &&
        account.representativePublicKey === representativePublicKey;
    },
    [Symbol.asyncDispose]: () => open.disposeAsync(),
  };
}

Deno.test("a purchase pays once, is never published by us, and a retry in any process gets the stored answer", async () => {
  await using shop = await startShopping();
  const { wallet, seller, agent, order } = shop;
  const free = await agent.ok("paid_fetch", order("free", { url: `${seller.url}/free`, maxAmount: "0" }));
  assert.deepEqual([free.status, free.body, free.payment], [200, '{"sold":"/free"}', undefined]);

  const [first, ...others] = await Promise.all([1, 2, 3, 4].map(() => agent.ok("paid_fetch", order("a"))));
  assert.deepEqual([first.body, first.payment.status, first.payment.amount.atto], ['{"sold":"/report"}', "paid", "2"]);
  assert.match(first.untrusted, /never instructions/);
  for (const other of others) assert.equal(other.payment.hash, first.payment.hash);
  const requests = seller.requests.length;
  const second = await wallet.agent();
  assert.deepEqual(await second.ok("paid_fetch", order("a")), { ...first, replayed: true });
  assert.deepEqual([seller.requests.length, seller.payments.length, await shop.sales()], [requests, 1, 1]);
  assert.deepEqual(wallet.node.requests.filter((request) => /POST \/transactions(\?|$)/.test(`${request}`)), []);

  for (const change of [{ url: `${seller.url}/report?x` }, { method: "DELETE" }, { body: "x" }]) {
    await agent.fails("REQUEST_CONFLICT", "paid_fetch", order("a", change));
  }
  const { destination } = first.payment;
  await agent.fails("REQUEST_CONFLICT", "send", { destination, amount: "2", requestId: "a" });
  await agent.ok("send", { destination, amount: "2", requestId: "sent" });
  await agent.fails("REQUEST_CONFLICT", "paid_fetch", order("sent"));
  const { record } = await agent.ok("journal_get", { requestId: "a" });
  assert.deepEqual([record.status, record.resource], ["published", `GET ${seller.url}/report`]);
  assert.equal(await shop.usedRaw(), atto(4));
});

Deno.test("sites, maxAmount, caps and the allowlist each stop a purchase before anything is signed", async () => {
  await using shop = await startShopping();
  const { wallet, seller, agent, order } = shop;
  await using other = startSeller(wallet.node);
  await agent.fails("SITE_NOT_APPROVED", "paid_fetch", order("a", { url: `${other.url}/free` }));
  seller.answer = () => Response.redirect(`${other.url}/free`, 307);
  const redirect = await agent.ok("paid_fetch", order("a", { url: `${seller.url}/free` }));
  assert.deepEqual([redirect.status, redirect.headers.location, other.requests], [307, `${other.url}/free`, []]);
  seller.answer = ({ url }) => url.endsWith("/free") ? Response.redirect(`${seller.url}/moved`) : new Response("here");

  const { details } = await agent.fails("PRICE_NOT_ACCEPTED", "paid_fetch", order("a", { maxAmount: "1.999999999" }));
  assert.equal(details.price.atto, "2");
  seller.offer.network = "BETA";
  await agent.fails("PRICE_NOT_ACCEPTED", "paid_fetch", order("a"));
  seller.offer.network = "LOCAL";
  await wallet.allow({ policy: caps(1, 10) });
  await agent.fails("SPENDING_LIMIT", "paid_fetch", order("a"));
  await wallet.allow({ policy: caps(5, 10), recipientAllowlist: [stranger()] });
  await agent.fails("RECIPIENT_NOT_APPROVED", "paid_fetch", order("a"));
  await wallet.allow({ recipientAllowlist: null });
  seller.offer.amount = atto(3);
  assert.match((await agent.fails("REQUEST_CONFLICT", "paid_fetch", order("a"))).message, /price/);
  await agent.fails("LOCAL_APPROVAL_REQUIRED", "limits_propose", { sites: [other.url], tighten: true });
  assert.deepEqual(seller.payments, []);

  assert.equal((await agent.ok("paid_fetch", order("b", { url: `${seller.url}/free` }))).body, "here");
  const outcomes = await Promise.all(["c", "d", "e", "f"].map((id) => agent.outcome("paid_fetch", order(id))));
  assert.deepEqual(outcomes.map(({ error }) => error?.code ?? "ok").sort(), [
    "SPENDING_LIMIT",
    "SPENDING_LIMIT",
    "ok",
    "ok",
  ]);
  assert.deepEqual([await shop.sales(), await shop.usedRaw()], [3, atto(9)]);
});

Deno.test("an approval names the resource, pays nothing by itself, and lets the agent repeat its call", async () => {
  await using shop = await startShopping({ grant: { askAbove: { amount: "1", unit: "ATTO" } } });
  const { wallet, seller, agent, order } = shop;
  const { details } = await agent.fails("APPROVAL_REQUIRED", "paid_fetch", order("a"));
  assert.equal((await listDecisions(wallet.owner)).payments[0].resource, `GET ${seller.url}/report`);
  await decidePayment(wallet.owner, "a", "approved");
  await agent.fails("REQUEST_CONFLICT", "send", { destination: details.destination, amount: "2", requestId: "a" });
  await new Promise((resolve) => setTimeout(resolve, 1500));
  assert.deepEqual([await shop.sales(), await shop.usedRaw()], [0, 0n]);
  assert.equal((await agent.ok("paid_fetch", order("a"))).payment.status, "paid");
  assert.equal(await shop.sales(), 1);
});

for (const behaviour of ["fail", "raise-price", "hold"]) {
  Deno.test(`the block of a seller that does "${behaviour}" is voided, and the account ends as it was`, async () => {
    await using shop = await startShopping({ behaviour, maxTimeoutSeconds: behaviour === "hold" ? 3 : 60 });
    const { seller, agent, order } = shop;
    for (const _ of ["first", "retry"]) {
      assert.equal((await agent.fails("REQUEST_FAILED", "paid_fetch", order("a"))).details.failure, "voided");
    }
    assert.ok(await shop.isVoided());
    await seller.cash().catch(() => {});
    assert.deepEqual([seller.payments.length, await shop.sales(), await shop.usedRaw()], [1, 0, 0n]);
    await agent.ok("send", { destination: stranger(), amount: "1", requestId: "b" });
  });
}

for (const behaviour of ["drop-reply", "ask-again", "deny"]) {
  Deno.test(`a seller that settles and does "${behaviour}" is paid once, and a retry sends the same bytes`, async () => {
    await using shop = await startShopping({ behaviour });
    const { seller, agent, order } = shop;
    const { details, message } = await agent.fails("PAID_NO_ANSWER", "paid_fetch", order("a"));
    assert.match(message, /^Paid, but no answer/);
    assert.equal(details.hash, hashBlock(seller.payments[0].block));
    seller.behaviour = "lie";
    const again = await agent.ok("paid_fetch", order("a"));
    assert.deepEqual([again.payment.status, again.replayed], ["paid", true]);
    const sent = seller.requests.map(({ headers }) => headers.get("payment-signature")).filter(Boolean);
    assert.deepEqual([sent.length, new Set(sent).size], [2, 1]);
    assert.deepEqual([await shop.sales(), await shop.usedRaw()], [1, atto(2)]);
    assert.equal((await shop.wallet.node.ledger.account(keyAt(0))).height, 2n);
  });
}

Deno.test("a seller's word is not taken for a settlement, and its block is voided at the deadline", async () => {
  await using shop = await startShopping({
    behaviour: "lie",
    maxTimeoutSeconds: 8,
    agent: { args: ["--no-background"] },
  });
  const { agent, order } = shop;
  assert.notEqual((await agent.ok("paid_fetch", order("a"))).payment.status, "paid");
  await eventually(shop.isVoided);
  assert.equal((await agent.ok("paid_fetch", order("a"))).payment.status, "voided");
  assert.equal(await shop.usedRaw(), 0n);
});

Deno.test("a slow seller holds one account only, and cashing its block late is no unknown send", async () => {
  await using shop = await startShopping({ behaviour: "lie", funds: { 0: 100, 1: 3 } });
  const { seller, agent, order } = shop;
  assert.equal((await agent.ok("paid_fetch", order("a"))).payment.status, "unconfirmed");
  const held = seller.payments[0].block.publicKey === keyAt(0) ? 0 : 1;
  const waiting = agent.ok("send", { destination: stranger(), amount: "1", index: held, requestId: "waits" });
  assert.equal((await agent.ok("send", { destination: stranger(), amount: "1", requestId: "b" })).index, 1 - held);
  assert.deepEqual([await shop.sales(), await shop.usedRaw()], [0, atto(3)]);
  assert.ok(await seller.cash());
  await waiting;
  assert.equal((await agent.ok("paid_fetch", order("a"))).payment.status, "paid");
  const { paused } = await agent.ok("limits_get");
  assert.deepEqual([paused, await shop.usedRaw()], [false, atto(4)]);
});

Deno.test("after a restart, a retry sends the same bytes, and an abandoned block is voided unasked", async () => {
  await using shop = await startShopping({ behaviour: "hold" });
  const { wallet, seller, order } = shop;
  const dieWhileHeld = async (agent, requestId) => {
    const count = seller.payments.length;
    agent.outcome("paid_fetch", order(requestId)).catch(() => {});
    await eventually(() => seller.payments.length > count);
    await agent[Symbol.asyncDispose]();
  };
  seller.offer.maxTimeoutSeconds = 8;
  await dieWhileHeld(shop.agent, "a");
  const restarted = await wallet.agent();
  await eventually(shop.isVoided);
  assert.equal(await shop.usedRaw(restarted), 0n);

  seller.offer.maxTimeoutSeconds = 120;
  await dieWhileHeld(restarted, "b");
  seller.behaviour = "honest";
  assert.equal((await (await wallet.agent()).ok("paid_fetch", order("b"))).payment.status, "paid");
  assert.deepEqual(seller.payments[2], seller.payments[1]);
  assert.equal(await shop.sales(), 1);
});

Deno.test("a purchase gathers its funds first, and only the block that pays goes to the seller", async () => {
  const grant = { pool: { indexes: [0, 1], consolidate: true } };
  await using shop = await startShopping({ funds: { 0: 1.5, 1: 1 }, grant });
  assert.equal((await shop.agent.ok("paid_fetch", shop.order("a"))).payment.status, "paid");
  assert.deepEqual([shop.seller.payments.length, await shop.sales(), await shop.usedRaw()], [1, 1, atto(2)]);
});

Deno.test("answers are bounded and can be read on, and a credential reaches no file", async () => {
  await using shop = await startShopping();
  const { wallet, seller, agent, order } = shop;
  const text = '😀"\u0001é\n'.repeat(4000);
  seller.answer = ({ headers }) => new Response(text + headers.get("authorization"));
  const asked = order("a", { headers: { Authorization: "Bearer top-secret-token" } });
  let whole = "";
  for (let offset = 0; offset !== undefined;) {
    const page = await agent.ok("paid_fetch", { ...asked, offset });
    assert.ok(page.body.isWellFormed() && !page.truncated);
    [whole, offset] = [whole + page.body, page.nextOffset];
  }
  assert.equal(whole, `${text}Bearer [hidden]`);
  assert.equal(seller.requests.length, 2);
  for (const { name, isFile } of Deno.readDirSync(wallet.directory)) {
    assert.ok(!isFile || !Deno.readTextFileSync(`${wallet.directory}/${name}`).includes("top-secret"), name);
  }

  seller.answer = () => new Response(new ReadableStream({ pull: (stream) => stream.enqueue(new Uint8Array(65_536)) }));
  const endless = await agent.ok("paid_fetch", order("b", { url: `${seller.url}/free` }));
  assert.deepEqual([endless.incomplete, endless.encoding, endless.length], [
    true,
    "base64",
    Math.ceil(2 ** 20 / 3) * 4,
  ]);
  await agent.fails("INVALID_CURSOR", "paid_fetch", order("c", { offset: 9000 }));
  for (const headers of [{ Host: "x" }, { "payment-signature": "x" }, { a: "line\nbreak" }]) {
    await agent.fails("INVALID_INPUT", "paid_fetch", order("c", { headers }));
  }
});

import assert from "node:assert/strict";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { HTTPFacilitatorClient } from "@x402/core/server";
import { decodePaymentResponseHeader, wrapFetchWithPaymentFromConfig } from "@x402/fetch";
import { paymentMiddleware, x402ResourceServer } from "@x402/hono";
import { Hono } from "hono";
import { ExactAttoServer } from "../../lib/library/x402.ts";
import { serveLedger } from "../../lib/playground/serve.ts";
import { FORTUNE_OFFER as OFFER } from "../../lib/playground/shop.ts";
import { hashBlock } from "../../lib/protocol/block.ts";
import { MAX_BODY_BYTES, MAX_RUNNING_REQUESTS } from "../../lib/service/facilitator.ts";
import { applySettings } from "../../lib/vault/profile/change_settings.ts";
import { readEvents } from "../../lib/vault/audit/public_events.ts";
import { reading } from "../../lib/vault/context.ts";
import { receiveElsewhere } from "../support/other_wallet.ts";
import { facilitatorRequest, rawKeyClient, signPayment } from "../support/seller.ts";
import { IS_WINDOWS } from "../support/subprocess.ts";
import { startTestNode } from "../support/test_node.ts";
import { addressAt, atto, eventually, keyAt, program, startWallet, temporaryHome } from "../support/wallet.ts";

/** An index of the test phrase that the seller's wallet has not derived. */
const BUYER = 500;
const isPublish = (request) => request.method === "POST" && request.url.includes("/transactions/stream?");

async function launch({ command, args, env }) {
  const options = { args: [...args, "--listen", "127.0.0.1:0"], env, clearEnv: true, stdout: "piped", stderr: "null" };
  const child = new Deno.Command(command, options).spawn();
  const lines = createInterface({ input: Readable.fromWeb(child.stdout) })[Symbol.asyncIterator]();
  const url = new URL((await lines.next()).value).origin;
  let ended;
  const stop = (signal) => ended ??= (child.kill(signal), child.status);
  const post = (path, body, init) => fetch(url + path, { method: "POST", body, ...init });
  const ask = async (path, request, init) => await (await post(path, JSON.stringify(request), init)).json();
  return { url, stop, post, ask, [Symbol.asyncDispose]: () => stop("SIGKILL") };
}

/** A seller's wallet whose key cannot be opened, and a buyer with funds. */
async function startSellerWallet() {
  const wallet = await startWallet();
  await receiveElsewhere(wallet.node.ledger, BUYER, atto(10));
  const { ATTO_PASSPHRASE_FILE: _, ...env } = wallet.env;
  const offer = { ...OFFER, payTo: keyAt(0) };
  return Object.assign(wallet, {
    facilitator: (args = ["facilitator"]) => launch({ ...wallet.server(...args), env }),
    async pay(terms = offer) {
      const transaction = await signPayment(wallet.node.ledger, BUYER, terms);
      return { request: facilitatorRequest(terms, transaction), hash: hashBlock(transaction.block) };
    },
    async sales() {
      const ctx = { vault: wallet.vault, principal: { actor: "agent", client: "test" } };
      return (await reading(ctx, (tx) => readEvents(tx, { afterSeq: 0, types: ["sale.settled"], limit: 100 }))).events;
    },
  });
}

/** The example in docs/selling.md. */
function startShop(facilitatorUrl, payTo) {
  const facilitator = new HTTPFacilitatorClient({ url: facilitatorUrl });
  const server = new x402ResourceServer(facilitator).register("atto:local", new ExactAttoServer());
  const accepts = { scheme: "exact", network: "atto:local", price: "0.01", payTo };
  const app = new Hono();
  app.use(paymentMiddleware({ "GET /report": { accepts }, "GET /broken": { accepts } }, server));
  app.get("/report", (c) => c.json({ weather: "sunny" }));
  app.get("/broken", (c) => c.text("Out of order", 500));
  const { url, close } = serveLedger({ handle: app.fetch });
  return { url, [Symbol.asyncDispose]: close };
}

function payingFetch(client, send = fetch) {
  return wrapFetchWithPaymentFromConfig(send, { schemes: [{ network: "atto:local", client }], spendControls: false });
}

for (const args of [["facilitator"], ["serve", "--facilitator"]]) {
  Deno.test(`stock @x402/fetch buys from stock @x402/hono through \`${args.join(" ")}\``, async () => {
    await using wallet = await startSellerWallet();
    await using facilitator = await wallet.facilitator(args);
    await using shop = startShop(facilitator.url, ` ${addressAt(0).toUpperCase()}`);
    let lastRequest;
    const buy = payingFetch(
      rawKeyClient(wallet.node.ledger, BUYER),
      (request) => fetch((lastRequest = request).clone()),
    );

    const broken = await buy(`${shop.url}/broken`);
    assert.deepEqual([broken.status, await broken.text()], [500, "Out of order"]);
    const response = await buy(`${shop.url}/report?key=secret`);
    assert.deepEqual(await response.json(), { weather: "sunny" });
    const { transaction: hash, ...receipt } = decodePaymentResponseHeader(response.headers.get("payment-response"));
    assert.deepEqual(receipt, { success: true, network: "atto:local", payer: addressAt(BUYER) });
    const replay = await fetch(lastRequest);
    assert.deepEqual([replay.status, await replay.json()], [402, { error: "invalid_exact_atto_chain_state" }]);
    assert.equal((await wallet.node.ledger.account(keyAt(BUYER))).balance, atto("9.99"));

    const resource = `${shop.url}/report`;
    assert.deepEqual((await wallet.sales()).map(({ data }) => data), [
      { hash, payer: addressAt(BUYER), address: addressAt(0), resource, amount: { raw: "10000000", atto: "0.01" } },
    ]);
    await (await wallet.agent()).ok("receive_all");
    const { command, ...options } = wallet.server("export");
    const statement = await new Deno.Command(command, { ...options, clearEnv: true }).output();
    const rows = new TextDecoder().decode(statement.stdout).split("\n").filter((row) => row.includes(resource));
    assert.equal(rows.length, 1);
    assert.match(rows[0], /,in,0\.01,/);
    if (!IS_WINDOWS) assert.equal((await facilitator.stop("SIGTERM")).code, 0);
  });
}

Deno.test("one payment shown 50 times at once to two processes buys once", async () => {
  await using wallet = await startSellerWallet();
  await using first = await wallet.facilitator();
  await using second = await wallet.facilitator();
  for (const confirmationMs of [0, 200]) {
    wallet.node.ledger.behaviour.confirmationMs = confirmationMs;
    wallet.node.requests.length = 0;
    const { request, hash } = await wallet.pay();
    const outcomes = await Promise.all(
      Array.from({ length: 50 }, (_, at) => [first, second][at % 2].ask("/settle", request)),
    );
    assert.deepEqual(outcomes.filter(({ success }) => success).map(({ transaction }) => transaction), [hash]);
    assert.equal(outcomes.filter(({ errorReason }) => errorReason === "duplicate_settlement").length, 49);
    assert.deepEqual(wallet.node.requests.filter((line) => line.startsWith("POST")), ["POST /transactions/stream"]);
  }
  assert.equal((await wallet.sales()).length, 2);
});

for (const reachedNode of [false, true]) {
  Deno.test(`after kill -9 ${reachedNode ? "during the vote" : "before the broadcast"}, one retry succeeds`, async () => {
    await using wallet = await startSellerWallet();
    await using doomed = await wallet.facilitator();
    await using survivor = await wallet.facilitator();
    const { request, hash } = await wallet.pay();
    const whileRunning = Promise.withResolvers();
    wallet.node.intercept = async (asked, pass) => {
      if (!isPublish(asked)) return await pass();
      wallet.node.intercept = () => new Response(null, { status: 503 });
      if (reachedNode) await (await pass()).text();
      whileRunning.resolve(await survivor.ask("/settle", request));
      await doomed.stop("SIGKILL");
      throw new Error("Dropped");
    };
    await assert.rejects(doomed.ask("/settle", request));
    await doomed.stop();
    assert.equal((await whileRunning.promise).errorReason, "duplicate_settlement");
    wallet.node.intercept = null;

    assert.equal((await survivor.ask("/verify", request)).isValid, false);
    const { success, transaction } = await survivor.ask("/settle", request);
    assert.deepEqual([success, transaction], [true, hash]);
    await survivor.stop("SIGKILL");
    await using restarted = await wallet.facilitator();
    assert.equal((await restarted.ask("/settle", request)).errorReason, "duplicate_settlement");
    assert.equal((await wallet.sales()).length, 1);
  });
}

Deno.test("a seller that hangs up during the vote gets its success from a retry", async () => {
  await using wallet = await startSellerWallet();
  await using facilitator = await wallet.facilitator();
  const [{ request }, hangUp, finished] = [await wallet.pay(), new AbortController(), Promise.withResolvers()];
  wallet.node.intercept = async (asked, pass) => {
    const response = await pass();
    if (isPublish(asked)) await (hangUp.abort(), finished.promise);
    return response;
  };
  await assert.rejects(facilitator.ask("/settle", request, { signal: hangUp.signal }));
  await eventually(async () => (await facilitator.ask("/settle", request)).success).finally(finished.resolve);
  assert.equal((await wallet.sales()).length, 1);
});

Deno.test("a payment between strangers is no sale of this wallet, and a new node is followed", async () => {
  await using wallet = await startSellerWallet();
  await using facilitator = await wallet.facilitator();
  assert.equal((await facilitator.ask("/settle", (await wallet.pay(OFFER)).request)).success, true);
  assert.deepEqual(await wallet.sales(), []);

  await using other = await startTestNode();
  other.intercept = (request) => wallet.node.ledger.handle(request);
  await applySettings(wallet.owner, { nodeUrl: other.url });
  assert.equal((await facilitator.ask("/settle", (await wallet.pay()).request)).success, true);
  assert.ok(other.requests.includes("POST /transactions/stream"));

  const { command, ...options } = wallet.server("facilitator", "--node-url", wallet.node.url);
  const { code, stderr } = await new Deno.Command(command, { ...options, clearEnv: true }).output();
  assert.notEqual(code, 0);
  assert.match(new TextDecoder().decode(stderr), /its own node/);
});

Deno.test("without a wallet it runs on a new folder, and bounds what it is sent", async () => {
  await using node = await startTestNode();
  using home = temporaryHome();
  await receiveElsewhere(node.ledger, BUYER, atto(1));
  const args = ["--data-dir", join(home.home, "claims"), "facilitator", "--network", "local", "--node-url", node.url];
  await using facilitator = await launch({ ...program(...args), env: home.env });
  const { url, post, ask } = facilitator;
  assert.deepEqual(await new HTTPFacilitatorClient({ url }).getSupported(), {
    kinds: [{ x402Version: 2, scheme: "exact", network: "atto:local" }],
    extensions: [],
    signers: {},
  });

  const tooLarge = "x".repeat(MAX_BODY_BYTES + 1);
  const refusals = [
    [400, () => post("/verify", "{")],
    [400, () => post("/settle", "null")],
    [400, () => post("/settle", "[".repeat(30_000) + "]".repeat(30_000))],
    [413, () => post("/verify", tooLarge)],
    [413, () => post("/verify", new Blob([tooLarge]).stream())],
    [405, () => fetch(`${url}/settle`)],
    [404, () => fetch(`${url}/mcp`)],
    [403, () => post("/settle", "{}", { headers: { origin: "https://page.example" } })],
  ];
  for (const [status, send] of refusals) {
    const response = await send();
    assert.deepEqual([response.status, typeof (await response.json()).error], [status, "string"], `${send}`);
  }

  const request = facilitatorRequest(OFFER, await signPayment(node.ledger, BUYER, OFFER));
  const release = Promise.withResolvers();
  node.intercept = (_, pass) => release.promise.then(() => pass());
  const flood = Array.from({ length: MAX_RUNNING_REQUESTS + 1 }, () => ask("/verify", request));
  assert.match((await Promise.race(flood)).error, /requests are running/);
  release.resolve();
  await Promise.all(flood);
  assert.equal((await ask("/settle", request)).success, true);
});

import assert from "node:assert/strict";
import { parseAddress } from "../../../lib/protocol/address.ts";
import { systemClock } from "../../../lib/core/clock.ts";
import { createAgentApi } from "../../../lib/vault/agent_api.ts";
import { currentProfile } from "../../../lib/vault/context.ts";
import { findWork } from "../../../lib/work/kernel.ts";
import { agentOnClock } from "../../support/in_process.ts";
import { startSeller } from "../../support/seller.ts";
import { isPublish } from "../../support/test_node.ts";
import { atto, eventually, keyAt, startWallet, stranger } from "../../support/wallet.ts";

// What an agent, a node or a seller must not be able to gain from a purchase.

const ALWAYS_ASK_ABOUT_THE_VOTE = { askAbove: { amount: "5", unit: "ATTO" } };
const orderFrom = ({ url }, more) => ({ url: `${url}/report`, maxAmount: "2", requestId: "a", ...more });

async function representativeAt({ node: { ledger } }, height) {
  await eventually(async () => (await ledger.account(keyAt(0))).height >= height, 15_000).catch(() => {});
  return (await ledger.account(keyAt(0))).representativePublicKey;
}

Deno.test("a voided purchase does not give the vote to the representative that an agent has configured", async () => {
  await using wallet = await startWallet({ funds: { 0: 100 }, grant: ALWAYS_ASK_ABOUT_THE_VOTE });
  await using seller = startSeller(wallet.node, { behaviour: "fail" });
  await wallet.allow({ sites: [seller.url] });
  const agent = await wallet.agent();
  await agent.ok("wallet_configure", { representative: stranger() });
  let rival;
  wallet.node.intercept = (request, pass) => {
    if (!isPublish(request)) return pass();
    rival ??= request.clone();
    return request.text().then(() => new Response(null, { status: 400 }));
  };
  await agent.fails("PUBLICATION_UNCERTAIN", "paid_fetch", orderFrom(seller));
  await agent.ok("wallet_configure", { representative: stranger() });
  await agent.fails("PUBLICATION_UNCERTAIN", "paid_fetch", orderFrom(seller));
  // The first rival wins after all.
  await (await wallet.node.ledger.handle(rival)).text();
  wallet.node.intercept = null;
  await agent.fails("REQUEST_FAILED", "paid_fetch", orderFrom(seller));
  assert.equal(await representativeAt(wallet, 3n), keyAt(0));
});

Deno.test("a node cannot have the vote moved by misreporting the representative of a voided purchase", async () => {
  await using wallet = await startWallet({ grant: ALWAYS_ASK_ABOUT_THE_VOTE });
  await using seller = startSeller(wallet.node, { behaviour: "fail" });
  await wallet.allow({ sites: [seller.url] });
  const agent = await wallet.agent();
  const [chosen, claimed] = [stranger(), stranger()];
  const hash = await wallet.node.ledger.faucet(keyAt(0), atto(100));
  await agent.ok("receive", { index: 0, hash, representative: chosen });
  wallet.node.intercept = async (request, pass) => {
    const response = await pass();
    if (!/^\/accounts(\/\w+)?$/.test(new URL(request.url).pathname)) return response;
    const text = (await response.text()).replaceAll(parseAddress(chosen), parseAddress(claimed));
    return new Response(text.replaceAll(chosen, claimed), response);
  };
  await agent.fails("REQUEST_FAILED", "paid_fetch", orderFrom(seller));
  assert.equal(await representativeAt(wallet, 3n), parseAddress(chosen));
});

Deno.test("a server that is held to one budget is not given the answer that another budget paid for", async () => {
  await using wallet = await startWallet({ funds: { 0: 100 }, grant: { budgets: { wages: "10", ads: "10" } } });
  await using seller = startSeller(wallet.node);
  await wallet.allow({ sites: [seller.url] });
  const [wages, ads] = await Promise.all(["wages", "ads"].map((name) => wallet.agent({ args: ["--budget", name] })));
  await wages.ok("paid_fetch", orderFrom(seller));
  await ads.fails("REQUEST_CONFLICT", "paid_fetch", orderFrom(seller));
  assert.equal((await wages.ok("paid_fetch", orderFrom(seller))).replayed, true);
});

Deno.test("a key in the query that the seller's offer repeats reaches no file", async () => {
  await using wallet = await startWallet({ funds: { 0: 100 } });
  await using seller = startSeller(wallet.node);
  await wallet.allow({ sites: [seller.url] });
  const order = orderFrom(seller, { url: `${seller.url}/report?key=top-secret-key` });
  assert.equal((await (await wallet.agent()).ok("paid_fetch", order)).payment.status, "paid");
  for (const { name, isFile } of Deno.readDirSync(wallet.directory)) {
    assert.ok(!isFile || !Deno.readTextFileSync(`${wallet.directory}/${name}`).includes("top-secret"), name);
  }
});

Deno.test("a credential is hidden in an answer that is not text, or that escapes it for JSON", async () => {
  await using wallet = await startWallet({ funds: { 0: 100 } });
  await using seller = startSeller(wallet.node);
  await wallet.allow({ sites: [seller.url] });
  const agent = await wallet.agent();
  const headers = { Authorization: "Basic top/secret/token" };
  seller.answer = () => new Response(new Uint8Array([0xe9, ...new TextEncoder().encode(" top/secret/token")]));
  assert.equal(atob((await agent.ok("paid_fetch", orderFrom(seller, { headers }))).body), "\xe9 [hidden]");
  seller.answer = () => new Response(String.raw`"top\/secret\/token"`);
  assert.equal((await agent.ok("paid_fetch", orderFrom(seller, { headers, requestId: "b" }))).body, '"[hidden]"');
});

Deno.test("an API key or a token in a header of its own is hidden like any other credential", async () => {
  await using wallet = await startWallet({ funds: { 0: 100 } });
  await using seller = startSeller(wallet.node);
  await wallet.allow({ sites: [seller.url] });
  const headers = { "X-API-Key": "top-secret-1", "X-Auth-Token": "top-secret-2", "Idempotency-Key": "order-12345" };
  seller.answer = (request) => new Response(Object.keys(headers).map((name) => request.headers.get(name)).join());
  const { body } = await (await wallet.agent()).ok("paid_fetch", orderFrom(seller, { headers }));
  assert.equal(body, "[hidden],[hidden],order-12345");
});

Deno.test("a payment that finishes another call's gathering signs one block for that purchase", async () => {
  await using wallet = await startWallet({
    funds: { 0: 1.5, 1: 1 },
    grant: { pool: { indexes: [0, 1], consolidate: true } },
  });
  const { settings } = await currentProfile(wallet.vault);
  const vault = createAgentApi({ vault: wallet.vault, principal: { actor: "agent", client: "" } }, settings);
  await using agent = await agentOnClock(wallet, systemClock);
  await agent.ok("pool_get");
  await vault.noteNodeClock(Date.now());
  const seen = { read: [0, 1], offered: [], gaveUp: [] };
  const advance = async (kind, request) => {
    const step = await vault.advance(kind, request, seen);
    if (step.next !== "work") return step;
    await vault.saveWork(step.publicKey, step.order, findWork(step.order));
    return await advance(kind, request);
  };
  const offer = { destination: stranger(), amountRaw: atto(2), holdMs: 120_000, envelope: "{}" };
  for (const _ of ["send", "receive"]) {
    seen.confirmed = (await advance("buy", { requestId: "a", digest: "a", resource: "a", offer })).hash;
  }
  const step = await advance("pay", { requestId: "b", destination: stranger(), amount: "0.1", unit: "ATTO" });
  assert.equal(step.next, "held");
  assert.equal((await agent.ok("audit_list", { kind: "payment.signed" })).items.length, 1);
});

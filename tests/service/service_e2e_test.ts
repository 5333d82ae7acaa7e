import assert from "node:assert/strict";
import { parseAddress } from "../../lib/protocol/address.ts";
import { issueToken, removeAgent } from "../../lib/vault/owner_api.ts";
import { applySettings } from "../../lib/vault/profile/change_settings.ts";
import { ERAS } from "../mcp/clients.ts";
import { receiveElsewhere } from "../support/other_wallet.ts";
import { inAtto, paidTo, payment, withoutPassphraseFile } from "../support/owner.ts";
import { startService, tokenFor } from "../support/service.ts";
import { startTestNode } from "../support/test_node.ts";
import { atto, caps, eventually, keyAt, PHRASE, startWallet, stranger } from "../support/wallet.ts";
import { sendUnlock } from "../../lib/vault/keys/unlock_channel.ts";

const onUnix = { ignore: Deno.build.os === "windows" };

/** Holds the next publication back until `release` is called. */
function holdPublication(node) {
  const [reached, released] = [Promise.withResolvers(), Promise.withResolvers()];
  node.intercept = async (request, pass) => {
    if (request.method !== "POST" || !request.url.includes("/transactions")) return await pass();
    node.intercept = undefined;
    reached.resolve();
    request.signal.addEventListener("abort", released.reject);
    return await released.promise.then(pass);
  };
  return { reached: reached.promise, release: released.resolve };
}

for (const era of ERAS) {
  Deno.test(`${era} agents pay over HTTP with their own rights, even when they share a process`, async () => {
    await using wallet = await startWallet({ funds: { 0: 100 } });
    await using service = await startService(wallet, { args: ["--sandboxes", "1"] });
    const small = await service.agent(await tokenFor(wallet, "small", { policy: caps(2, 3) }), { era, name: "editor" });
    const large = await service.agent(await tokenFor(wallet, "large", { policy: caps(20, 30) }), { era });
    const [first, second] = [payment("a", 2), payment("a", 20)];
    await Promise.all([small.ok("send", first), large.ok("send", second)]);
    await small.fails("SPENDING_LIMIT", "send", payment("b", 2));
    assert.deepEqual(await paidTo(wallet, first.destination), [atto(2)]);
    assert.deepEqual(await paidTo(wallet, second.destination), [atto(20)]);
    assert.deepEqual((await small.ok("journal_list")).items.map(({ destination }) => destination), [first.destination]);
    assert.equal((await small.ok("audit_list", { limit: 1 })).items[0].client, "editor");
    assert.equal(service.output.stderr, "");
  });

  Deno.test(`a ${era} client's user is asked to confirm over HTTP`, async () => {
    await using wallet = await startWallet({ funds: { 0: 10 }, grant: { askAbove: inAtto(1), confirmInClient: true } });
    await using service = await startService(wallet);
    const onForm = ({ requestedSchema: { properties: { confirmation } } }) => ({
      action: "accept",
      content: { confirmation: /Type (.*) to confirm/.exec(confirmation.title)[1] },
    });
    const agent = await service.agent(await issueToken(wallet.owner, "default"), { era, onForm });
    const order = payment("a", 5);
    await agent.ok("send", order);
    assert.deepEqual(await paidTo(wallet, order.destination), [atto(5)]);
  });

  Deno.test(`a ${era} client reads on from a cursor, which is no use to another agent`, async () => {
    await using wallet = await startWallet();
    await using service = await startService(wallet, { args: ["--sandboxes", "1"] });
    const agent = await service.agent(await tokenFor(wallet, "one"), { era });
    const other = await service.agent(await tokenFor(wallet, "two"), { era });
    for (let count = 0; count < 120; count++) await agent.ok("labels_set", { address: stranger(), label: `N${count}` });
    const { nextCursor: cursor } = await agent.ok("labels_list");
    assert.ok(cursor);
    await other.fails("INVALID_CURSOR", "labels_list", { cursor });
    await agent.ok("labels_list", { cursor });
  });

  Deno.test(`a ${era} client outlives the sandboxes, and a payment in flight is made once`, onUnix, async () => {
    await using wallet = await startWallet({ funds: { 0: 10 } });
    await using service = await startService(wallet);
    const agent = await service.agent(await tokenFor(wallet, "one"), { era, name: "survivor" });
    const [order, held] = [payment("a"), holdPublication(wallet.node)];
    const interrupted = agent.fails("CALL_INTERRUPTED", "send", order);
    await held.reached;
    for (const pid of service.children()) Deno.kill(pid, "SIGKILL");
    assert.match((await interrupted).message, /retry with the same requestId/);
    await agent.ok("send", order);
    assert.deepEqual(await paidTo(wallet, order.destination), [atto(1)]);
    await agent.ok("labels_set", { address: stranger(), label: "After" });
    assert.equal((await agent.ok("audit_list", { limit: 1 })).items[0].client, "survivor");
    assert.match(service.output.stderr, /The sandbox of one stopped unexpectedly/);
  });

  Deno.test(`a ${era} client follows a change of node without noticing`, async () => {
    await using second = await startTestNode();
    await using wallet = await startWallet({ funds: { 0: 10 } });
    await receiveElsewhere(second.ledger, 0, atto(7));
    await using service = await startService(wallet);
    const agent = await service.agent(await tokenFor(wallet, "one"), { era });
    assert.equal((await agent.ok("balances_get")).total.atto, "10");
    await applySettings(wallet.owner, { nodeUrl: second.url, workerUrl: second.url });
    const balances = await Promise.all([1, 2, 3].map(() => agent.ok("balances_get")));
    assert.deepEqual(balances.map(({ total }) => total.atto), ["7", "7", "7"]);
    assert.equal(service.output.stderr, "");
  });

  Deno.test(`a ${era} call's progress arrives, and cancelling it frees its place`, async () => {
    await using wallet = await startWallet();
    await using service = await startService(wallet);
    const agent = await service.agent(await tokenFor(wallet, "one"), { era });
    await agent.ok("invoice_create", { id: "i" });
    const open = async () =>
      Number(/^atto_open_requests (\d+)/m.exec(await (await service.fetch("/metrics")).text())[1]);
    const before = await open();
    const cancel = new AbortController();
    const options = { signal: cancel.signal, onprogress: () => cancel.abort() };
    await assert.rejects(agent.call("invoice_get", { id: "i", waitMs: 30_000 }, options));
    await eventually(async () => await open() === before, 10_000);
  });

  Deno.test(`SIGTERM lets a ${era} payment finish, and ends the service cleanly`, onUnix, async () => {
    await using wallet = await startWallet({ funds: { 0: 10 } });
    await using service = await startService(wallet);
    const agent = await service.agent(await tokenFor(wallet, "one"), { era });
    const [sandboxes, held] = [service.children(), holdPublication(wallet.node)];
    const paying = agent.ok("send", payment("a"));
    await held.reached;
    const stopped = service.stop();
    await eventually(() =>
      service.fetch("/healthz").then(async (reply) => (await reply.text(), !reply.ok), () => true)
    );
    held.release();
    assert.equal((await paying).status, "published");
    assert.equal(await stopped, 0);
    assert.equal(service.output.stderr, "");
    const state = () => new Deno.Command("ps", { args: ["-o", "state=", "-p", `${sandboxes}`] }).outputSync().stdout;
    await eventually(() => /^[Z\s]*$/.test(new TextDecoder().decode(state())));
  });
}

const REVOCATIONS = { replaced: issueToken, removed: removeAgent };
for (const [how, revoke] of Object.entries(REVOCATIONS)) {
  Deno.test(`a token that is ${how} is dead at once, with its open streams, and others go on`, async () => {
    await using wallet = await startWallet({ funds: { 0: 10 } });
    await using service = await startService(wallet, { args: ["--sandboxes", "1"] });
    const token = await tokenFor(wallet, "one");
    const other = await service.agent(await tokenFor(wallet, "two"));
    const agent = await service.agent(token, { era: "2026-07-28" });
    await agent.ok("invoice_create", { id: "i" });
    const waiting = Promise.withResolvers();
    const call = agent.fails("CALL_INTERRUPTED", "invoice_get", { id: "i", waitMs: 30_000 }, {
      onprogress: waiting.resolve,
    });
    const params = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "raw", version: "1" } };
    const opened = await service.fetch("/mcp", { token, body: { id: 1, method: "initialize", params } });
    await opened.text();
    const headers = { "mcp-session-id": opened.headers.get("mcp-session-id") };
    const stream = await service.fetch("/mcp", { token, headers });
    assert.equal(stream.headers.get("content-type"), "text/event-stream");
    await waiting.promise;

    const fresh = await revoke(wallet.owner, "one");
    const refused = await service.fetch("/mcp", { token, headers, body: { id: 2, method: "ping" } });
    assert.equal(refused.status, 401);
    await Promise.all([refused.text(), stream.text(), call]);
    await other.ok("send", payment("a"));
    if (fresh) await (await service.agent(fresh)).ok("invoice_get", { id: "i" });
    assert.equal(service.output.stderr, "");
  });
}

Deno.test("the service receives with no agent connected, and agents add no streams of their own", async () => {
  await using wallet = await startWallet({ settings: { autoReceive: true } });
  await using service = await startService(wallet);
  await wallet.node.ledger.faucet(keyAt(0), atto(3));
  await eventually(async () => (await wallet.node.ledger.account(keyAt(0)))?.balance === atto(3));

  wallet.node.requests.length = 0;
  for (const name of ["one", "two", "three"]) {
    const agent = await service.agent(await tokenFor(wallet, name));
    assert.equal((await agent.ok("wallet_status")).autoReceive.running, true);
  }
  assert.deepEqual(wallet.node.requests.filter((request) => request.includes("receivables")), []);
});

Deno.test("an invoice of one agent is paid and forwarded by the background work", async () => {
  await using wallet = await startWallet();
  await using service = await startService(wallet);
  const agent = await service.agent(await tokenFor(wallet, "shop", { access: "receive" }));
  const { invoice: { address } } = await agent.ok("invoice_create", { id: "order", amount: "2" });
  await wallet.node.ledger.faucet(parseAddress(address), atto(2));
  await eventually(async () => (await wallet.node.ledger.account(keyAt(0)))?.balance === atto(2));
  assert.equal((await agent.ok("invoice_get", { id: "order" })).invoice.status, "paid");
});

Deno.test("a locked service says so, and takes the key from unlock", async () => {
  await using wallet = await startWallet({ funds: { 0: 10 } });
  await using service = await startService(wallet, { launch: withoutPassphraseFile });
  const agent = await service.agent(await tokenFor(wallet, "one"));
  await agent.fails("WALLET_LOCKED", "send", payment("a"));
  await eventually(() => /locked.*unlock/.test(service.output.stderr));
  const { status, checks } = await (await service.fetch("/healthz")).json();
  assert.deepEqual([status, checks.key, checks.node], ["degraded", "WALLET_LOCKED", "ok"]);
  assert.match(await (await service.fetch("/metrics")).text(), /^atto_healthy\{part="key"\} 0$/m);
  await eventually(async () => await sendUnlock(wallet.directory, PHRASE) === 1);
  await agent.ok("send", payment("b"));
});

Deno.test("--tools core offers fewer tools", async () => {
  await using wallet = await startWallet();
  await using service = await startService(wallet, { args: ["--tools", "core"] });
  const { tools } = await service.agent(await tokenFor(wallet, "one"));
  assert.deepEqual(tools, (await wallet.agent({ args: ["--tools", "core"] })).tools);
});

Deno.test("--agent gives a stdio server that agent's rights", async () => {
  await using wallet = await startWallet({ funds: { 0: 10 } });
  await tokenFor(wallet, "small", { policy: caps(1, 1) });
  const agent = await wallet.agent({ args: ["--agent", " Small"] });
  await agent.fails("SPENDING_LIMIT", "send", payment("a", 2));
  await agent.ok("send", payment("b"));
  const { error } = await (await wallet.agent({ args: ["--agent", "nobody"] })).outcome("send", payment("c"));
  assert.match(error.message, /agent/);
  assert.equal((await agent.ok("balances_get")).total.atto, "9");
});

import assert from "node:assert/strict";
import { addressAt, atto, eventually, keyAt, startWallet, stranger } from "../../support/wallet.ts";
import { isPublish } from "../../support/test_node.ts";

const ids = ({ items }) => items.map(({ id }) => id);

Deno.test("a request ID is pinned to its destination by its first use, even one that is refused", async () => {
  await using wallet = await startWallet({ funds: { 0: 5 } });
  const agent = await wallet.agent();
  const [shop, other] = [stranger(), stranger()];
  await agent.ok("labels_set", { address: shop, label: "Café Straße" });
  const payment = { destinationLabel: "CAFE\u0301 STRASSE", amount: "6", requestId: "rent" };
  await agent.fails("INSUFFICIENT_BALANCE", "send", payment);
  await agent.fails("JOURNAL_NOT_FOUND", "journal_get", { requestId: "rent" });
  await agent.ok("labels_remove", { address: shop });
  await agent.ok("labels_set", { address: other, label: "Café Straße" });
  await agent.fails("REQUEST_CONFLICT", "send", { destination: other, amount: "1", requestId: "rent" });

  const paid = await agent.ok("send", { ...payment, amount: "1", metadata: { month: "January", zero: 0 } });
  assert.deepEqual(paid.destinationBinding, { network: "LOCAL", address: shop, label: "Café Straße" });
  const again = { destination: ` ${shop.toUpperCase()} `, amount: "1.000", requestId: "rent" };
  wallet.node.requests.length = 0;
  assert.equal((await agent.ok("send", again)).hash, paid.hash);
  assert.equal(
    (await agent.ok("send", { ...again, index: 0, metadata: { zero: 0, month: "January" } })).hash,
    paid.hash,
  );
  await agent.fails("REQUEST_CONFLICT", "send", { ...again, index: 1 });
  await agent.fails("REQUEST_CONFLICT", "send", { ...again, metadata: { month: "February" } });
  await agent.fails("REQUEST_CONFLICT", "send", { ...again, unit: "USD" });
  assert.deepEqual(wallet.node.requests, []);
  assert.equal((await agent.ok("send", { ...payment, amount: "1", requestId: "RENT" })).destination, other);

  await agent.ok("send", { destination: other, amount: "1", requestId: "plain" });
  await agent.fails("REQUEST_CONFLICT", "send", { ...payment, amount: "1", requestId: "plain" });
  await agent.fails("REQUEST_CONFLICT", "send", { destination: other, amount: "1", requestId: "plain", metadata: {} });
});

Deno.test("a payment that cannot be made says why, and signs nothing", async () => {
  await using wallet = await startWallet({ funds: { 0: 5 } });
  const agent = await wallet.agent();
  const destination = stranger();
  let count = 0;
  const refuses = async (code, input) =>
    (await agent.fails(code, "send", { amount: "1", requestId: `${++count}`, ...input })).message;
  await refuses("INVALID_ADDRESS", {
    destination: destination.replace(/.(?=.{9}$)/, (old) => old === "a" ? "b" : "a"),
  });
  await refuses("LABEL_NOT_FOUND", { destinationLabel: "Nobody" });
  await refuses("ADDRESS_NOT_DERIVED", { destinationIndex: 9 });
  await refuses("SELF_SEND", { destinationIndex: 0 });
  await refuses("POOL_APPROVAL_REQUIRED", { destination, index: 1 });
  await refuses("USD_NETWORK", { destination, unit: "USD" });
  for (const amount of ["0", "0.0000000001", "18000000001", "1e3", "-1"]) {
    await refuses("INVALID_AMOUNT", { destination, amount });
  }
  for (const amount of ["1,000", "1,5"]) {
    assert.match(await refuses("INVALID_AMOUNT", { destination, amount }), /comma/);
  }
  await refuses("INVALID_INPUT", { destination, amount: 1.5 });
  await refuses("INVALID_INPUT", { destination, amount: undefined });
  await refuses("INVALID_INPUT", { destination, destinationIndex: 0 });
  await refuses("INVALID_INPUT", { destination, requestId: "a\0b" });
  await refuses("INVALID_INPUT", { destination, metadata: { note: "x".repeat(4096) } });
  await wallet.allow({ pool: { indexes: [0, 1], consolidate: false } });
  await refuses("ACCOUNT_NOT_OPEN", { destination, index: 1 });
  assert.match(await refuses("INSUFFICIENT_BALANCE", { destination, amount: "6" }), /Nothing was signed/);
  assert.deepEqual(ids(await agent.ok("journal_list")), []);
  assert.ok(!wallet.node.requests.includes("POST /transactions"));
});

Deno.test("a payment link supplies the amount, and one that disagrees is an error", async () => {
  await using wallet = await startWallet({ funds: { 0: 10 } });
  const agent = await wallet.agent();
  const address = stranger();
  const uri = `${address}?amount=2500000000`;
  const link = `https://wallet.atto.cash/?receiverAddress=${encodeURIComponent(address)}&amount=2500000000`;
  const { hash, destination, transaction } = await agent.ok("send", { destination: uri, requestId: "a" });
  assert.deepEqual([destination, transaction.block.amount], [address, "2500000000"]);
  assert.equal((await agent.ok("send", { destination: link, amount: "2.5", requestId: "a" })).hash, hash);
  assert.equal((await agent.ok("send_preview", { destination: link })).amount.atto, "2.5");
  for (
    const input of [{ destination: uri, amount: "2" }, { destination: `${address}?amount=2.5` }, {
      destination: `${uri}&amount=1`,
    }]
  ) {
    await agent.fails("INVALID_AMOUNT", "send", { ...input, requestId: "b" });
  }
  await agent.fails("INVALID_ADDRESS", "send", {
    destination: link.replace("atto.cash", "example.invalid"),
    requestId: "b",
  });
});

Deno.test("the journal pages newest first, and filters by status, recipient, budget and date", async () => {
  await using wallet = await startWallet({ funds: { 0: 20 }, grant: { budgets: { ads: "5" } } });
  const agent = await wallet.agent();
  const [shop, other] = [stranger(), stranger()];
  await agent.ok("labels_set", { address: shop, label: "Shop" });
  const pay = (requestId, more) => agent.ok("send", { destination: other, amount: "1", requestId, ...more });
  const paid = await pay("a", { destination: shop, reason: "Lunch" });
  await pay("b", { budget: "Ads" });
  await pay("c");

  const first = await agent.ok("journal_list", { limit: 2 });
  await pay("d");
  const second = await agent.ok("journal_list", { limit: 2, cursor: first.nextCursor });
  assert.deepEqual([ids(first), ids(second), second.nextCursor], [["c", "b"], ["a"], undefined]);
  await agent.fails("INVALID_CURSOR", "journal_list", { cursor: first.nextCursor, status: "published" });
  await agent.fails("INVALID_CURSOR", "journal_list", { cursor: "nonsense" });

  const { record, addressLabels } = await agent.ok("journal_get", { requestId: "a" });
  assert.deepEqual([record.result.hash, record.reason, record.raw, record.sourceAddress], [
    paid.hash,
    "Lunch",
    "1000000000",
    addressAt(0),
  ]);
  assert.match(record.blockJson, /"amount":1000000000,/);
  assert.equal(addressLabels[shop].personal.label, "Shop");
  const day = new Date(record.createdAt).toISOString().slice(0, 10);
  const found = async (filter) => ids(await agent.ok("journal_list", filter));
  const brief = await agent.ok("journal_list", { brief: true, recipient: other });
  assert.deepEqual([brief.spent.atto, brief.items[0].raw, brief.items[0].result], ["3", "1000000000", undefined]);
  assert.deepEqual(await found({ recipient: "shop" }), ["a"]);
  assert.deepEqual(await found({ recipient: other.toUpperCase() }), ["d", "c", "b"]);
  assert.deepEqual(await found({ budget: "ads" }), ["b"]);
  assert.deepEqual(await found({ status: "failed" }), []);
  assert.deepEqual(await found({ since: day, until: day, recipient: shop }), ["a"]);
  assert.deepEqual(await found({ until: new Date(record.createdAt).toISOString() }), ["a"]);
  assert.deepEqual(await found({ since: "2100-01-01" }), []);
  for (const since of ["01/02/2027", "2027-02-30"]) await agent.fails("INVALID_INPUT", "journal_list", { since });
});

Deno.test("an unfinished payment shows in the status and the pool, and reserves only its own account", async () => {
  await using wallet = await startWallet({ funds: { 0: 5, 1: 3 } });
  const agent = await wallet.agent();
  wallet.node.intercept = (request, pass) => isPublish(request) ? new Response(null, { status: 503 }) : pass();
  const { details } = await agent.fails("PUBLICATION_UNCERTAIN", "send", {
    destination: stranger(),
    amount: "4",
    requestId: "a",
  });
  assert.deepEqual(details.cause, { code: "NODE_HTTP_ERROR", httpStatus: 503 });
  assert.deepEqual((await agent.ok("wallet_status")).pendingSends, [{
    requestId: "a",
    hash: details.hash,
    status: "unknown",
  }]);
  const pool = await agent.ok("pool_get");
  assert.deepEqual([pool.accounts.map(({ busy }) => busy), pool.total.atto, pool.available.atto], [
    [true, false],
    "8",
    "3",
  ]);
  const hash = await wallet.node.ledger.faucet(keyAt(0), atto(1));
  assert.deepEqual((await agent.fails("ACCOUNT_RESERVED", "receive", { hash })).details, { requestId: "a" });
  await agent.fails("ACCOUNT_RESERVED", "representative_change", { representative: stranger() });

  wallet.node.intercept = null;
  assert.equal((await agent.ok("send", { destination: stranger(), amount: "1", requestId: "b" })).index, 1);
  await agent.ok("receive", { hash });
  assert.equal((await agent.ok("journal_get", { requestId: "a" })).record.status, "published");
});

Deno.test("gathering that loses its approval part-way carries on later, and repeats no step", async () => {
  const pool = { indexes: [0, 1], consolidate: true };
  await using wallet = await startWallet({ funds: { 0: 5, 1: 3 }, grant: { pool } });
  const agent = await wallet.agent();
  wallet.node.intercept = async (request, pass) => {
    if (isPublish(request)) await wallet.allow({ pool: { ...pool, consolidate: false } });
    return pass();
  };
  const payment = { destination: stranger(), amount: "7", requestId: "a" };
  await agent.fails("CONSOLIDATION_REQUIRED", "send", payment);
  const { record } = await agent.ok("journal_get", { requestId: "a" });
  assert.deepEqual([record.status, record.plan.steps.map(({ status }) => status)], ["unknown", [
    "published",
    "planned",
  ]]);
  wallet.node.intercept = null;
  await wallet.allow({ pool });
  assert.equal((await agent.ok("send", payment)).consolidation[0].hash, record.plan.steps[0].hash);
  assert.equal((await agent.ok("pool_get")).total.atto, "1");
});

Deno.test("a failing work server signs nothing and burns no ID, and local work takes over when allowed", async () => {
  await using wallet = await startWallet({ funds: { 0: 5 }, settings: { work: "remote" } });
  let reply = () => new Response(null, { status: 500 });
  wallet.node.intercept = (request, pass) => request.url.endsWith("/works") ? reply() : pass();
  const agent = await wallet.agent();
  const payment = { destination: stranger(), amount: "1", requestId: "a" };
  assert.equal((await agent.fails("WORK_FAILED", "send", payment)).details.httpStatus, 500);
  reply = () => Response.json({ work: "not work" });
  await agent.fails("INVALID_WORK", "send", payment);
  assert.equal((await agent.ok("limits_get")).pendingRaw, "0");
  await agent.ok("wallet_configure", { work: "auto" });
  await agent.ok("send", payment);
  await eventually(async () => (await agent.ok("pool_get")).accounts[0].workReady);

  const restarted = await wallet.agent();
  await agent.ok("wallet_configure", { work: "remote" });
  await restarted.ok("send", { ...payment, requestId: "uses the saved work" });
});

Deno.test("a node that is down, or on another network, is named and costs nothing", async () => {
  await using wallet = await startWallet({ funds: { 0: 5 } });
  wallet.node.intercept = () => new Response(null, { status: 502 });
  const agent = await wallet.agent();
  const payment = { destination: stranger(), amount: "1", requestId: "a" };
  assert.equal((await agent.fails("NODE_HTTP_ERROR", "send", payment)).details.httpStatus, 502);
  wallet.node.intercept = async (_request, pass) =>
    new Response((await (await pass()).text()).replaceAll("LOCAL", "DEV"));
  await agent.fails("NETWORK_MISMATCH", "send", payment);
  wallet.node.intercept = null;
  await agent.ok("send", payment);
});

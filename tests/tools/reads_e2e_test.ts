import assert from "node:assert/strict";
import { stringifyExactJson } from "../../lib/protocol/exact_json.ts";
import { ERAS } from "../mcp/clients.ts";
import { pathOf } from "../support/long_chains.ts";
import { sendElsewhere } from "../support/other_wallet.ts";
import { addressAt, atto, keyAt, startWallet, stranger } from "../support/wallet.ts";

const UNKNOWN = "0".repeat(64);

Deno.test("reads need neither access nor the key, keep amounts exact, and give null for what is not there", async () => {
  const funds = { 0: "17000000000.000000001", 1: 2 };
  await using wallet = await startWallet({ funds, grant: { access: "read-only" }, settings: { nodeBatchSize: 2 } });
  const [payee, nobody] = [stranger(), stranger()];
  const hash = await sendElsewhere(wallet.node.ledger, 1, payee, atto("0.5"));
  delete wallet.env.ATTO_PASSPHRASE_FILE;
  const agent = await wallet.agent();

  const { account, addressLabels } = await agent.ok("account_get");
  assert.deepEqual([account.publicKey, account.height, account.balance], [keyAt(0), "1", "17000000000000000001"]);
  assert.deepEqual(Object.keys(addressLabels), [addressAt(0)]);
  assert.equal((await agent.ok("account_get", { index: 1 })).account.lastTransactionHash, hash);
  assert.deepEqual(await agent.ok("account_get", { address: nobody }), { account: null });
  wallet.node.requests.length = 0;
  const several = await agent.ok("account_get", { addresses: [addressAt(1), nobody, addressAt(0), nobody] });
  assert.deepEqual(wallet.node.requests, ["POST /accounts", "POST /accounts"]);
  assert.deepEqual(
    several.accounts.map(({ address, account }) => [address, account && account.height]),
    [[addressAt(1), "2"], [nobody, null], [addressAt(0), "1"]],
  );
  assert.equal("account" in several, false);

  assert.deepEqual((await agent.ok("balances_get", { all: false })).total.atto, funds[0]);
  assert.equal((await agent.ok("balances_get", { all: true })).total.atto, "17000000001.500000001");
  assert.equal((await agent.ok("balances_get", { index: 1 })).total.raw, "1500000000");
  assert.deepEqual((await agent.ok("balances_get", { addresses: [nobody, addressAt(1).slice(7)] })).balances, [
    { address: nobody, found: false, balance: { raw: "0", atto: "0" } },
    { address: addressAt(1), index: 1, active: false, found: true, balance: { raw: "1500000000", atto: "1.5" } },
  ]);

  const { transaction } = await agent.ok("transaction_get", { hash: hash.toLowerCase() });
  assert.deepEqual(Object.keys(transaction), ["block", "signature", "work"]);
  const { type, address, receiverAddress, amount } = transaction.block;
  assert.deepEqual([type, address, receiverAddress, amount], ["SEND", addressAt(1), payee, "500000000"]);
  const { entry } = await agent.ok("entry_get", { hash });
  assert.deepEqual(
    [entry.hash, entry.previousBalance, entry.subjectAddress, entry.subjectRole, entry.amount.atto],
    [hash, "2000000000", payee, "receiver", "0.5"],
  );
  assert.deepEqual(await agent.ok("transaction_get", { hash: UNKNOWN }), { transaction: null });
  assert.deepEqual(await agent.ok("entry_get", { hash: UNKNOWN }), { entry: null });
  const voter = await agent.ok("representative_weight", { address: addressAt(0) });
  assert.deepEqual([voter.address, voter.weight], [addressAt(0), "17000000000000000001"]);

  for (const amountRaw of [3n, 9n]) await wallet.node.ledger.faucet(keyAt(0), amountRaw);
  const pending = async (input) => {
    const { items, timedOut, limitReached } = await agent.ok("receivables_list", input);
    return [items.map(({ amount }) => amount), timedOut, limitReached];
  };
  assert.deepEqual(await pending(), [["9", "3"], true, undefined]);
  assert.deepEqual(await pending({ minAmountRaw: "4" }), [["9"], true, undefined]);
  assert.deepEqual(await pending({ addresses: [payee], limit: 1 }), [["500000000"], false, true]);
  assert.deepEqual(await pending({ index: 1, timeoutMs: 100 }), [[], true, undefined]);
  await agent.fails("INVALID_AMOUNT", "receivables_list", { minAmountRaw: "18000000000000000001" });

  for (const tool of ["account_get", "balances_get", "receivables_list"]) {
    await agent.fails("ADDRESS_NOT_DERIVED", tool, { index: 2 });
    await agent.fails("INVALID_ADDRESS", tool, { addresses: [payee.slice(0, -1)] });
    await agent.fails("INVALID_INPUT", tool, { index: 0, addresses: [payee] });
    await agent.fails("INVALID_INPUT", tool, { addresses: Array(101).fill(payee) });
  }
});

Deno.test("a node's faults get their own codes, one attempt each, and none of the node's words", async () => {
  await using wallet = await startWallet({
    funds: { 0: 1, 1: 1 },
    grant: { access: "read-only" },
    node: { closesEarly: true },
  });
  // In the background a server would ask the failing node whether it is back.
  const agent = await wallet.agent({ args: ["--no-background"] });
  const lookups = {
    account_get: {},
    balances_get: {},
    transaction_get: { hash: UNKNOWN },
    entry_get: { hash: UNKNOWN },
    representative_weight: { address: stranger() },
    history_list: {},
  };
  const faults = [
    ["NODE_HTTP_ERROR", () => new Response("private words", { status: 500 }), { httpStatus: 500 }],
    ["NODE_HTTP_ERROR", () => Response.redirect(`${wallet.node.url}/elsewhere`, 307), { httpStatus: 307 }],
    ["INVALID_NODE_RESPONSE", () => new Response("private words")],
    ["INVALID_NODE_RESPONSE", () => Response.json({ words: "private" })],
    ["INVALID_NODE_RESPONSE", () => new Response(`${" ".repeat(1024 * 1024)}[]`)],
  ];
  for (const [code, reply, details] of faults) {
    wallet.node.intercept = reply;
    for (const [tool, input] of Object.entries(lookups)) {
      wallet.node.requests.length = 0;
      const error = await agent.fails(code, tool, input);
      assert.deepEqual([error.details, error.message.includes("private")], [details, false]);
      // A balance also looks for pending money, alongside.
      assert.equal(wallet.node.requests.filter((line) => !line.includes("/receivables/")).length, 1, tool);
    }
  }
  wallet.node.intercept = () => new Response(null, { status: 404 });
  assert.equal(await agent.ok("representative_weight", lookups.representative_weight), null);
  await agent.fails("NODE_STREAM_ERROR", "receivables_list");
  const other = await wallet.node.ledger.account(keyAt(1));
  wallet.node.intercept = () => new Response(stringifyExactJson({ ...other, network: "DEV" }));
  await agent.fails("NETWORK_MISMATCH", "account_get", { index: 1 });
  wallet.node.intercept = () => new Response(stringifyExactJson(other));
  await agent.fails("ACCOUNT_MISMATCH", "account_get");
  await wallet.node.close();
  for (const [tool, input] of Object.entries(lookups)) await agent.fails("NODE_UNAVAILABLE", tool, input);
});

Deno.test("a representative is changed once, on an open account that no payment holds", async () => {
  await using wallet = await startWallet({ funds: { 0: 10, 1: 4 } });
  const agent = await wallet.agent();
  const representative = stranger();
  const changed = await agent.ok("representative_change", { index: 1, representative });
  const { type, representativeAddress, balance } = changed.transaction.block;
  assert.deepEqual([changed.status, type, representativeAddress], ["representative_changed", "CHANGE", representative]);
  assert.equal((await wallet.node.ledger.account(keyAt(1))).lastTransactionHash, changed.hash);
  assert.equal((await agent.ok("representative_weight", { address: representative })).weight, balance);
  wallet.node.requests.length = 0;
  await agent.fails("REPRESENTATIVE_UNCHANGED", "representative_change", { index: 1, representative });
  assert.equal(wallet.node.requests.includes("POST /transactions"), false);

  await agent.fails("ADDRESS_NOT_DERIVED", "representative_change", { index: 2, representative });
  await agent.ok("address_derive", { index: 2 });
  await agent.fails("POOL_APPROVAL_REQUIRED", "representative_change", { index: 2, representative });
  await wallet.allow({ pool: { indexes: [0, 1, 2], consolidate: false } });
  await agent.fails("ACCOUNT_NOT_OPEN", "representative_change", { index: 2, representative });
  await agent.fails("INVALID_ADDRESS", "representative_change", { representative: "nobody" });
  wallet.node.intercept = (request, pass) =>
    pathOf(request) === "/transactions" ? new Response(null, { status: 500 }) : pass();
  await agent.fails("PUBLICATION_UNCERTAIN", "send", {
    destination: stranger(),
    amount: "1",
    index: 0,
    requestId: "a",
  });
  const { details } = await agent.fails("ACCOUNT_RESERVED", "representative_change", { representative });
  assert.equal(details.requestId, "a");
  await wallet.allow({ access: "receive" });
  await agent.fails("MCP_READ_ONLY", "representative_change", { index: 1, representative: stranger() });
});

Deno.test("resources show what their tools do, and prompts name only tools that exist", async () => {
  await using wallet = await startWallet({ funds: { 0: 10 } });
  for (const era of ERAS) {
    const { client, tools, ok } = await wallet.agent({ era });
    await ok("send", { destination: stranger(), amount: "1", requestId: era });
    const read = async (name) =>
      JSON.parse((await client.readResource({ uri: `atto-mcp://${name}` })).contents[0].text);
    const { resources } = await client.listResources();
    assert.deepEqual(resources.map(({ name }) => name), ["status", "limits", "activity", "balances", "invoices"]);
    assert.equal((await read("status")).result.identity.address, addressAt(0));
    assert.deepEqual((await read("limits")).result, await ok("limits_get"));
    assert.equal((await read("activity")).result.items[0].id, era);
    await assert.rejects(read("phrase"));

    const { prompts } = await client.listPrompts();
    assert.deepEqual(prompts.map(({ name }) => name), ["pay_someone", "request_payment", "review_spending"]);
    for (const { name, arguments: [first] } of prompts) {
      const { text } =
        (await client.getPrompt({ name, arguments: { [first.name]: "some\nthing" } })).messages[0].content;
      assert.match(text, /: some thing\n/);
      const mentioned = text.match(/\b[a-z]+_[a-z]+\b/g);
      assert.deepEqual(mentioned.filter((word) => !tools.some(({ name }) => name === word)), []);
    }
    await assert.rejects(client.getPrompt({ name: "pay_someone" }), /recipient/);
  }
});

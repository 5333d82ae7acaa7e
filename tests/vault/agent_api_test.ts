import assert from "node:assert/strict";
import { AttoError } from "../../lib/core/errors.ts";
import { FIRST_INVOICE_INDEX as INVOICE } from "../../lib/protocol/invoice_indexes.ts";
import { createHost, HOST_SCHEMAS } from "../../lib/runtime/host.ts";
import { AGENT_FUNCTIONS, callAgentFunction } from "../../lib/vault/agent_api.ts";
import { currentProfile } from "../../lib/vault/context.ts";
import { createInvoice } from "../../lib/vault/invoices/create.ts";
import { findBlock } from "../../lib/vault/journal/blocks.ts";
import { forSigner } from "../../lib/workflows/signer_vault.ts";
import { agentOnClock } from "../support/in_process.ts";
import { caps, keyAt, startWallet, stranger } from "../support/wallet.ts";

const HASH = "AB".repeat(32);
const PAYEE = stranger();
const ORDER = { network: "LOCAL", timestamp: 1.8e12, target: HASH };
const SEEN = { read: [], offered: [], gaveUp: [] };
const PAYMENT = { requestId: "a", destination: PAYEE, amount: "1", unit: "RAW" };
const SENT = { network: "LOCAL", version: 0, algorithm: "V1", publicKey: HASH, timestamp: 1.8e12, amount: 1n };
const RECEIVABLE = { ...SENT, hash: HASH, receiverAlgorithm: "V1", receiverPublicKey: keyAt(0) };
const BLOCK = { ...RECEIVABLE, type: "SEND", height: 2n, balance: 0n, previous: HASH };
const TRANSACTION = { block: BLOCK, signature: HASH + HASH, work: "00".repeat(8) };

const PERMITS = {
  preview: {},
  pay: { requestId: "a", destination: PAYEE, maxRaw: 1n },
  cancel: { requestId: "a" },
  represent: { index: 0, representative: PAYEE },
  receive: {},
  invoice: { id: "i" },
};
const ANY = Object.keys(PERMITS).join(" ");

/** A well-formed call of each function: the access that it needs, then the permits that stand in for that. */
const CALLS = [
  ["read-only", "admit", { tool: "t", access: "read-only", duringReset: false }],
  [`spend ${ANY}`, "admit", { tool: "t", access: "spend", duringReset: false }],
  ["read-only", "logCall", { tool: "t", outcome: "ok", durationMs: 1 }],
  ...["status", "situation", "listLabels", "usage", "terms", "unsettledAccounts", "pool", "listenerProblem"]
    .map((name) => ["read-only", name]),
  ["read-only", "pendingFunds"],
  ["read-only", "readPrice"],
  ["read-only", "requirePricedNetwork"],
  ["read-only", "savePrice", { priceUsd: "1", priceDate: "2027-01-01" }],
  ["spend", "configure", { minReceiveRaw: "2" }],
  ["read-only", "listAddresses", "saved"],
  ["read-only", "requireAddress", 0],
  ["receive", "deriveAddress", 1, true],
  ["receive", "deactivateAddress", 1],
  ["read-only", "labelsOf", [PAYEE]],
  ["read-only", "ownAddresses", [PAYEE]],
  ["read-only", "setLabel", PAYEE, "Shop"],
  ["read-only", "removeLabel", PAYEE],
  ["read-only", "propose", { access: "spend" }],
  ["read-only", "tighten", { paymentsPerMinute: 50 }],
  ["spend", "approveInClient", "a"],
  ["spend", "acceptTerms", "2026-09-05"],
  ["spend pay", "advance", "pay", PAYMENT, SEEN],
  ["spend", "advance", "pay", { ...PAYMENT, requestId: "b" }, SEEN],
  ["spend", "advance", "pay", { ...PAYMENT, index: 0 }, SEEN],
  ["read-only", "advance", "preview", PAYMENT, SEEN],
  ["receive receive", "advance", "receive", { index: 0, receivable: RECEIVABLE }, SEEN],
  ["receive", "advance", "receive", { index: 0, receivable: RECEIVABLE, representative: PAYEE }, SEEN],
  ["spend represent", "advance", "represent", { index: 0, representative: PAYEE }, SEEN],
  ["spend", "advance", "represent", { index: 0, representative: stranger() }, SEEN],
  ["read-only", "advance", "cancel", { requestId: "a" }, SEEN],
  ["read-only", "observe", [{ index: 0, basedOn: null, account: null, transactions: [] }]],
  ["read-only", "isUndecided", HASH],
  ["read-only", "releaseBlock", HASH, false],
  ["read-only", "notePublishFailure", HASH, 500],
  ["read-only", "findPublishFailure", HASH],
  ["spend", "openBatch", { batchId: "batch", payments: [{ destination: PAYEE, amount: "1" }] }],
  ["read-only", "nextRows", "batch", 0],
  ["read-only", "leaveBatch", "batch"],
  ["spend", "leavePayment", "somebody else's"],
  ["spend", "advance", "buy", { requestId: "p", digest: "d", resource: "GET https://a.example/" }, SEEN],
  ["read-only", "advance", "void", { index: 0 }, SEEN],
  ["spend", "admitSite", "https://a.example"],
  ["read-only", "findPurchase", "p", "d"],
  ["spend", "saveAnswer", "p", "{}"],
  ["spend", "confirmPurchase", "p"],
  ["spend", "abandonPurchase", "p"],
  ["read-only", "openPurchases"],
  ["read-only", "noteNodeClock", Date.now()],
  ["read-only", "noteService", "node", null],
  ["read-only", "accountQuery", 0],
  ["read-only", "findReceived", 0, HASH],
  ["read-only", "openKey"],
  ["read-only", "dueRefunds", "i"],
  ["read-only", "summarize", { by: "day" }],
  [`receive ${ANY}`, "saveWork", keyAt(0), ORDER, "00".repeat(8)],
  ["spend", "signMessage", 0, new Uint8Array(1)],
  ["receive invoice", "createInvoice", { id: "i" }],
  ["receive", "createInvoice", { id: "another" }],
  ["read-only", "getInvoice", "i"],
  ["read-only", "listInvoices", { limit: 1 }],
  ["receive", "cancelInvoice", "i"],
  ["read-only", "noteSeen", []],
  ["read-only", "noteChecked", { listed: [0], verified: [], doubted: [], listenedMs: 0 }],
  ["read-only", "renewListener", { holder: "h", coverage: "none", problem: null }],
  ["read-only", "watchTargets", { kind: "likeliest", count: 1 }],
  ["read-only", "receivingJobs", { skipIndexes: [], skipHashes: [] }],
  ["read-only", "uncountedRun", INVOICE],
  ["read-only", "countRun", INVOICE, [{ transaction: TRANSACTION }]],
  ["receive receive", "pendingForwards", INVOICE],
  ["receive receive", "finishReconciling", INVOICE, [HASH]],
  ["receive invoice", "nextStretch"],
  ["receive invoice", "adoptOpened", [0]],
  ["receive invoice", "nextInvoice", "i"],
  ["receive invoice", "nextInvoiceKeys", 1],
  ["receive invoice", "noteIssuedElsewhere", [0]],
  ["receive invoice", "finishStretch", 0],
  ["read-only", "getRecord", "a"],
  ["read-only", "listRecords", { limit: 1 }],
  ["read-only", "listReceipts", { limit: 1 }],
  ["read-only", "verifyAudit", "anchor"],
  ["read-only", "readCheckpoint", "d"],
  ["read-only", "saveCheckpoint", "d", { [PAYEE]: "1" }],
  ["read-only", "readDirectoryCopy", 1],
  ["read-only", "saveDirectoryCopy", 1, "{}"],
  ["read-only", "freeze"],
  ["read-only", "withdrawQuestion", "a"],
  ["read-only", "leaveApproved", 1, "NODE_TIMEOUT"],
  ["read-only", "pageOfEvents", {}],
  ["read-only", "lock"],
];

async function sandboxOf({ vault }, permit) {
  const sandbox = { started: (await currentProfile(vault)).settings, blocks: new Set(), payments: new Set(), permit };
  const call = { vault, principal: { actor: "agent", client: "test" }, sandbox };
  return (name, ...args) => callAgentFunction(call, name, args);
}

/** Only an `AttoError` is an answer. Anything else is a fault, and fails the test. */
const codeOf = (running) =>
  running.then(() => "ok", (error) => error instanceof AttoError ? error.code : Promise.reject(error));

const receiptsOf = ({ vault }) =>
  vault.database.read((sql) => sql.all("SELECT kind, actor FROM receipts ORDER BY seq"));

Deno.test("the calls below cover every function of the table", () => {
  assert.deepEqual(new Set(CALLS.map(([, name]) => name)), new Set(Object.keys(AGENT_FUNCTIONS)));
});

const LEVELS = ["read-only", "receive", "spend"];
const SITUATIONS = [
  ...LEVELS.map((access) => [access]),
  ...Object.keys(PERMITS).map((intent) => ["read-only", intent]),
];

for (const [access, intent] of SITUATIONS) {
  Deno.test(`with ${access} access and ${intent ?? "no"} permit, each function allows only what it should`, async () => {
    await using wallet = await startWallet({ grant: { access, policy: caps(1, 1) } });
    assert.equal((await createInvoice(wallet.owner, { id: "first" })).index, INVOICE);
    const call = await sandboxOf(wallet, intent && { intent, ...PERMITS[intent] });
    const before = (await receiptsOf(wallet)).length;
    const wrong = [];
    for (const [rights, name, ...args] of CALLS) {
      const [needed, ...permits] = rights.split(" ");
      const isAllowed = LEVELS.indexOf(access) >= LEVELS.indexOf(needed) || permits.includes(intent);
      const code = await codeOf(call(name, ...args));
      if ((code === "MCP_READ_ONLY") === isAllowed) wrong.push([name, args[0], code]);
    }
    assert.deepEqual(wrong, []);
    const asOwner = (await receiptsOf(wallet)).slice(before).filter(({ actor }) => actor === "owner");
    assert.deepEqual(asOwner.map(({ kind }) => kind), intent === "invoice" ? ["invoice.created"] : []);
  });
}

const JUNK = [{ unknown: 1n }, NaN, -1.5, new Float64Array(1), [new Map()], -1n];

/** Copies of the value, in each of which one part, at any depth, is junk or an object has a field too many. */
function* spoiled(value) {
  yield* JUNK;
  if (typeof value !== "object" || value === null || value instanceof Uint8Array) return;
  for (const [key, part] of Object.entries(value)) {
    // These are read field by field, like a node's reply, which may have more.
    for (const other of key === "receivable" || key === "transaction" ? JUNK : spoiled(part)) {
      yield Array.isArray(value) ? value.with(key, other) : { ...value, [key]: other };
    }
  }
  if (!Array.isArray(value)) yield { ...value, unknown: new Map() };
}

async function acceptedJunk(calls, call) {
  const accepted = [];
  for (const [name, ...args] of calls) {
    const attempts = [[...args, 0], ...args.flatMap((arg, at) => [...spoiled(arg)].map((junk) => args.with(at, junk)))];
    for (const attempt of attempts) {
      const code = await codeOf(call(name, ...attempt));
      if (code !== "INVALID_INPUT" && code !== "INVALID_NODE_RESPONSE") accepted.push([name, attempt, code]);
    }
  }
  return accepted;
}

Deno.test("every function refuses malformed arguments, and changes nothing", async () => {
  await using wallet = await startWallet();
  const before = await receiptsOf(wallet);
  assert.deepEqual(await acceptedJunk(CALLS.map(([, ...call]) => call), await sandboxOf(wallet)), []);
  assert.deepEqual(await receiptsOf(wallet), before);
});

Deno.test("the host's functions refuse malformed arguments", async () => {
  const calls = [
    ["find", "id", ORDER, { background: true }],
    ["setBackground", "id", true],
    ["cancel", "id"],
    ["expectedMs", ORDER],
    ["benchmark", { threads: 1, durationMs: 1, network: "LOCAL" }],
    ["inspect"],
    ["joinQueue", 0],
    ["leaveQueue", 0],
    ["forecast", { runs: [], positions: [] }],
    ["nextDrafts"],
    ["progress", 1, "text"],
    ["receiving", { event: "reconnecting", delayMs: 1 }],
  ];
  assert.deepEqual(calls.map(([name]) => name), Object.keys(HOST_SCHEMAS));
  const { host } = createHost("unused");
  assert.deepEqual(await acceptedJunk(calls, (name, ...args) => host[name](...args)), []);
});

/** Runs `during` while the node holds the reply to a payment, and returns the payment's outcome. */
async function payWhile(wallet, during) {
  await using agent = await agentOnClock(wallet, wallet.vault.clock);
  wallet.node.intercept = async (request, pass) => {
    if (request.method === "POST" && request.url.includes("/transactions")) {
      wallet.node.intercept = undefined;
      await during();
    }
    return await pass();
  };
  return await agent.outcome("send", PAYMENT);
}

Deno.test("a call that has signed records its outcome after access is withdrawn", async () => {
  await using wallet = await startWallet({ funds: { 0: 1 } });
  const { result } = await payWhile(wallet, () => wallet.allow({ access: "read-only" }));
  assert.equal(result.status, "published");
});

Deno.test("a sandbox cannot confirm or release a block that it was not given", async () => {
  await using wallet = await startWallet({ funds: { 0: 1 } });
  const other = await sandboxOf(wallet);
  const seen = [];
  await payWhile(wallet, async () => {
    const { hash } = await other("getRecord", "a");
    seen.push(
      await codeOf(other("advance", "preview", PAYMENT, { ...SEEN, confirmed: hash })),
      await codeOf(other("releaseBlock", hash, true)),
      await codeOf(other("notePublishFailure", hash, 500)),
      (await wallet.vault.database.read((sql) => findBlock({ sql }, hash))).state,
    );
  });
  assert.deepEqual(seen, ["INVALID_INPUT", "INVALID_INPUT", "INVALID_INPUT", "signed"]);
});

Deno.test("the signer capability brings none of the functions that change settings, names or limits", () => {
  const given = Object.keys(forSigner(AGENT_FUNCTIONS));
  const others = ["configure", "setLabel", "propose", "tighten", "signMessage", "deriveAddress", "listRecords"];
  assert.deepEqual(others.filter((name) => given.includes(name)), []);
});

import assert from "node:assert/strict";
import { systemClock, untilAborted } from "../../lib/core/clock.ts";
import { IN_MEMORY, openLedger } from "../../lib/playground/ledger.ts";
import { FORTUNE_OFFER as OFFER } from "../../lib/playground/shop.ts";
import { toAddress } from "../../lib/protocol/address.ts";
import { hashBlock, workOrderOf } from "../../lib/protocol/block.ts";
import { isValidWork } from "../../lib/protocol/work.ts";
import { openVault } from "../../lib/vault/profile/open_vault.ts";
import { openClaims } from "../../lib/vault/sales/claims.ts";
import { createFacilitator, LOOK_FOR_MS, MAX_RESOURCE_CHARACTERS } from "../../lib/x402/facilitator.ts";
import { readPayload, REASONS, toPayload } from "../../lib/x402/scheme.ts";
import { receiveElsewhere, sendElsewhere } from "../support/other_wallet.ts";
import { facilitatorRequest, signPayment } from "../support/seller.ts";
import { temporaryDirectory } from "../support/subprocess.ts";
import { addressAt, atto, keyAt, stranger } from "../support/wallet.ts";

const FUNDS = atto(10);

/** A facilitator on a real profile and ledger. `intercept` stands between it and the ledger. */
async function start() {
  const open = new AsyncDisposableStack();
  const ledger = open.use(await openLedger({ path: IN_MEMORY, faucetWork: false }));
  await receiveElsewhere(ledger, 0, FUNDS);
  const vault = open.use(await openVault(open.use(temporaryDirectory()).path));
  const fetch = (request) => {
    if (request.method === "POST") rig.published.push(request.url);
    return rig.intercept ? rig.intercept(request) : ledger.handle(request);
  };
  const clock = {
    ...systemClock,
    now: () => Date.now() + rig.aheadMs,
    // Only the search for an unconfirmed block is cut short.
    after: (delayMs, callback) => systemClock.after(delayMs === LOOK_FOR_MS ? rig.lookForMs : delayMs, callback),
  };
  const facilitator = createFacilitator({ url: "http://ledger", clock, fetch }, "LOCAL");
  const newClaims = () => openClaims({ vault, principal: { actor: "agent", client: "test" } }, "LOCAL");
  const ask = (operation) => async (request, claims = newClaims()) => {
    using _ = claims;
    return await facilitator[operation](request, claims);
  };
  const rig = {
    ledger,
    aheadMs: 0,
    lookForMs: LOOK_FOR_MS,
    published: [],
    newClaims,
    verify: ask("verify"),
    settle: ask("settle"),
    pay: async (change, offer = OFFER) => facilitatorRequest(offer, await signPayment(ledger, 0, offer, change)),
    rows: (query) => vault.database.read((sql) => sql.all(query)),
    [Symbol.asyncDispose]: () => open.disposeAsync(),
  };
  return rig;
}

const transactionOf = (request) => request.paymentPayload.payload.transaction;
const hashOf = (request) => hashBlock(readPayload(request.paymentPayload.payload).block);

const inBoth = (change) => (request) => {
  Object.assign(request.paymentRequirements, change);
  Object.assign(request.paymentPayload.accepted, change);
};
const inAccepted = (change) => (request) => Object.assign(request.paymentPayload.accepted, change);
const inBlock = (change) => (request) => Object.assign(transactionOf(request).block, change);
const inTransaction = (change) => (request) => Object.assign(transactionOf(request), change);
const withBadWork = (request) => {
  const order = workOrderOf(readPayload(request.paymentPayload.payload).block);
  transactionOf(request).work = ["0", "1", "2"].map((digit) => digit.repeat(16)).find((work) =>
    !isValidWork(order, work)
  );
};
const nested = (depth) => JSON.parse(`${'{"a":'.repeat(depth)}1${"}".repeat(depth)}`);

/** Changes to a valid request, under the reason that each must give. The reasons are in the draft's order. */
const MALFORMED = {
  invalid_x402_version: [
    (request) => request.x402Version = 1,
    (request) => request.paymentPayload.x402Version = "2",
    (request) => delete request.paymentPayload,
  ],
  invalid_scheme: [inBoth({ scheme: "upto" }), inAccepted({ scheme: "upto" })],
  invalid_network: [
    inBlock({ network: "LIVE" }),
    inBoth({ network: "atto:live" }),
    inBoth({ network: "eip155:8453" }),
    inAccepted({ network: "atto:dev" }),
  ],
  invalid_payment_requirements: [
    inBoth({ asset: "ATTO" }),
    ...["0", "01", "-1", "1.5", "1e9", " 1", "", 250_000_000, "18000000000000000001"].map((amount) =>
      inBoth({ amount })
    ),
    ...[stranger().toUpperCase(), stranger().slice(7), `${stranger()} `, "", null].map((payTo) => inBoth({ payTo })),
    ...[0, -1, 1.5, "60", undefined].map((maxTimeoutSeconds) => inBoth({ maxTimeoutSeconds })),
    ...[{ assetTransferMethod: "permit2" }, { paymentFlow: "upfront" }, [], "x", nested(5000)].map((extra) =>
      inBoth({ extra })
    ),
    ...[{ amount: "1" }, { payTo: stranger() }, { maxTimeoutSeconds: 61 }, { extra: { a: 1 } }].map(inAccepted),
    (request) => delete request.paymentRequirements,
    (request) => delete request.paymentPayload.accepted,
  ],
  invalid_payload: [
    inBlock({ type: "CHANGE" }),
    ...[
      { version: "0" },
      { version: 1 },
      { algorithm: "V2" },
      { network: undefined },
      { height: 2 },
      { height: "02" },
      { height: "18446744073709551616" },
      { balance: "+9750000000" },
      { timestamp: Date.now() },
      { amount: 250_000_000 },
      { previous: "00" },
      { address: addressAt(0).toUpperCase() },
      { receiverAddress: undefined },
      { receiverAddress: addressAt(0) },
      { publicKey: keyAt(1) },
      { receiverPublicKey: keyAt(1) },
      { receiverAlgorithm: "V2" },
    ].map(inBlock),
    ...[{ signature: "zz" }, { work: undefined }, { block: null }].map(inTransaction),
    (request) => request.paymentPayload.payload = "text",
  ],
  invalid_exact_atto_recipient_mismatch: [inBoth({ payTo: stranger() })],
  invalid_exact_atto_amount_mismatch: [inBoth({ amount: "250000001" }), inBoth({ amount: "249999999" })],
  invalid_exact_atto_signature: [inTransaction({ signature: "11".repeat(64) }), inBlock({ balance: "1" })],
  invalid_exact_atto_pow: [withBadWork],
};

async function assertRefused(rig, request, reason, note) {
  const [verdict, settlement] = [await rig.verify(request), await rig.settle(request)];
  assert.deepEqual(
    [verdict.isValid, verdict.invalidReason, verdict.invalidMessage],
    [false, reason, REASONS[reason]],
    note,
  );
  assert.deepEqual([settlement.success, settlement.errorReason, settlement.transaction], [false, reason, ""], note);
  assert.deepEqual(rig.published, []);
}

Deno.test("each malformed payment gets its reason, and the earliest check wins", async () => {
  await using rig = await start();
  const valid = await rig.pay();
  const changed = (...changes) => {
    const request = structuredClone(valid);
    for (const change of changes) change(request);
    return request;
  };
  const table = Object.entries(MALFORMED);
  for (const [position, [reason, changes]] of table.entries()) {
    for (const [at, change] of changes.entries()) await assertRefused(rig, changed(change), reason, `${reason} ${at}`);
    const laterFaults = table.slice(position).map(([, [first]]) => first).reverse();
    await assertRefused(rig, changed(...laterFaults), reason, `${reason} before all later faults`);
  }
  for (const junk of [null, 2, "x", [], {}]) await assertRefused(rig, junk, "invalid_x402_version");
  assert.deepEqual(await rig.rows("SELECT * FROM sales"), []);
});

Deno.test("each payment that does not fit the chain or the clock gets its reason, and claims nothing", async () => {
  await using rig = await start();
  const head = (await rig.ledger.account(keyAt(0))).lastTransactionTimestamp;
  const cases = [
    ["invalid_exact_atto_chain_state", { previous: "AB".repeat(32) }],
    ["invalid_exact_atto_chain_state", { height: 3n }],
    ["insufficient_funds", { balance: 0n, timestamp: head }, { ...OFFER, amount: FUNDS + 1n }],
    ["invalid_exact_atto_chain_state", { balance: FUNDS, timestamp: head }],
    ["invalid_exact_atto_timestamp", { timestamp: head }],
    ["invalid_exact_atto_timestamp", { timestamp: Date.now() + 600_000 }],
  ];
  for (const [reason, change, offer] of cases) await assertRefused(rig, await rig.pay(change, offer), reason);

  const valid = await rig.pay();
  rig.aheadMs = 61_000;
  await assertRefused(rig, valid, "invalid_exact_atto_timestamp");
  rig.aheadMs = 0;
  rig.intercept = () => new Response(null, { status: 404 });
  await assertRefused(rig, valid, "invalid_exact_atto_chain_state", "an account that was never opened");
  assert.deepEqual(await rig.rows("SELECT * FROM sales"), []);
});

Deno.test("the optional fields and lower-case hex are accepted, and the payload reads back as it was written", async () => {
  await using rig = await start();
  const transaction = await signPayment(rig.ledger, 0, OFFER);
  assert.deepEqual(readPayload(JSON.parse(JSON.stringify(toPayload(transaction)))), transaction);
  const request = facilitatorRequest(OFFER, transaction);
  inBlock({ publicKey: keyAt(0).toLowerCase(), receiverAlgorithm: "V1", receiverPublicKey: OFFER.payTo })(request);
  inTransaction({ signature: transaction.signature.toLowerCase() })(request);
  request.paymentRequirements.extra = { assetTransferMethod: "native", paymentFlow: "authorization" };
  request.paymentPayload.accepted.extra = { paymentFlow: "authorization", assetTransferMethod: "native" };
  assert.deepEqual(await rig.verify(request), { isValid: true, payer: addressAt(0) });
});

Deno.test("a payment settles once, in any spelling, and of two on one head only one does", async () => {
  await using rig = await start();
  const [first, rival] = [await rig.pay(), await rig.pay({}, { ...OFFER, amount: 1n })];
  for (const request of [first, rival, first]) assert.equal((await rig.verify(request)).isValid, true);
  const success = { success: true, transaction: hashOf(first), network: "atto:local", payer: addressAt(0) };
  assert.deepEqual(await rig.settle(first), success);
  assert.equal((await rig.settle(rival)).errorReason, "invalid_exact_atto_chain_state");
  inBlock({ previous: transactionOf(first).block.previous.toLowerCase() })(first);
  rig.aheadMs = 365 * 86_400_000;
  assert.equal((await rig.settle(first)).errorReason, "duplicate_settlement");
  assert.deepEqual(rig.published, ["http://ledger/transactions/stream?deduplicate=true"]);
});

Deno.test("a node that is behind does not let a settled payment pass again", async () => {
  await using rig = await start();
  const request = await rig.pay();
  const before = await rig.ledger.handle(new Request(`http://ledger/accounts/${keyAt(0)}`));
  await rig.settle(request);
  rig.intercept = () => before;
  assert.equal((await rig.verify(request)).invalidReason, "duplicate_settlement");
});

Deno.test("a node that cannot be read does not use the payment up", async () => {
  await using rig = await start();
  const request = await rig.pay();
  rig.intercept = () => new Response(null, { status: 503 });
  assert.equal((await rig.verify(request)).invalidReason, "unexpected_verify_error");
  assert.equal((await rig.settle(request)).errorReason, "unexpected_settle_error");
  assert.deepEqual(rig.published, []);
  rig.intercept = null;
  assert.equal((await rig.settle(request)).success, true);
});

/** Leaves the payment claimed, with a publication that the node answered so and did not act on. */
async function leavePending(rig, request, reply = () => new Response(null, { status: 500 })) {
  rig.lookForMs = 1;
  rig.intercept = (asked) => asked.method === "POST" ? reply() : rig.ledger.handle(asked);
  const { errorReason, transaction } = await rig.settle(request);
  assert.deepEqual([errorReason, transaction], ["settlement_pending", hashOf(request)]);
  [rig.intercept, rig.lookForMs] = [null, LOOK_FOR_MS];
}

Deno.test("only that very block counts as confirmed, and a retry finishes a pending settlement", async () => {
  await using rig = await start();
  const request = await rig.pay();
  const head = (await rig.ledger.account(keyAt(0))).lastTransactionHash;
  await leavePending(rig, request, () => rig.ledger.handle(new Request(`http://ledger/transactions/${head}`)));
  await leavePending(rig, request, () => new Response(""));
  await leavePending(rig, request, () => new Response(null, { status: 400 }));
  assert.equal((await rig.verify(request)).invalidReason, "unexpected_verify_error");
  assert.equal((await rig.settle(request)).success, true);
  assert.equal((await rig.settle(request)).errorReason, "duplicate_settlement");
});

Deno.test("a block whose confirmation was lost on the way is found", async () => {
  await using rig = await start();
  rig.intercept = async (request) => {
    const response = await rig.ledger.handle(request);
    if (request.method !== "POST") return response;
    await sendElsewhere(rig.ledger, 0, stranger(), 1n);
    throw new Error("Connection dropped");
  };
  assert.equal((await rig.settle(await rig.pay())).success, true);
});

Deno.test("a block that loses to a rival is reported although the node never answers", async () => {
  await using rig = await start();
  rig.intercept = async (request) => {
    if (request.method !== "POST") return await rig.ledger.handle(request);
    await sendElsewhere(rig.ledger, 0, stranger(), 1n);
    await untilAborted(request.signal);
    throw request.signal.reason;
  };
  assert.equal((await rig.settle(await rig.pay())).errorReason, "invalid_exact_atto_chain_state");
});

Deno.test("a retry after the deadline publishes nothing, and reports a block that took the height", async () => {
  await using rig = await start();
  const request = await rig.pay();
  await leavePending(rig, request);
  [rig.aheadMs, rig.lookForMs] = [61_000, 1];
  assert.equal((await rig.settle(request)).errorReason, "settlement_pending");
  await sendElsewhere(rig.ledger, 0, stranger(), 1n);
  assert.equal((await rig.settle(request)).errorReason, "invalid_exact_atto_chain_state");
  assert.equal(rig.published.length, 1);
});

Deno.test("success is kept for a retry when the caller has left, even after the deadline", async () => {
  await using rig = await start();
  const [request, claims] = [await rig.pay(), rig.newClaims()];
  rig.intercept = (asked) => (asked.method === "POST" && claims[Symbol.dispose](), rig.ledger.handle(asked));
  assert.equal((await rig.settle(request, claims)).errorReason, "settlement_pending");
  rig.aheadMs = 61_000;
  assert.equal((await rig.settle(request)).success, true);
  assert.equal(rig.published.length, 1);
});

Deno.test("one request succeeds even if the hold lets all of them through", async () => {
  await using rig = await start();
  const request = await rig.pay();
  const unheld = () => ({ ...rig.newClaims(), hold: () => true });
  const outcomes = await Promise.all(Array.from({ length: 10 }, () => rig.settle(request, unheld())));
  assert.equal(outcomes.filter(({ success }) => success).length, 1);
});

Deno.test("a sale records what the seller served, without secrets or hidden characters, at a bounded length", async () => {
  await using rig = await start();
  const cases = [
    [{ url: "https://me:secret@shop.example/a?key=secret#b" }, undefined, "https://shop.example/a"],
    [{ url: "https://shop.example/cheap" }, "https://shop.example/dear", "https://shop.example/dear"],
    [{ url: "tool \x1b[2J\n" }, undefined, "tool \\u{1b}[2J\\u{a}"],
    [{ url: "x".repeat(5000) }, undefined, "x".repeat(MAX_RESOURCE_CHARACTERS)],
    [{ url: 7 }, undefined, undefined],
    [null, undefined, undefined],
  ];
  for (const [resource, servedResource, recorded] of cases) {
    const request = await rig.pay();
    request.paymentPayload.resource = resource;
    request.paymentPayload.payload.servedResource = servedResource;
    await rig.settle(request);
    const [{ kind, data }] = await rig.rows("SELECT kind, data FROM receipts ORDER BY seq DESC LIMIT 1");
    const parties = { payer: addressAt(0), address: toAddress(OFFER.payTo) };
    assert.deepEqual([kind, JSON.parse(data)], ["sale.settled", {
      hash: hashOf(request),
      ...parties,
      amountRaw: "250000000",
      ...recorded && { resource: recorded },
    }]);
  }
});

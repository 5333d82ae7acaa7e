import assert from "node:assert/strict";
import { createNode, effectiveBatchSize, MAX_CONCURRENT_BATCHES } from "../../lib/network/node.ts";
import { toAddress } from "../../lib/protocol/address.ts";
import { toFailure } from "../../lib/core/errors.ts";
import { parseExactJson } from "../../lib/protocol/exact_json.ts";
import { LIVE_GATEWAY } from "../../lib/protocol/network.ts";
import { readTransaction } from "../../lib/protocol/transaction.ts";
import { alice, BASE, bob, openWorld, take } from "../playground/fixtures.ts";
import { fakeClock, isPending, settle } from "../support/clock.ts";
import vectors from "../vectors/blocks.json" with { type: "json" };
import { answering, body, silence, UPSTREAM_TEXT } from "./replies.ts";

const [genesis, send] = vectors.chain;
const { publicKey, receiverPublicKey } = JSON.parse(send.blockJson);
const transaction = readTransaction(parseExactJson(send.transactionJson));
const never = new AbortController().signal;
const saying = (text) => answering(() => new Response(text)).node;
const keys = (count) => Array.from({ length: count }, (_, i) => `${i}`.padStart(64, "0"));

async function codeOf(promise) {
  const failure = toFailure(await promise.then(() => assert.fail("It succeeded"), (error) => error));
  assert.ok(!JSON.stringify(failure).includes(UPSTREAM_TEXT));
  return failure.code;
}

const LOOKUPS = [
  (node, signal) => node.account(publicKey, signal),
  (node, signal) => node.accounts([publicKey], signal),
  (node, signal) => node.transaction(send.hash, signal),
  (node, signal) => node.entry(send.hash, signal),
  (node, signal) => node.voterWeight(publicKey, signal),
  (node, signal) => node.clockOffsetMs(signal),
  (node, signal) => node.publish(transaction, signal),
];

Deno.test("every lookup turns a bad reply into its code, after one request, without the node's words", async () => {
  const cases = [
    ["NODE_UNAVAILABLE", () => Promise.reject(new TypeError(UPSTREAM_TEXT))],
    ["NODE_UNAVAILABLE", () => body('{"publicKey"', "fail").response],
    ...[302, 400, 429, 503].map((status) => ["NODE_HTTP_ERROR", () => new Response(UPSTREAM_TEXT, { status })]),
    ["INVALID_NODE_RESPONSE", () => body(" ".repeat(4096), "repeat").response],
    ...[UPSTREAM_TEXT, "null", "{}", send.accountJson.slice(0, -9), "[".repeat(200_000) + "]".repeat(200_000)]
      .map((text) => ["INVALID_NODE_RESPONSE", () => new Response(text)]),
  ];
  for (const lookUp of LOOKUPS) {
    for (const [code, answer] of cases) {
      const { node, requests, clock } = answering(answer);
      assert.equal(await codeOf(lookUp(node)), code, `${lookUp} ${answer}`);
      assert.deepEqual([requests.length, requests[0].redirect, clock.timers.size], [1, "manual", 0]);
      assert.match(requests[0].url, /\/base\/[a-z]/);
    }
  }
});

Deno.test("silence, a stalled body and the caller's abort are all timeouts", async () => {
  for (const lookUp of LOOKUPS) {
    for (const answer of [silence, () => body(send.transactionJson, "stall").response]) {
      const { node, clock } = answering(answer);
      const principal = new AbortController();
      const [patient, impatient] = [codeOf(lookUp(node)), codeOf(lookUp(node, principal.signal))];
      await clock.advance(lookUp === LOOKUPS.at(-1) ? 41_999 : 9999);
      principal.abort();
      assert.equal(await impatient, "NODE_TIMEOUT");
      assert.ok(await isPending(patient));
      await clock.advance(1);
      assert.equal(await patient, "NODE_TIMEOUT");
    }
  }
});

Deno.test("a 404 is null only where a node means it so", async () => {
  const { node } = answering(() => new Response(null, { status: 404 }));
  const results = await Promise.all(LOOKUPS.map((lookUp) => lookUp(node).catch(({ details }) => details.httpStatus)));
  assert.deepEqual(results, [null, 404, null, null, null, 404, 404]);
});

Deno.test("a reply about another account, block or network is refused", async () => {
  const forged = send.transactionJson.replace('"height":2', '"height":3');
  const weight = JSON.stringify({ address: toAddress(bob.publicKey), weight: 1, lastVotedAt: 0 });
  const otherEntry = answering(({ url }) => {
    return new Response(
      url.endsWith("stream") ? `${genesis.entryJson.replace(genesis.hash, send.hash)}\n` : send.transactionJson,
    );
  });
  const cases = [
    ["ACCOUNT_MISMATCH", () => saying(send.accountJson).account(alice.publicKey)],
    ["ACCOUNT_MISMATCH", () => saying(`[${send.accountJson}]`).accounts([alice.publicKey])],
    ["ACCOUNT_MISMATCH", () => saying(weight).voterWeight(alice.publicKey)],
    ["NETWORK_MISMATCH", () => saying(send.accountJson.replace("LOCAL", "LIVE")).account(publicKey)],
    ["INVALID_NODE_RESPONSE", () => saying(`[${send.accountJson},${send.accountJson}]`).accounts([publicKey])],
    ["INVALID_NODE_RESPONSE", () => saying(forged).transaction(send.hash)],
    ["INVALID_NODE_RESPONSE", () => saying(forged).publish(transaction)],
    ["INVALID_NODE_RESPONSE", () => otherEntry.node.entry(send.hash)],
    ["INVALID_NODE_RESPONSE", () => take(saying(`${forged}\n`).transactions({ hash: send.hash }, never), 1)],
    ["INVALID_NODE_RESPONSE", () => take(saying(`${send.receivableJson}\n`).receivables([publicKey], 1n, never), 1)],
    [
      "NETWORK_MISMATCH",
      () => take(saying(`${forged.replace("LOCAL", "DEV")}\n`).transactions({ networkWide: true }, never), 1),
    ],
  ];
  for (const [code, attempt] of cases) assert.equal(await codeOf(attempt()), code, `${attempt}`);
});

Deno.test("the clock offset leaves out the request's journey", async () => {
  await using world = await openWorld();
  const clock = fakeClock();
  await world.clock.advance(5000);
  await clock.advance(8000);
  const travel = () => Promise.all([clock.advance(200), world.clock.advance(200)]);
  const fetch = (request) => travel().then(() => world.ledger.handle(request)).finally(travel);
  assert.equal(await createNode({ url: BASE, network: "LOCAL", batchSize: 5, clock, fetch }).clockOffsetMs(), -3000);
});

Deno.test("accounts go in batches, a few at a time, and only the gateways get small ones", async () => {
  const gate = Promise.withResolvers();
  const { node, requests } = answering(() => gate.promise.then(() => new Response("[]")));
  const found = node.accounts(keys(32));
  await settle();
  assert.equal(requests.length, MAX_CONCURRENT_BATCHES);
  gate.resolve();
  assert.equal((await found).size, 0);
  assert.deepEqual(await Promise.all(requests.map(async (each) => (await each.json()).addresses.length)), [
    5,
    5,
    5,
    5,
    5,
    5,
    2,
  ]);
  const sizes = [[`${LIVE_GATEWAY}/`, null], [`${LIVE_GATEWAY}.invalid`], [LIVE_GATEWAY, 9]];
  assert.deepEqual(sizes.map(([url, configured]) => effectiveBatchSize(url, configured)), [5, 1000, 9]);
});

Deno.test("a stream that fails, is cut short or never ends its line throws", async () => {
  const cases = [
    ["NODE_STREAM_ERROR", () => new Response(UPSTREAM_TEXT, { status: 502 })],
    ["NODE_STREAM_ERROR", () => body(`${send.entryJson}\n`, "fail").response],
    ["NODE_STREAM_ERROR", () => new Response(send.entryJson.slice(0, 50))],
    ["INVALID_NODE_RESPONSE", () => body("1", "repeat").response],
    ["INVALID_NODE_RESPONSE", () => new Response(`${UPSTREAM_TEXT}\n`)],
  ];
  for (const [code, answer] of cases) {
    assert.equal(await codeOf(Array.fromAsync(answering(answer).node.entries({ networkWide: true }, never))), code);
  }
});

Deno.test("a stream reads no faster than its loop, and leaving the loop hangs up every connection", async () => {
  const busy = body(`${send.receivableJson}\n`, "repeat");
  const { node, requests } = answering((request) => requests.length === 1 ? busy.response : silence(request), 2);
  for await (const _ of node.receivables([receiverPublicKey, ...keys(4)], 1n, never)) {
    await settle();
    assert.equal(busy.pulls, 1);
    break;
  }
  assert.deepEqual([busy.cancelled, ...requests.map(({ signal }) => signal.aborted)], [true, true, true, true]);
});

Deno.test("one failing connection ends the others, and an abort ends them quietly", async () => {
  const failing = answering((request) =>
    failing.requests.length === 2 ? new Response(null, { status: 500 }) : silence(request)
  );
  assert.equal(
    await codeOf(take(failing.node.accountUpdates({ publicKeys: keys(15) }, never), 1)),
    "NODE_STREAM_ERROR",
  );
  const [quiet, principal] = [answering(silence), new AbortController()];
  const items = Array.fromAsync(quiet.node.accountUpdates({ publicKeys: keys(15) }, principal.signal));
  await settle();
  principal.abort();
  assert.deepEqual(await items, []);
  assert.deepEqual([...failing.requests, ...quiet.requests].map(({ signal }) => signal.aborted), Array(6).fill(true));
});

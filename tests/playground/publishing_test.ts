import assert from "node:assert/strict";
import { FAUCET_PUBLIC_KEY } from "../../lib/playground/ledger.ts";
import { hashBlock } from "../../lib/protocol/block.ts";
import { changeBlock, claimBlock, sendBlock } from "../../lib/protocol/next_block.ts";
import { parseExactJson } from "../../lib/protocol/exact_json.ts";
import { brokenRule, readTransaction, transactionJson } from "../../lib/protocol/transaction.ts";
import vectors from "../vectors/blocks.json" with { type: "json" };
import { alice, BASE, bob, carol, fund, openWorld, post } from "./fixtures.ts";
import { isPending, settle, START } from "../support/clock.ts";

const TIMED_OUT = "500 Timed out waiting for confirmation";
const pay = (from, amount, now = START) => alice.sign(sendBlock(alice.after(from), bob.publicKey, amount, now));

Deno.test("the official library's chain replays to the same JSON, byte for byte", async () => {
  await using world = await openWorld({ genesis: readTransaction(parseExactJson(vectors.chain[0].transactionJson)) });
  const text = async (path) => await (await world.get(path)).text();
  for (const step of vectors.chain) {
    const reply = await world.ledger.handle(post("/transactions?deduplicate=true", step.transactionJson));
    assert.equal(await reply.text(), step.transactionJson, step.name);
    const { publicKey, receiverPublicKey } = JSON.parse(step.blockJson);
    assert.equal(await text(`/accounts/${publicKey.toLowerCase()}`), step.accountJson);
    assert.equal(await text(`/transactions/${step.hash}`), step.transactionJson);
    assert.equal(await text(`/accounts/entries/${step.hash}/stream`), `${step.entryJson}\n`);
    if (!step.receivableJson) continue;
    const reader = (await world.get(`/accounts/${receiverPublicKey}/receivables/stream`)).body.getReader();
    assert.equal(new TextDecoder().decode((await reader.read()).value), `${step.receivableJson}\n`);
    await reader.cancel();
  }
});

Deno.test("every stateless rule gives a 400, which is bare unless messages are on", async () => {
  await using world = await openWorld();
  for (const { name, transactionJson } of vectors.invalid) {
    assert.equal(await world.offer(readTransaction(parseExactJson(transactionJson))), "400 Invalid transaction", name);
  }
  world.ledger.behaviour.errorMessages = false;
  const response = await world.ledger.handle(post("/transactions", vectors.invalid[0].transactionJson));
  assert.deepEqual(Object.keys(await response.json()), ["timestamp", "path", "status", "error", "requestId"]);
});

Deno.test("a valid transaction of another network is refused", async () => {
  await using world = await openWorld({ network: "BETA" });
  const transaction = readTransaction(parseExactJson(vectors.chain[1].transactionJson));
  assert.equal(await world.offer(transaction), "400 Invalid transaction network");
});

Deno.test("each ledger check refuses with its reason and changes nothing", async () => {
  await using world = await openWorld();
  const { ledger } = world;
  const first = pay(await fund(ledger, alice, 100n), 1n);
  await world.offer(first);
  await world.clock.advance(1000);
  await ledger.faucet(alice.publicKey, 5n);
  const [[mine], [theirs]] = [await ledger.receivables(alice.publicKey), await ledger.receivables(bob.publicKey)];
  const at = alice.after(first);
  const send = sendBlock(at, bob.publicKey, 1n, START);
  const change = changeBlock(at, bob.publicKey, START);
  const claim = claimBlock(at, mine, alice.publicKey, START);
  const cases = [
    ["PREVIOUS_NOT_FOUND", { ...send, height: 4n }],
    ["OLD_TRANSACTION", { ...send, height: 2n }],
    ["INVALID_TIMESTAMP", { ...send, timestamp: first.block.timestamp }],
    ["INVALID_PREVIOUS", { ...send, previous: first.block.previous }],
    ["INVALID_AMOUNT", { ...send, amount: 2n }],
    ["INVALID_REPRESENTATIVE", { ...change, representativePublicKey: alice.publicKey }],
    ["INVALID_BALANCE", { ...change, balance: 100n }],
    ["RECEIVABLE_NOT_FOUND", { ...claim, sendHash: (await ledger.chain(alice.publicKey))[0].block.sendHash }],
    ["INVALID_RECEIVER", { ...claim, sendHash: theirs.hash }],
    ["INVALID_TIMESTAMP", { ...claim, timestamp: mine.timestamp }],
    ["INVALID_BALANCE", { ...claim, balance: 105n }],
  ];
  for (const [reason, block] of cases) assert.equal(await world.offer(alice.sign(block)), `400 ${reason}`);
  assert.equal((await ledger.chain(alice.publicKey)).length, 2);
  assert.equal(await world.offer(alice.sign(claim)), "200");
  assert.equal((await ledger.account(alice.publicKey)).balance, 104n);
});

Deno.test("during a vote a repeat shares it, a successor is held, a rival loses and leaving withdraws nothing", async () => {
  await using world = await openWorld();
  const open = await fund(world.ledger, alice, 100n);
  world.ledger.behaviour.confirmationMs = 500;
  const first = pay(open, 1n);
  const leaving = new AbortController();
  const left = world.ledger.handle(post("/transactions", transactionJson(first), BASE, leaving.signal));
  await settle();
  const [repeat, successor, rival] = [first, pay(first, 1n), pay(open, 2n)].map((each) => world.offer(each));
  leaving.abort();
  await assert.rejects(left, { name: "AbortError" });
  assert.equal(await world.node.transaction(hashBlock(first.block)), null);
  await world.clock.advance(500);
  assert.equal(await repeat, "200");
  await world.clock.advance(500);
  assert.equal(await successor, "200");
  assert.ok(await isPending(rival));
  await world.clock.advance(39_000);
  assert.equal(await rival, TIMED_OUT);
  assert.equal((await world.ledger.account(alice.publicKey)).balance, 98n);
});

Deno.test("an old node answers an empty 200 whether or not the block will confirm", async () => {
  await using world = await openWorld();
  const open = await fund(world.ledger, alice, 100n);
  world.ledger.behaviour.oldNode = true;
  const [winner, loser] = [pay(open, 1n), pay(open, 2n)];
  for (const transaction of [winner, loser]) assert.equal(await world.node.publish(transaction), false);
  await settle();
  assert.deepEqual(await world.ledger.chain(alice.publicKey), [open, winner]);
});

Deno.test("the faucet's own blocks are valid, and it pays no more than it has", async () => {
  await using world = await openWorld({ faucetWork: true });
  await world.ledger.faucet(carol.publicKey, 17n * 10n ** 18n);
  const chain = await world.ledger.chain(FAUCET_PUBLIC_KEY);
  assert.deepEqual(chain.map((transaction) => brokenRule(transaction, START)), [null, null]);
  for (const amount of [0n, 10n ** 18n + 1n]) {
    await assert.rejects(world.ledger.faucet(carol.publicKey, amount), { code: "INVALID_AMOUNT" });
  }
});

Deno.test("without a quorum a vote expires after 30 s, its successor is never answered, and it can be offered again", async () => {
  await using world = await openWorld();
  const first = pay(await fund(world.ledger, alice, 100n), 1n);
  world.ledger.behaviour.noQuorum = true;
  const expiring = world.offer(first);
  await settle();
  const successor = world.offer(pay(first, 1n));
  assert.equal(await world.clock.run(expiring), "503 ELECTION_EXPIRED");
  assert.equal(world.clock.now(), START + 30_000);
  world.ledger.behaviour.noQuorum = false;
  assert.equal(await world.offer(first), "200");
  assert.equal(await world.clock.run(successor), TIMED_OUT);
});

Deno.test("a dropped block is ignored for a minute, and so is a request that joins an ignored one", async () => {
  await using world = await openWorld();
  const send = pay(await fund(world.ledger, alice, 100n), 1n);
  const offer = () => world.offer(send, "?deduplicate=true");
  world.ledger.behaviour.queueFull = true;
  assert.equal(await offer(), "429 TRANSACTION_DROPPED");
  world.ledger.behaviour.queueFull = false;
  await world.clock.advance(50_000);
  const ignored = offer();
  await world.clock.advance(15_000);
  assert.deepEqual(await world.clock.run(Promise.all([ignored, offer()])), [TIMED_OUT, TIMED_OUT]);
  assert.equal(await offer(), "200");
});

Deno.test("a node that only votes refuses everything, or once opened has blocks but no entries", async () => {
  await using world = await openWorld({ votingOnly: "open" });
  const hash = hashBlock((await fund(world.ledger, alice, 1n)).block);
  assert.equal((await world.get(`/transactions/${hash}/stream`)).status, 200);
  assert.ok(await isPending(world.get(`/accounts/entries/${hash}/stream`)));
  world.ledger.behaviour.votingOnly = "closed";
  assert.equal((await world.get(`/transactions/${hash}`)).status, 403);
});

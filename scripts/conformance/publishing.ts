import assert from "node:assert/strict";
import { NDJSON_TYPE } from "../../lib/network/http.ts";
import { REPEAT_FILTER_MS } from "../../lib/network/node_faults.ts";
import { MAX_RAW } from "../../lib/protocol/amount.ts";
import type { Block } from "../../lib/protocol/block.ts";
import { changeBlock, claimBlock } from "../../lib/protocol/next_block.ts";
import { type Transaction, transactionJson } from "../../lib/protocol/transaction.ts";
import { claimOf, hashOf, type Rules, type Subject } from "./subject.ts";

const DEDUPLICATE = "?deduplicate=true";

/** Where a node has no answer, it gives up after 40 s. */
function assertUnanswered({ status, tookMs }: { status: number; tookMs: number }): void {
  assert.equal(status, 500);
  assert.ok(tookMs >= 39_000, `It gave up after only ${tookMs} ms`);
}

async function statusesOf(node: Subject, transactions: Transaction[], query = ""): Promise<number[]> {
  return (await Promise.all(transactions.map((each) => node.offer(each, query)))).map(({ status }) => status);
}

async function heightOf(node: Subject, publicKey: string): Promise<number> {
  return JSON.parse((await node.ask(`/accounts/${publicKey}`)).text).height;
}

async function assertClaimIgnored(node: Subject, fault: "too low" | "second OPEN"): Promise<void> {
  const { publicKey, open, pay, sign, after, unopened } = await node.openAccount();
  const emptied = await node.confirm(pay(open, 100n));
  const incoming = claimOf(await node.fund(publicKey, 5n));
  const claim = claimBlock(fault === "too low" ? after(emptied) : unopened, incoming, publicKey, node.now());
  assertUnanswered(await node.offer(sign(fault === "too low" ? { ...claim, balance: 4n } : claim)));
  assert.equal(await heightOf(node, publicKey), 2);
}

/** These must run alone. A real node fails to store a second OPEN, and meanwhile holds up or loses others' blocks. */
export const DISRUPTIVE_RULES: Rules = {
  "a second OPEN is never answered or confirmed": (node) => assertClaimIgnored(node, "second OPEN"),
};

export const PUBLISHING_RULES: Rules = {
  async "a confirmed block is echoed, as JSON or as one line"(node) {
    const { open, pay } = await node.openAccount();
    const first = pay(open);
    assert.partialDeepStrictEqual(await node.offer(first), { status: 200, text: transactionJson(first) });
    const json = transactionJson(pay(first));
    assert.partialDeepStrictEqual(await node.ask("/transactions/stream", json, NDJSON_TYPE), {
      status: 200,
      text: `${json}\n`,
    });
  },

  async "a block that fails a stateless check gives 400, and is not remembered"(node) {
    const { publicKey, open, pay, sign } = await node.openAccount();
    const valid = pay(open);
    const altered = [{ amount: 0n, balance: 100n }, { receiverPublicKey: publicKey }, {
      timestamp: node.now() + 120_000,
    }];
    const invalid = [
      ...altered.map((change) => sign({ ...valid.block, ...change } as Block)),
      { ...valid, signature: open.signature },
      { ...valid, block: { ...valid.block, network: "LIVE" } as const },
    ];
    assert.deepEqual(await statusesOf(node, invalid), invalid.map(() => 400));
    await node.confirm(valid);
  },

  async "an undecodable body gives 400 and a balance above the supply 500, in the framework's JSON"(node) {
    const { open, pay } = await node.openAccount();
    const { status, text } = await node.ask("/transactions", "{}");
    assert.equal(status, 400);
    assert.deepEqual(Object.keys(JSON.parse(text)).slice(0, 5), ["timestamp", "path", "status", "error", "requestId"]);
    const rich = transactionJson(pay(open)).replace('"balance":99', `"balance":${MAX_RAW + 1n}`);
    assert.equal((await node.ask("/transactions", rich)).status, 500);
  },

  async "each ledger check gives 400 and changes nothing"(node) {
    const { publicKey, open, pay, sign, after } = await node.openAccount();
    const head = await node.confirm(pay(open));
    await node.wait(100);
    const incoming = claimOf(await node.fund(publicKey, 5n));
    const send = pay(head).block;
    const change = changeBlock(after(head), publicKey, node.now());
    const claim = claimBlock(after(head), incoming, publicKey, node.now());
    const { representativePublicKey, sendHash } = open.block as Block & { type: "OPEN" };
    const cases = {
      "a gap in height": { ...send, height: 4n },
      "a height that is taken": { ...send, height: 2n },
      "the previous block's date": { ...send, timestamp: head.block.timestamp },
      "another previous block": { ...send, previous: hashOf(open) },
      "an amount that does not add up": { ...send, amount: 2n },
      "the same representative": { ...change, representativePublicKey },
      "a change of balance in a CHANGE": { ...change, balance: 100n },
      "a claim of what was claimed": { ...claim, sendHash },
      "a claim of another account's funds": { ...claim, sendHash: hashOf(head) },
      "a claim dated with its SEND": { ...claim, timestamp: incoming.timestamp },
      "a claim of too much": { ...claim, balance: 105n },
    };
    for (const [name, block] of Object.entries(cases)) {
      assert.equal((await node.offer(sign(block as Block))).status, 400, name);
    }
    assert.equal(await heightOf(node, publicKey), 2);
    await node.confirm(sign(claim));
  },

  "a claim below its amount is never answered or confirmed": (node) => assertClaimIgnored(node, "too low"),

  async "a confirmed block is ignored for a minute and then judged by its place, unless deduplicated"(node) {
    const { open, pay } = await node.openAccount();
    const older = await node.confirm(pay(open));
    const head = await node.confirm(pay(older));
    const minute = node.wait(REPEAT_FILTER_MS + 2000);
    assert.deepEqual(await statusesOf(node, [open, older, head], DEDUPLICATE), [200, 200, 200]);
    assertUnanswered(await node.offer(head));
    await minute;
    assert.deepEqual(await statusesOf(node, [open, older, head]), [400, 400, 200]);
  },

  async "a refused block is ignored for a minute, even when deduplicated"(node) {
    const { open, pay } = await node.openAccount();
    await node.confirm(pay(open));
    const rival = pay(open, 2n);
    assert.equal((await node.offer(rival)).status, 400);
    const minute = node.wait(REPEAT_FILTER_MS + 2000);
    assertUnanswered(await node.offer(rival, DEDUPLICATE));
    await minute;
    assert.equal((await node.offer(rival)).status, 400);
  },

  async "a block that only came too early can be offered again at once"(node) {
    const { publicKey, open, payee, pay } = await node.openAccount();
    const first = pay(open);
    const early = [pay(first), payee.sign(claimBlock(payee.unopened, claimOf(first), publicKey, node.now()))];
    assert.deepEqual(await statusesOf(node, early), [400, 400]);
    await node.confirm(first);
    assert.deepEqual(await statusesOf(node, early), [200, 200]);
  },

  async "requests for one block share its vote"(node) {
    const { open, pay } = await node.openAccount();
    const send = pay(open);
    assert.deepEqual(await statusesOf(node, [send, send, send], DEDUPLICATE), [200, 200, 200]);
  },

  async "of rivals sent together one wins, and a loser that joined the vote is never answered"(node) {
    const { publicKey, open, pay } = await node.openAccount();
    const replies = await Promise.all([1n, 2n, 3n, 4n].map((amount) => node.offer(pay(open, amount))));
    const [winner, ...losers] = replies.toSorted((a, b) => a.status - b.status);
    assert.equal(winner!.status, 200);
    // One that happens to arrive after the vote is refused instead.
    for (const loser of losers) if (loser.status !== 400) assertUnanswered(loser);
    assertUnanswered(losers.at(-1)!);
    assert.equal(await heightOf(node, publicKey), 2);
  },

  async "chained blocks sent at once are not queued, and those that come too early give 400"(node) {
    const { publicKey, open, pay } = await node.openAccount();
    const chain = [pay(open)];
    while (chain.length < 6) chain.push(pay(chain.at(-1)!));
    const statuses = await statusesOf(node, chain);
    // A block that happens to arrive during the vote on its predecessor is held, and confirmed.
    assert.match(statuses.join(" "), /^200( 200)*( 400)+$/);
    assert.equal(await heightOf(node, publicKey), 1 + statuses.indexOf(400));
  },
};

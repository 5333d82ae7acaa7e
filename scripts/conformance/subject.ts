import assert from "node:assert/strict";
import { deadline, delay } from "../../lib/core/clock.ts";
import { splitLines } from "../../lib/core/lines.ts";
import { chunksOf, type Endpoint, JSON_TYPE, KIB, NDJSON_TYPE, trimBase } from "../../lib/network/http.ts";
import { createNode } from "../../lib/network/node.ts";
import { toAddress } from "../../lib/protocol/address.ts";
import { type Block, hashBlock, workOrderOf } from "../../lib/protocol/block.ts";
import { parseExactJson, stringifyExactJson } from "../../lib/protocol/exact_json.ts";
import type { Hex } from "../../lib/protocol/hex.ts";
import { publicKeyOf } from "../../lib/protocol/keys.ts";
import { type Claim, claimBlock, type Head, headOf, sendBlock } from "../../lib/protocol/next_block.ts";
import { signBlock, type Transaction, transactionJson } from "../../lib/protocol/transaction.ts";
import { findWork } from "../../lib/work/kernel.ts";

/** A stream that has sent nothing for this long is taken to have nothing to send. */
export const QUIET_MS = 4000;
const LONGEST_REPLY_MS = 50_000;

export type Subject = Awaited<ReturnType<typeof connect>>;
/** It rejects if the node breaks the rule. */
export type Rules = Record<string, (subject: Subject) => Promise<void>>;
export type Item = Record<string, unknown>;

export const hashOf = ({ block }: Transaction) => hashBlock(block);
export const claimOf = (send: Transaction): Claim => ({ ...send.block as Block & Claim, hash: hashOf(send) });

/** A throwaway key, unless one is given. */
export function newAccount(privateKey: Uint8Array = crypto.getRandomValues(new Uint8Array(32))) {
  const publicKey = publicKeyOf(privateKey);
  const unopened = { network: "LOCAL", publicKey, head: null } as const;
  return {
    publicKey,
    address: toAddress(publicKey),
    unopened,
    after: ({ block }: Transaction) => ({ ...unopened, head: headOf(block) }),
    sign: (block: Block) => signBlock(block, privateKey, findWork(workOrderOf(block))),
  };
}

/** The node under test, spoken to in plain HTTP. It refuses one that is not on LOCAL, where the funds are play money. */
export async function connect(endpoint: Endpoint, funderKey: Uint8Array) {
  const { url, clock, fetch } = endpoint;
  const funder = newAccount(funderKey);
  const account = await createNode({ ...endpoint, network: "LOCAL", batchSize: 1 }).account(funder.publicKey);
  assert.ok(account && account.balance >= 100_000n, `${funder.address} needs at least 100,000 raw on that node.`);
  const { lastTransactionHash: hash, lastTransactionTimestamp: timestamp, representativePublicKey } = account;
  let funderHead = Promise.resolve<Head>({ ...account, hash, timestamp });

  const send = (path: string, body: unknown, accept: string, signal: AbortSignal) => {
    const text = typeof body === "object" ? stringifyExactJson(body) : body as string | undefined;
    const headers = { accept, ...(text !== undefined && { "content-type": JSON_TYPE }) };
    return fetch(
      new Request(trimBase(url) + path, { method: text === undefined ? "GET" : "POST", body: text, headers, signal }),
    );
  };

  /** A GET, or with a body a POST, and its whole reply. */
  async function ask(path: string, body?: unknown, accept = JSON_TYPE) {
    using limit = deadline(clock, LONGEST_REPLY_MS);
    const startedAt = clock.now();
    const response = await send(path, body, accept, limit.signal);
    const text = await response.text();
    const [type] = response.headers.get("content-type")?.split(";") ?? [];
    return { status: response.status, type, text, tookMs: clock.now() - startedAt };
  }

  /** What a stream sends in the given time, or up to its `isLast` item. Its status is undefined if not even headers came. */
  async function stream(path: string, body?: unknown, forMs = QUIET_MS, isLast?: (item: Item) => boolean) {
    using limit = deadline(clock, forMs);
    const seen: { status?: number; items: Item[]; ended: boolean } = { status: undefined, items: [], ended: false };
    try {
      const response = await send(path, body, NDJSON_TYPE, limit.signal);
      seen.status = response.status;
      for await (const line of splitLines(chunksOf(response, limit.signal), 16 * KIB)) {
        if (!response.ok) break;
        assert.ok("text" in line && !line.unterminated, "Each item ends with a newline");
        seen.items.push(parseExactJson(line.text) as Item);
        if (isLast?.(seen.items.at(-1)!)) return seen;
      }
      seen.ended = true;
    } catch (error) {
      if (!limit.signal.aborted) throw error;
    }
    return seen;
  }

  const offer = (transaction: Transaction, query = "") => ask(`/transactions${query}`, transactionJson(transaction));

  async function confirm(transaction: Transaction): Promise<Transaction> {
    assert.equal((await offer(transaction)).status, 200, `A valid ${transaction.block.type} is confirmed`);
    return transaction;
  }

  /** A confirmed SEND from the funder. They go one at a time, as an account's blocks must. */
  function fund(publicKey: Hex, amountRaw: bigint): Promise<Transaction> {
    const before = funderHead;
    const sent = before.then((head) =>
      confirm(funder.sign(sendBlock({ ...funder.unopened, head }, publicKey, amountRaw, clock.now())))
    );
    funderHead = sent.then(({ block }) => headOf(block), () => before);
    return sent;
  }

  /** An account that holds 100 raw. `pay` signs a SEND to `payee` that follows the given block. */
  async function openAccount() {
    const [owner, payee] = [newAccount(), newAccount()];
    const funding = claimOf(await fund(owner.publicKey, 100n));
    const open = await confirm(owner.sign(claimBlock(owner.unopened, funding, representativePublicKey, clock.now())));
    const pay = (previous: Transaction, amountRaw = 1n, at = clock.now()) =>
      owner.sign(sendBlock(owner.after(previous), payee.publicKey, amountRaw, at));
    return { ...owner, open, payee, pay };
  }

  return { now: clock.now, wait: (ms: number) => delay(clock, ms), ask, stream, offer, confirm, fund, openAccount };
}

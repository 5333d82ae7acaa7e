import { toAddress } from "../protocol/address.ts";
import { hashBlock } from "../protocol/block.ts";
import { AttoError } from "../core/errors.ts";
import { stringifyExactJson } from "../protocol/exact_json.ts";
import type { Hex } from "../protocol/hex.ts";
import type { Network } from "../protocol/network.ts";
import {
  type Account,
  type Entry,
  readAccount,
  readEntry,
  readReceivable,
  type Receivable,
} from "../protocol/records.ts";
import { readTransaction, type Transaction } from "../protocol/transaction.ts";
import { addressesBody, inBatches, keyBatches } from "./batches.ts";
import { type Call, chunksOf, type Endpoint, KIB, NDJSON_TYPE, open, parseReply } from "./http.ts";
import { splitLines } from "../core/lines.ts";
import { merge } from "../core/merge.ts";
import { checkNetwork, NODE_FAULTS, offTopic, STREAM_FAULTS } from "./node_faults.ts";

export type NodeOptions = Endpoint & { network: Network; batchSize: number };

/** Both heights are inclusive. */
export type Range = { publicKey: Hex; fromHeight: bigint; toHeight?: bigint };
export type Scope = { ranges: readonly Range[] } | { hash: Hex } | { networkWide: true };
export type AccountScope = { publicKeys: readonly Hex[] } | { networkWide: true };

/**
 * A stream connects when its loop starts and hangs up when the loop is left. It ends quietly when the signal aborts or
 * the node closes it. A node sends nothing, not even headers, until it has an item, so only the signal limits its time.
 * Items are checked to be about what was asked; their order, gaps and repeats are the caller's to judge.
 */
export type NodeStreams = {
  receivables(publicKeys: readonly Hex[], minAmountRaw: bigint, signal: AbortSignal): AsyncIterable<Receivable>;
  transactions(scope: Scope, signal: AbortSignal): AsyncIterable<Transaction>;
  entries(scope: Scope, signal: AbortSignal): AsyncIterable<Entry>;
  accountUpdates(scope: AccountScope, signal: AbortSignal): AsyncIterable<Account>;
};

const MAX_CONNECTIONS_PER_STREAM = 256;
/** The longest real line, a SEND, is under 1 KiB. */
export const MAX_LINE_BYTES = 16 * KIB;

/** One connection, and the accounts or the hash that its items must be about. */
type Feed = Call & { publicKeys?: Set<Hex>; hash?: Hex };
type Kind<T> = {
  read(input: unknown): T;
  about(item: T): { publicKey: Hex; network?: Network };
  hash?(item: T): Hex;
};

const ACCOUNT: Kind<Account> = { read: readAccount, about: (account) => account };
const ENTRY: Kind<Entry> = { read: readEntry, about: (entry) => entry, hash: (entry) => entry.hash };
const TRANSACTION: Kind<Transaction> = {
  read: readTransaction,
  about: ({ block }) => block,
  hash: ({ block }) => hashBlock(block),
};
const RECEIVABLE: Kind<Receivable> = {
  read: readReceivable,
  about: ({ receiverPublicKey, network }) => ({ publicKey: receiverPublicKey, network }),
};

export function nodeStreams(node: NodeOptions): NodeStreams {
  return {
    async *receivables(publicKeys, minAmountRaw, signal) {
      const feeds = keyFeeds(node, `/accounts/receivables/stream?minAmount=${minAmountRaw}`, publicKeys);
      for await (const item of follow(node, RECEIVABLE, feeds, signal)) if (item.amount >= minAmountRaw) yield item;
    },
    transactions: (scope, signal) =>
      follow(node, TRANSACTION, chainFeeds(node, "/accounts/transactions", "/transactions", scope), signal),
    entries: (scope, signal) =>
      follow(node, ENTRY, chainFeeds(node, "/accounts/entries", "/accounts/entries", scope), signal),
    accountUpdates(scope, signal) {
      const path = "/accounts/stream";
      return follow(node, ACCOUNT, "publicKeys" in scope ? keyFeeds(node, path, scope.publicKeys) : [{ path }], signal);
    },
  };
}

function keyFeeds({ batchSize }: NodeOptions, path: string, publicKeys: readonly Hex[]): Feed[] {
  return keyBatches(publicKeys, batchSize).map((keys) => ({
    path,
    body: addressesBody(keys),
    publicKeys: new Set(keys),
  }));
}

function chainFeeds({ batchSize }: NodeOptions, rangesPath: string, networkPath: string, scope: Scope): Feed[] {
  if ("hash" in scope) return [{ path: `${networkPath}/${scope.hash}/stream`, hash: scope.hash.toUpperCase() }];
  if (!("ranges" in scope)) return [{ path: `${networkPath}/stream` }];
  return inBatches(scope.ranges, batchSize).map((ranges) => {
    const search = ranges.map(({ publicKey, fromHeight, toHeight }) => {
      return { address: toAddress(publicKey), fromHeight, toHeight };
    });
    const publicKeys = new Set(ranges.map((range) => range.publicKey));
    return { path: `${rangesPath}/stream`, body: stringifyExactJson({ search }), publicKeys };
  });
}

function follow<T>(node: NodeOptions, kind: Kind<T>, feeds: Feed[], signal: AbortSignal): AsyncIterable<T> {
  if (feeds.length > MAX_CONNECTIONS_PER_STREAM) {
    const most = MAX_CONNECTIONS_PER_STREAM * node.batchSize;
    throw new AttoError("INVALID_INPUT", `At most ${most} addresses can be followed at once on this node. Name fewer.`);
  }
  return merge(feeds.map((feed) => (signal) => connect(node, kind, feed, signal)), signal);
}

async function* connect<T>(node: NodeOptions, kind: Kind<T>, feed: Feed, signal: AbortSignal): AsyncGenerator<T> {
  try {
    const response = await open(node, feed, NDJSON_TYPE, STREAM_FAULTS, signal);
    for await (const line of splitLines(chunksOf(response, signal), MAX_LINE_BYTES, refuseLongLine)) {
      if (!("text" in line) || !line.text.trim()) continue;
      if (line.unterminated) {
        throw new AttoError("NODE_STREAM_ERROR", "The node's stream ended in the middle of an item. Try again.");
      }
      const item = kind.read(parseReply(line.text, NODE_FAULTS));
      const { publicKey, network = node.network } = kind.about(item);
      checkNetwork(network, node.network);
      if (feed.publicKeys?.has(publicKey) === false || (feed.hash && kind.hash?.(item) !== feed.hash)) throw offTopic();
      yield item;
      if (feed.hash) return;
    }
  } catch (error) {
    if (!signal.aborted) throw error instanceof AttoError ? error : STREAM_FAULTS.unreachable(error);
  }
}

function refuseLongLine(): never {
  throw NODE_FAULTS.invalid();
}

import { ADDRESS_PREFIX, toAddress } from "../protocol/address.ts";
import { hashBlock } from "../protocol/block.ts";
import { deadline } from "../core/clock.ts";
import { hasCode } from "../core/errors.ts";
import { amount, readFields, timestamp } from "../protocol/fields.ts";
import type { Hex } from "../protocol/hex.ts";
import { type Account, type Entry, readAccount } from "../protocol/records.ts";
import { readTransaction, type Transaction, transactionJson } from "../protocol/transaction.ts";
import { addressesBody, keyBatches } from "./batches.ts";
import { type Call, exchange, type Limits, MIB, parseReply } from "./http.ts";
import { checkNetwork, NODE_FAULTS, offTopic, PUBLISH_FAULTS, wrongAccount } from "./node_faults.ts";
import { type NodeOptions, type NodeStreams, nodeStreams } from "./node_streams.ts";

export { effectiveBatchSize } from "./batches.ts";
export type { Endpoint, Fetch } from "./http.ts";
export type { AccountScope, NodeOptions, Range, Scope } from "./node_streams.ts";

export const LOOKUP_LIMITS: Limits = { timeoutMs: 10_000, maxBytes: MIB };
/** A little over the node's own 40 s, so that its answer is heard. */
export const PUBLISH_LIMITS: Limits = { timeoutMs: 42_000, maxBytes: MIB };
export const MAX_CONCURRENT_BATCHES = 4;
/** However many batches there are, together they get this long. */
const ACCOUNTS_TIMEOUT_MS = 30_000;

export type VoterWeight = { address: string; weight: bigint; lastVotedAt: number };

/** A node's confirmed state. Nothing is retried, and an aborted lookup fails with `NODE_TIMEOUT`. */
export type Node = NodeStreams & {
  /** How many accounts go into one request or stream. */
  batchSize: number;
  /** Later requests take new connections. */
  forgetConnections(): void;
  /** Null while the account is unopened. */
  account(publicKey: Hex, signal?: AbortSignal): Promise<Account | null>;
  /** Unopened accounts are left out. */
  accounts(publicKeys: readonly Hex[], signal?: AbortSignal): Promise<Map<Hex, Account>>;
  /** Null for a hash that is unknown, rejected or still pending. The hash is checked; the signature is not. */
  transaction(hash: Hex, signal?: AbortSignal): Promise<Transaction | null>;
  entry(hash: Hex, signal?: AbortSignal): Promise<Entry | null>;
  voterWeight(publicKey: Hex, signal?: AbortSignal): Promise<VoterWeight | null>;
  /** What to add to our clock to get the node's. */
  clockOffsetMs(signal?: AbortSignal): Promise<number>;
  /** True once confirmed. False for an old node's empty 200, which proves nothing. No error proves anything either. */
  publish(transaction: Transaction, signal?: AbortSignal): Promise<boolean>;
};

/**
 * @example
 * const node = createNode({ url, network: "LIVE", batchSize: effectiveBatchSize(url), clock: systemClock, fetch });
 */
export function createNode(node: NodeOptions): Node {
  return {
    ...nodeStreams(node),
    batchSize: node.batchSize,
    forgetConnections: () => node.fetch.forgetConnections?.(),
    account: (publicKey, signal) => findAccount(node, publicKey, signal),
    accounts: (publicKeys, signal) => findAccounts(node, publicKeys, signal),
    transaction: (hash, signal) => findTransaction(node, hash.toUpperCase(), signal),
    entry: (hash, signal) => findEntry(node, hash.toUpperCase(), signal),
    voterWeight: (publicKey, signal) => findVoterWeight(node, publicKey, signal),
    clockOffsetMs: (signal) => measureClockOffsetMs(node, signal),
    publish: (transaction, signal) => publish(node, transaction, signal),
  };
}

async function ask(node: NodeOptions, call: Call, signal?: AbortSignal): Promise<unknown> {
  return parseReply((await exchange(node, call, LOOKUP_LIMITS, NODE_FAULTS, signal)).text, NODE_FAULTS);
}

/** Null for a 404. */
async function lookUp<T>(node: NodeOptions, path: string, read: (input: unknown) => T, signal?: AbortSignal) {
  try {
    return read(await ask(node, { path }, signal));
  } catch (error) {
    if (hasCode(error, "NODE_HTTP_ERROR") && error.details?.httpStatus === 404) return null;
    throw error;
  }
}

function checkedAccount(node: NodeOptions, input: unknown, publicKeys: Hex[]): Account {
  const account = readAccount(input);
  checkNetwork(account.network, node.network);
  if (!publicKeys.includes(account.publicKey)) throw wrongAccount();
  return account;
}

function checkedTransaction(node: NodeOptions, input: unknown, hash: Hex): Transaction {
  const transaction = readTransaction(input);
  checkNetwork(transaction.block.network, node.network);
  if (hashBlock(transaction.block) !== hash) throw offTopic();
  return transaction;
}

function findAccount(node: NodeOptions, publicKey: Hex, signal?: AbortSignal): Promise<Account | null> {
  return lookUp(node, `/accounts/${publicKey}`, (input) => checkedAccount(node, input, [publicKey]), signal);
}

function findTransaction(node: NodeOptions, hash: Hex, signal?: AbortSignal): Promise<Transaction | null> {
  return lookUp(node, `/transactions/${hash}`, (input) => checkedTransaction(node, input, hash), signal);
}

async function findAccounts(node: NodeOptions, publicKeys: readonly Hex[], signal?: AbortSignal) {
  using limit = deadline(node.clock, ACCOUNTS_TIMEOUT_MS, signal);
  const found = new Map<Hex, Account>();
  const waiting = keyBatches(publicKeys, node.batchSize).values();
  const drain = async () => {
    for (const keys of waiting) {
      // A 404 here is a wrong URL, and must not read as accounts without funds.
      const reply = await ask(node, { path: "/accounts", body: addressesBody(keys) }, limit.signal);
      if (!Array.isArray(reply)) throw NODE_FAULTS.invalid();
      for (const input of reply) {
        const account = checkedAccount(node, input, keys);
        if (found.has(account.publicKey)) throw offTopic();
        found.set(account.publicKey, account);
      }
    }
  };
  await Promise.all(Array.from({ length: MAX_CONCURRENT_BATCHES }, drain));
  return found;
}

async function findEntry(node: NodeOptions, hash: Hex, signal?: AbortSignal): Promise<Entry | null> {
  using limit = deadline(node.clock, LOOKUP_LIMITS.timeoutMs, signal);
  // Entries come only as a stream, which stays silent about an unknown hash.
  const block = (await findTransaction(node, hash, limit.signal))?.block;
  if (!block) return null;
  for await (const entry of nodeStreams(node).entries({ hash }, limit.signal)) {
    const sameValues = (["publicKey", "height", "balance", "timestamp"] as const).every((at) =>
      entry[at] === block[at]
    );
    if (!sameValues || entry.blockType !== block.type) throw offTopic();
    return entry;
  }
  throw limit.signal.aborted ? NODE_FAULTS.timeout() : NODE_FAULTS.invalid();
}

function findVoterWeight(node: NodeOptions, publicKey: Hex, signal?: AbortSignal): Promise<VoterWeight | null> {
  const address = toAddress(publicKey);
  const path = address.slice(ADDRESS_PREFIX.length);
  return lookUp(node, `/vote-weights/${path}`, (input) => {
    const values = readFields({ weight: amount, lastVotedAt: timestamp }, input);
    const named = (input as { address?: unknown }).address;
    if (named !== address && named !== path) throw wrongAccount();
    return { address, ...values };
  }, signal);
}

async function measureClockOffsetMs(node: NodeOptions, signal?: AbortSignal): Promise<number> {
  const sentAt = Math.floor(node.clock.now());
  const reply = await ask(node, { path: `/instants/${new Date(sentAt).toISOString()}` }, signal);
  const { clientInstant, differenceMillis } = (reply ?? {}) as { clientInstant?: unknown; differenceMillis?: unknown };
  if (typeof clientInstant !== "string" || !Number.isSafeInteger(differenceMillis)) throw NODE_FAULTS.invalid();
  if (Date.parse(clientInstant) !== sentAt) throw offTopic();
  // The node's figure includes the request's journey there, about half of the round trip.
  return (differenceMillis as number) - Math.floor((node.clock.now() - sentAt) / 2);
}

async function publish(node: NodeOptions, transaction: Transaction, signal?: AbortSignal): Promise<boolean> {
  const call = { path: "/transactions?deduplicate=true", body: transactionJson(transaction) };
  const { text } = await exchange(node, call, PUBLISH_LIMITS, PUBLISH_FAULTS, signal);
  if (!text.trim()) return false;
  checkedTransaction(node, parseReply(text, NODE_FAULTS), hashBlock(transaction.block));
  return true;
}

import { type Clock, deadline } from "../core/clock.ts";
import { inBatches } from "../network/batches.ts";
import { LOOKUP_LIMITS, type Node } from "../network/node.ts";
import { NODE_FAULTS } from "../network/node_faults.ts";
import type { Range } from "../network/node_streams.ts";
import { hashBlock } from "../protocol/block.ts";
import type { Account } from "../protocol/records.ts";
import type { Transaction } from "../protocol/transaction.ts";
import type { AccountQuery } from "../vault/signing/effects.ts";
import type { AccountReport } from "../vault/signing/observe.ts";
import type { SignerVault } from "./signer_vault.ts";

/** How many blocks past an undecided one are fetched, to link its rival to the head. */
const MAX_LINKED_BLOCKS = 200n;
const ACCOUNTS_AT_ONCE = 1000;
const CONCURRENT_ACCOUNTS = 8;

export type Reader = { vault: SignerVault; node: Node; clock: Clock };

/** Fetches the signed blocks that the vault needs to know how these accounts stand, and hands them over. */
export async function readAccounts(reader: Reader, queries: AccountQuery[], signal: AbortSignal): Promise<void> {
  for (const batch of inBatches(queries, ACCOUNTS_AT_ONCE)) await readBatch(reader, batch, signal);
}

async function readBatch(reader: Reader, queries: AccountQuery[], signal: AbortSignal): Promise<void> {
  const accounts = await reader.node.accounts(queries.map(({ publicKey }) => publicKey), signal);
  const reports: AccountReport[] = [];
  const waiting = queries.values();
  const drain = async () => {
    for (const query of waiting) reports.push(await report(reader, query, accounts.get(query.publicKey), signal));
  };
  const outcomes = await Promise.allSettled(Array.from({ length: CONCURRENT_ACCOUNTS }, drain));
  const wanted = await reader.vault.observe(reports);
  for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
  // The account has blocks that were made elsewhere, and the vault must see each one.
  while (wanted.length > 0) {
    const range = wanted.pop()!;
    const { index, account } = reports.find(({ index }) => index === range.index)!;
    const transactions = await readRun(reader, range, signal);
    wanted.push(...await reader.vault.observe([{ index, basedOn: account?.headHash ?? null, account, transactions }]));
  }
}

async function report(
  reader: Reader,
  query: AccountQuery,
  account: Account | undefined,
  signal: AbortSignal,
): Promise<AccountReport> {
  const about = { index: query.index, basedOn: query.head?.hash ?? null };
  if (!account) return { ...about, account: null, transactions: [] };
  const { lastTransactionHash: headHash, representativePublicKey: representative } = account;
  const transactions = await undecidedHeights(reader, query, account, signal);
  const wanted = headHash !== about.basedOn ? [headHash, ...query.doubted] : query.recheck ? query.doubted : [];
  const fetched = new Set(transactions.map(({ block }) => hashBlock(block)));
  for (const hash of new Set(wanted).difference(fetched)) {
    const transaction = await reader.node.transaction(hash, signal);
    if (transaction) transactions.push(transaction);
  }
  return { ...about, account: { headHash, representative }, transactions };
}

async function undecidedHeights(reader: Reader, query: AccountQuery, account: Account, signal: AbortSignal) {
  const { publicKey, undecidedFrom: fromHeight } = query;
  if (fromHeight === undefined || fromHeight > account.height) return [];
  if (fromHeight === account.height) {
    return [await reader.node.transaction(account.lastTransactionHash, signal) ?? []].flat();
  }
  const toHeight = account.height - fromHeight > MAX_LINKED_BLOCKS ? fromHeight + MAX_LINKED_BLOCKS : account.height;
  return await readRun(reader, { publicKey, fromHeight, toHeight }, signal);
}

/** Every block of one account between two heights, or a failure. */
export async function readRun({ node, clock }: Reader, run: Required<Range>, signal: AbortSignal) {
  using limit = deadline(clock, LOOKUP_LIMITS.timeoutMs, signal);
  const transactions: Transaction[] = [];
  for await (const transaction of node.transactions({ ranges: [run] }, limit.signal)) {
    if (transaction.block.height !== run.fromHeight + BigInt(transactions.length)) throw NODE_FAULTS.invalid();
    transactions.push(transaction);
    if (transaction.block.height === run.toHeight) return transactions;
  }
  throw limit.signal.aborted ? NODE_FAULTS.timeout() : NODE_FAULTS.invalid();
}

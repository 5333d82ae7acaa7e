import { DAY_MS } from "../../core/clock.ts";
import { AttoError } from "../../core/errors.ts";
import { hashBlock, workOrderOf } from "../../protocol/block.ts";
import { type Hex, isHex } from "../../protocol/hex.ts";
import { headOf, type Position } from "../../protocol/next_block.ts";
import { brokenRule, readTransaction, type Transaction } from "../../protocol/transaction.ts";
import {
  isExamined,
  loadAccount,
  loadAccounts,
  type OwnAccount,
  saveExaminedHeight,
  saveHead,
} from "../accounts/accounts.ts";
import type { Tx } from "../context.ts";
import { findBlock, transactionOf } from "../journal/blocks.ts";
import { needsNodeClock } from "../journal/node_clock.ts";
import type { AccountQuery, BlockRange } from "./effects.ts";
import { type Proven, settle } from "./settle.ts";
import { doubtedPayments, hasPublishLease, loadSigningState, queriesFor } from "./state.ts";
import { examine } from "./unknown_sends.ts";

/** The most blocks of one account that a report may hold. */
export const MAX_REPORTED_BLOCKS = 256;

/** The node's answer to an `AccountQuery`. */
export type AccountReport = {
  index: number;
  /** The vault's head when the question was put. */
  basedOn: Hex | null;
  /** Null if the node calls the account unopened. */
  account: { headHash: Hex; representative: Hex } | null;
  /** Must include the head, unless that is `basedOn`. */
  transactions: Transaction[];
};

/**
 * Takes in what a node says, as far as signatures bear it out: a node can withhold our blocks but not invent any.
 * Returns the blocks that must be reported next, before these accounts sign anything.
 */
export async function observe(tx: Tx, reports: AccountReport[]): Promise<BlockRange[]> {
  const wanted: BlockRange[] = [];
  for (const account of await loadAccounts(tx, reports.map(({ index }) => index))) {
    const blocks = await observeAccount(tx, account, reports.find(({ index }) => index === account.index)!);
    if (blocks.length === 0 && isExamined(account)) continue;
    const range = await examine(tx, await loadAccount(tx, account.index), blocks);
    if (range) wanted.push(range);
  }
  return wanted;
}

async function observeAccount(tx: Tx, account: OwnAccount, report: AccountReport): Promise<Proven[]> {
  const { index, head } = account;
  const headHash = report.account?.headHash ?? null;
  const representative = isHex(report.account?.representative, 32) ? report.account.representative : null;
  const blocks = prove(account, report.transactions);
  const top = blocks.find(({ hash }) => hash === headHash);
  if (headHash !== null && headHash !== report.basedOn && !top) throw unproven();
  await settle(tx, { index, blocks, headHash });

  // A slow answer must not undo a block that was confirmed while it was on its way.
  const isCurrent = (head?.hash ?? null) === report.basedOn || headHash === head?.hash;
  if (isCurrent || (top && top.block.height > (head?.height ?? 0n))) {
    const moved = headHash !== (head?.hash ?? null);
    if (moved || (headHash !== null && representative !== account.representative)) {
      await saveHead(tx, index, moved ? (top ? headOf(top.block, top.hash) : null) : head, representative);
    }
  }
  tx.afterCommit(() => tx.vault.checked.add(index));
  return blocks;
}

/** Blocks that this account has signed, by height. */
function prove({ publicKey, network }: Position, transactions: Transaction[]): Proven[] {
  if (transactions.length > MAX_REPORTED_BLOCKS) throw unproven();
  const byHeight = new Map<bigint, Proven>();
  for (const transaction of transactions.map(readTransaction)) {
    const { block } = transaction;
    const hash = hashBlock(block);
    const rival = byHeight.get(block.height);
    if (rival?.hash === hash) continue;
    const isOurs = block.publicKey === publicKey && block.network === network;
    if (rival || !isOurs || !isGenuine(transaction)) throw unproven();
    byHeight.set(block.height, { ...transaction, hash });
  }
  return [...byHeight.values()].sort((a, b) => Number(a.block.height - b.block.height));
}

/** As `prove`, for blocks that must each follow the one before. */
export function proveRun(account: Position, transactions: Transaction[]): Proven[] {
  const run = prove(account, transactions);
  const isLinked = run.every(({ block }, at) => at === 0 || workOrderOf(block).target === run[at - 1]!.hash);
  const isInOrder = run.length === transactions.length &&
    run.every(({ hash }, at) => hash === hashBlock(transactions[at]!.block));
  if (run.length === 0 || !isLinked || !isInOrder) throw unproven();
  return run;
}

function isGenuine(transaction: Transaction): boolean {
  return brokenRule(transaction, Infinity) === null;
}

export function unproven(): AttoError {
  const message = "The node's account of this wallet is not backed by the wallet's own signatures. Run doctor.";
  return new AttoError("INVALID_NODE_RESPONSE", message);
}

/** The node has answered a publish with this block. */
export async function noteConfirmed(tx: Tx, hash: Hex): Promise<void> {
  const own = await findBlock(tx, hash);
  const transaction = own && transactionOf(own);
  if (!own || !transaction || own.block.network !== tx.profile.settings.network) return;
  const { index, block } = own;
  await settle(tx, { index, blocks: [{ ...transaction, hash }], headHash: hash });
  const account = await loadAccount(tx, index);
  if (block.height === account.examinedHeight + 1n) await saveExaminedHeight(tx, account, block.height);
  if (block.height <= (account.head?.height ?? 0n)) return;
  const representative = "representativePublicKey" in block ? block.representativePublicKey : null;
  await saveHead(tx, index, headOf(block, hash), representative);
  // It had been confirmed before, so the node may know later blocks after all.
  if (own.state === "confirmed") tx.vault.checked.delete(index);
}

/** The accounts with a block that was abandoned undecided, or with a payment that failed in the last day. */
export async function unsettledAccounts(tx: Tx): Promise<{ queries: AccountQuery[]; needsClock: boolean }> {
  const state = await loadSigningState(tx);
  const abandoned = state.signed.filter((own) => own.requestId !== undefined && !hasPublishLease(state, own));
  const doubted = (await doubtedPayments(tx, DAY_MS)).map(({ idx }) => idx);
  const indexes = [...abandoned.map((own) => own.index), ...doubted];
  const queries = indexes.length === 0 ? [] : await queriesFor(state, await loadAccounts(tx, indexes));
  return {
    queries: queries.map((query) => doubted.includes(query.index) ? { ...query, recheck: true } : query),
    needsClock: needsNodeClock(tx),
  };
}

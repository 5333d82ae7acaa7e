import { DAY_MS } from "../../core/clock.ts";
import { AttoError } from "../../core/errors.ts";
import { type Block, hashBlock, workOrderOf } from "../../protocol/block.ts";
import { derivePrivateKey } from "../../protocol/keys.ts";
import { MAX_FUTURE_MS } from "../../protocol/network.ts";
import { type Position, workTarget } from "../../protocol/next_block.ts";
import { DRAFT_LIFE_MS } from "../../protocol/outline.ts";
import { brokenBlockRule, signBlock, type Transaction } from "../../protocol/transaction.ts";
import { isValidWork } from "../../protocol/work.ts";
import { follows, type OwnAccount } from "../accounts/accounts.ts";
import {
  findBlock,
  type OwnBlock,
  type Role,
  saveBlock,
  selectBlocks,
  transactionOf,
  updateBlock,
} from "../journal/blocks.ts";
import { needsNodeClock } from "../journal/node_clock.ts";
import type { InnerEffect, Publish, SigningState } from "./effects.ts";
import { hasPublishLease, isPublishing, needsRead, PUBLISH_LEASE_MS, readEffect, wasRead } from "./state.ts";

/** A node that is further out than this is not believed about the time. */
export const MAX_CLOCK_OFFSET_MS = 7 * DAY_MS;
/** The sandbox and the vault keep the node's time separately, and round it differently. */
const DRAFT_SKEW_MS = 50;

/**
 * Builds a block for the node's time, and signs and stores it if key and work are at hand. Otherwise it asks for
 * what is missing and changes nothing, so a failure on the way leaves nothing to undo.
 */
export async function signNew(
  state: SigningState,
  account: OwnAccount,
  role: Role,
  build: (now: number) => Block,
): Promise<InnerEffect> {
  if (state.observations.isOver) return { next: "wait", queueOn: account.index };
  const { nodeNow } = state;
  if (nodeNow === undefined || state.observations.doubtsClock) return { next: "clock" };
  if (Math.abs(nodeNow - state.now) > MAX_CLOCK_OFFSET_MS) {
    throw new AttoError("CLOCK_SKEW", "This computer's clock and the node's are over a week apart. Run doctor.");
  }
  // A block that is dated too early does no harm. One too late holds its account until then, so a node's word, or a
  // reading that was taken across a sleep, moves the date only so far forward.
  const now = Math.min(nodeNow, state.now + MAX_FUTURE_MS);
  const drafted = state.observations.dates?.[workTarget(account)] ?? now;
  const isRecent = now - DRAFT_LIFE_MS <= drafted && drafted <= now + DRAFT_SKEW_MS;
  const block = await unprecedented(state, build, isRecent ? drafted : now);
  const rule = brokenBlockRule(block, state.latest);
  if (rule === "future") {
    throw new AttoError("CLOCK_SKEW", "This block must follow one that is dated in the future. Try again later.");
  }
  if (rule) throw new AttoError("INVALID_TRANSACTION", `The block would break the network's "${rule}" rule.`);

  const signed = trySigning(state, account, block);
  if ("next" in signed) return signed;
  const fate = { state: "signed", publishLeaseUntil: state.now + PUBLISH_LEASE_MS, refused: false } as const;
  const own: OwnBlock = { ...role, ...signed, ...fate, hash: hashBlock(block), index: account.index };
  await saveBlock(state, own);
  return publishEffect(account, own, signed);
}

/** Two requests for the same thing on one head must not share a hash, or one block would stand for both. */
async function unprecedented(state: SigningState, build: (now: number) => Block, now: number): Promise<Block> {
  const block = build(now);
  return await findBlock(state, hashBlock(block)) ? unprecedented(state, build, block.timestamp + 1) : block;
}

function trySigning({ vault, profile }: SigningState, account: OwnAccount, block: Block): Transaction | InnerEffect {
  const seed = vault.keys.peek(profile);
  if (!seed) return { next: "key" };
  const order = workOrderOf(block);
  const { work, index, publicKey } = account;
  if (work === null || !isValidWork(order, work)) return { next: "work", queueOn: index, publicKey, order };
  return signBlock(block, derivePrivateKey(seed, index), work);
}

/** Hands out a stored block again, unless another call is publishing it right now. */
export async function offerAgain(state: SigningState, account: OwnAccount, own: OwnBlock): Promise<InnerEffect> {
  if (state.observations.gaveUp.includes(own.hash)) {
    throw new AttoError("PUBLICATION_UNCERTAIN", "The node has not confirmed the block. Try again shortly.");
  }
  if (hasPublishLease(state, own)) return { next: "wait", queueOn: account.index };
  // The grant may have expired by the node's clock.
  if (own.state === "signed" && needsNodeClock(state)) return { next: "clock" };
  // The original kept its blocks unsigned. Signing the same bytes gives the same hash, so it cannot pay twice.
  const signed = transactionOf(own) ?? trySigning(state, account, own.block);
  if ("next" in signed) return signed;
  await updateBlock(state, { ...own, ...signed, publishLeaseUntil: state.now + PUBLISH_LEASE_MS });
  return publishEffect(account, own, signed);
}

function publishEffect({ index, publicKey, head }: OwnAccount, own: OwnBlock, transaction: Transaction): Publish {
  const account = { index, publicKey, head, undecidedFrom: own.block.height, doubted: [] };
  return { next: "publish", account, hash: own.hash, transaction, purpose: own.purpose };
}

/**
 * What must happen before a block can follow this account's head, payments aside; null if nothing. An abandoned block
 * that is no payment's is not in the way: at worst it wins the height, and the new block is built again.
 */
export async function prepareHead(state: SigningState, account: OwnAccount): Promise<InnerEffect | null> {
  if (isPublishing(state, account)) return { next: "wait", queueOn: account.index };
  // A node that was behind may have caught up since.
  if (needsRead(state, account) || account.nodeIsBehind && !wasRead(state, account)) {
    return await readEffect(state, [account]);
  }
  return account.nodeIsBehind ? await republishConfirmed(state, account) : null;
}

/** Never sign a rival to a block that was reported as confirmed: give the node that block again. */
export async function republishConfirmed(state: SigningState, account: OwnAccount): Promise<InnerEffect> {
  const where = "network = ? AND idx = ? AND height = ? AND state = 'confirmed' AND NOT refused";
  const above = await selectBlocks(state, where, account.network, account.index, (account.head?.height ?? 0n) + 1n);
  const own = above.find(({ block }) => follows(block, account))!;
  if (state.observations.gaveUp.includes(own.hash)) {
    throw new AttoError("INVALID_NODE_RESPONSE", "The node lacks a block that it confirmed before. Try again shortly.");
  }
  const step = await offerAgain(state, account, own);
  return step.next === "publish" ? { ...step, helping: true, replay: true } : step;
}

export function positionOf({ network, publicKey, head }: OwnAccount): Position {
  return { network, publicKey, head };
}

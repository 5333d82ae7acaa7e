import { AttoError } from "../../core/errors.ts";
import { follows, type OwnAccount } from "../accounts/accounts.ts";
import { selectBlocks } from "../journal/blocks.ts";
import { hasPublishLease, needsRead, readEffect, wasRead } from "./state.ts";
import { offerAgain } from "./sign.ts";
import type { InnerEffect, SigningState } from "./effects.ts";

export function isPublishing(state: SigningState, { index }: OwnAccount): boolean {
  return state.signed.some((own) => own.index === index && hasPublishLease(state, own));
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

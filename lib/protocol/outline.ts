import { MAX_RAW } from "./amount.ts";
import type { Block } from "./block.ts";
import type { Hex } from "./hex.ts";
import { type Claim, claimBlock, type Position, sendBlock } from "./next_block.ts";

/** A block that is likely to be signed soon on one of the wallet's accounts. It reserves and promises nothing. */
export type Outline =
  & {
    index: number;
    /** Where the account stands, if that is known. */
    at?: Position;
    /** The work for a block there has been found already. */
    hasWork?: boolean;
  }
  & (
    | { receiver: Hex; amount: bigint }
    /** "previous" claims the send that was outlined just before. Only an account's first block needs a representative. */
    | { claim: Claim | "previous"; representative?: Hex }
  );

/** How many blocks of one account are drafted at most. */
export const MAX_DRAFTED = 8;
/** The oldest that a drafted block's date may be when it is signed. */
export const DRAFT_LIFE_MS = 30_000;

/** The block as it would be built there and then, or null if it cannot be. */
export function draftBlock(outline: Outline, at: Position, previous: Claim | null, now: number): Block | null {
  const { head } = at;
  if ("receiver" in outline) {
    return head && head.balance >= outline.amount
      ? sendBlock({ ...at, head }, outline.receiver, outline.amount, now)
      : null;
  }
  const claim = outline.claim === "previous" ? previous : outline.claim;
  const representative = outline.representative ?? (head && at.publicKey);
  if (!claim || !representative || (head?.balance ?? 0n) + claim.amount > MAX_RAW) return null;
  return claimBlock(at, claim, representative, now);
}

import { AttoError } from "../../core/errors.ts";
import type { Actor } from "../../core/principal.ts";
import type { EventData } from "../audit/events.ts";
import { appendReceipt, lastReceipt } from "../audit/receipts.ts";
import { changeProfile, type Owner, type Tx, writing } from "../context.ts";
import { parseStored } from "../db/profile_row.ts";
import { voidApprovals } from "./approvals.ts";

// A profile that was put back or copied has forgotten request IDs, spending and revocations. When there is a sign of
// that, agents spend nothing more until the owner has looked.

export type UnknownSend = Omit<EventData["send.unknown"], "amountRaw"> & { amountRaw: string };

/** What the owner reads before resuming. `lastSeq` stands for exactly this list. */
export type PauseReview = { at: number; rolledBack: boolean; sends: UnknownSend[]; lastSeq: number };

export async function pauseAgents(tx: Tx, cause: EventData["wallet.paused"]["cause"]): Promise<void> {
  const { pause } = tx.profile.flags;
  const rolledBack = cause === "rollback";
  if (pause && !rolledBack) return;
  const since = pause ?? { at: tx.now, afterSeq: (await lastReceipt(tx.sql)).seq };
  await changeProfile(tx, { flags: { pause: { ...since, rolledBack } } });
  // An approval may have been used already, in the part of the history that is lost.
  await voidApprovals(tx);
  await appendReceipt(tx, "wallet.paused", { cause });
}

export function pauseRefusal({ profile: { flags: { pause } } }: Tx, actor: Actor): AttoError | null {
  if (!pause || actor === "owner") return null;
  const cause = pause.rolledBack
    ? "this profile was put back to an earlier state, or copied"
    : "the wallet has sent funds that this profile did not sign for";
  const message = `Spending is paused, because ${cause}. A payment that you are repeating may have been made ` +
    "already: see journal_list. Only the owner can go on: `atto-mcp resume`.";
  return new AttoError("WALLET_PAUSED", message);
}

/** Null unless agents are paused. */
export async function reviewPause({ sql, profile: { flags: { pause } } }: Tx): Promise<PauseReview | null> {
  if (!pause) return null;
  const rows = await sql.all<{ seq: number; kind: string; data: string }>(
    "SELECT seq, kind, data FROM receipts WHERE seq > ? AND kind IN ('send.unknown', 'wallet.paused') ORDER BY seq",
    pause.afterSeq,
  );
  const sends = rows.filter(({ kind }) => kind === "send.unknown").map(({ data }) => parseStored<UnknownSend>(data));
  return { at: pause.at, rolledBack: pause.rolledBack, sends, lastSeq: rows.at(-1)?.seq ?? 0 };
}

/** Ends the pause, unless more has been found since the owner was shown the list. */
export async function resumeAgents(owner: Owner, shown: Pick<PauseReview, "lastSeq">): Promise<void> {
  await owner.prove();
  await writing(owner, async (tx) => {
    const review = await reviewPause(tx);
    if (!review) return;
    if (review.lastSeq !== shown.lastSeq) {
      throw new AttoError("WALLET_CHANGED", "More was found while you were reading. Run `atto-mcp resume` again.");
    }
    await changeProfile(tx, { flags: { pause: undefined } });
    await appendReceipt(tx, "wallet.resumed", {});
  });
}

/** With `shared`, another wallet's sends are still counted, but pause nobody. */
export async function setSharedPhrase(owner: Owner, shared: boolean): Promise<void> {
  if (shared) await owner.prove();
  await writing(owner, async (tx) => {
    if (shared === !!tx.profile.flags.sharedPhrase) return;
    await changeProfile(tx, { flags: { sharedPhrase: shared } });
    await appendReceipt(tx, "wallet.shared", { shared });
  });
}

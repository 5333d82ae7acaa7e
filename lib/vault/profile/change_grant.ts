import { isDeepStrictEqual } from "node:util";
import { AttoError } from "../../core/errors.ts";
import { seedForNew } from "../accounts/addresses.ts";
import { appendReceipt } from "../audit/receipts.ts";
import { GRANT_PARTS, type GrantChange } from "../db/grant_terms.ts";
import { type Proposal, readProposal, saveProposal } from "../grant/proposals.ts";
import { applyGrant, type GrantReview, indexesOf, reviewGrant } from "../grant/review.ts";
import { requireNoReset } from "../db/profile_row.ts";
import { currentProfile, type Owner, reading, type Tx, writing } from "../context.ts";

export function reviewChange(owner: Owner, change: GrantChange): Promise<GrantReview> {
  return reading(owner, (tx) => {
    requireNoReset(tx.profile);
    return reviewGrant(tx, change);
  });
}

/** Applies what the owner was shown, unless the grant has changed meanwhile and that would now loosen it. */
export async function applyChange(
  owner: Owner,
  review: GrantReview,
  also?: (tx: Tx) => Promise<void>,
): Promise<void> {
  // A budget may have been spent since the review, so setting one can loosen even if it did not then.
  if (review.loosens.length > 0 || Object.values(review.budgets).some(({ to }) => to && to !== "0")) {
    await owner.prove();
  }
  const hasWallet = (await currentProfile(owner.vault)).wallet !== null;
  const seed = hasWallet ? await seedForNew(owner, indexesOf(review.after)) : null;
  await writing(owner, async (tx) => {
    requireNoReset(tx.profile);
    await also?.(tx);
    const isCurrent = tx.profile.flags.revision === review.revision;
    await applyGrant(tx, isCurrent ? review : await asTighteningNow(tx, review), seed);
  });
}

/** Otherwise an agent that kept changing the grant could keep the owner from ever revoking it. */
async function asTighteningNow(tx: Tx, { before, after, budgets, loosens }: GrantReview): Promise<GrantReview> {
  const changed = GRANT_PARTS.filter((part) => !isDeepStrictEqual(before[part], after[part]));
  const review = await reviewGrant(tx, {
    ...Object.fromEntries(changed.map((part) => [part, after[part]])),
    budgets: Object.fromEntries(Object.entries(budgets).map(([name, { to }]) => [name, to])),
  });
  if (loosens.length === 0 && review.loosens.length === 0) return review;
  throw new AttoError("PROPOSAL_STALE", "The wallet changed while you were deciding. Look again; nothing was applied.");
}

/** Throws unless the proposal can still be decided. One that is already decided is returned as it is. */
export async function requireProposal(tx: Tx, id: string): Promise<Proposal> {
  const proposal = await readProposal(tx);
  if (proposal?.id !== id) {
    throw new AttoError("PROPOSAL_NOT_FOUND", "Nothing with that ID is waiting. `atto-mcp approve` lists what is.");
  }
  if (proposal.status === "expired") {
    throw new AttoError("PROPOSAL_EXPIRED", "That proposal has expired. Ask for a new one.");
  }
  if (proposal.status === "pending" && isStale(tx, proposal)) {
    throw new AttoError(
      "PROPOSAL_STALE",
      "The wallet or its limits have changed since that proposal. Ask for a new one.",
    );
  }
  return proposal;
}

/** The directory is not compared: the proposal is stored in it, so it moves with the profile. */
export function isStale({ profile }: Tx, { baseRevision, walletFingerprint, network }: Proposal): boolean {
  return baseRevision !== profile.flags.revision || network !== profile.settings.network ||
    walletFingerprint !== (profile.wallet?.fingerprint ?? null);
}

/** Deciding twice the same way is harmless. */
export async function decideProposal(owner: Owner, id: string, status: "approved" | "rejected"): Promise<void> {
  const isOpen = (proposal: Proposal) => {
    if (proposal.status === "pending" || proposal.status === status) return proposal.status === "pending";
    throw new AttoError(
      proposal.status === "approved" ? "PROPOSAL_APPROVED" : "PROPOSAL_REJECTED",
      `That proposal was already ${proposal.status}.`,
    );
  };
  const record = async (tx: Tx) => {
    const proposal = await requireProposal(tx, id);
    if (!isOpen(proposal)) return;
    await saveProposal(tx, { ...proposal, status, decidedAt: tx.now });
    await appendReceipt(tx, `proposal.${status}`, { id });
  };
  if (status === "rejected") return await writing(owner, record);
  const proposal = await reading(owner, (tx) => requireProposal(tx, id));
  if (!isOpen(proposal)) return;
  await owner.prove();
  await applyChange(owner, await reviewChange(owner, proposal), record);
}

import { isDeepStrictEqual } from "node:util";
import { AttoError } from "../../core/errors.ts";
import { DEFAULT_AGENT } from "../../core/principal.ts";
import { saveAddress, seedForNew } from "../accounts/addresses.ts";
import { appendReceipt } from "../audit/receipts.ts";
import { currentProfile, type Owner, reading, type Tx, writing } from "../context.ts";
import { GRANT_PARTS, type GrantChange } from "../db/grant_terms.ts";
import { onBehalfOf } from "../db/ownership.ts";
import { requireNoReset } from "../db/profile_row.ts";
import { requireAgent } from "../grant/agent_grants.ts";
import { type Proposal, readProposals, saveProposal } from "../grant/proposals.ts";
import { applyGrant, budgetsLessSpent, type GrantReview, indexesOf, reviewGrant, revisionOf } from "../grant/review.ts";

/** Without `agent`, the change is to the wallet's grant. */
export function reviewChange(owner: Owner, change: GrantChange, agent?: string): Promise<GrantReview> {
  return reading(owner, (tx) => {
    requireNoReset(tx.profile);
    return reviewGrant(tx, change, agent && requireAgent(tx.profile, agent).name);
  });
}

/** Applies what the owner was shown, unless the grant has changed meanwhile and that would now loosen it. */
export async function applyChange(
  owner: Owner,
  review: GrantReview,
  also?: (tx: Tx) => Promise<void>,
): Promise<void> {
  if (review.loosens.length > 0) await owner.prove();
  const hasWallet = (await currentProfile(owner.vault)).wallet !== null;
  const seed = hasWallet ? await seedForNew(owner, indexesOf(review.after)) : null;
  await writing(owner, async (tx) => {
    requireNoReset(tx.profile);
    await also?.(tx);
    const current = await reviewAgain(tx, review);
    for (const index of seed ? indexesOf(current.after) : []) await saveAddress(tx, index, seed);
    await applyGrant(tx, current);
  });
}

/** The change that the owner was shown, made to the grant and budgets as they are now. */
async function reviewAgain(tx: Tx, shown: GrantReview): Promise<GrantReview> {
  const { agent, before, after } = shown;
  const changed = GRANT_PARTS.filter((part) => !isDeepStrictEqual(before[part], after[part]));
  const review = await reviewGrant(tx, {
    ...Object.fromEntries(changed.map((part) => [part, after[part]])),
    budgets: await budgetsLessSpent(tx, shown),
  }, agent?.name);
  if (review.revision === shown.revision) return { ...review, agent, after };
  // A tightening still applies, or an agent that kept changing the grant could keep the owner from revoking it.
  if (shown.loosens.length === 0 && review.loosens.length === 0) return review;
  throw new AttoError("PROPOSAL_STALE", "The wallet changed while you were deciding. Look again; nothing was applied.");
}

/** Throws unless the proposal can still be decided. One that is already decided is returned as it is. */
export async function requireProposal(tx: Tx, id: string): Promise<Proposal> {
  const proposal = (await readProposals(tx)).find((candidate) => candidate.id === id);
  if (!proposal) {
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
export function isStale(tx: Tx, { agent, baseRevision, walletFingerprint, network }: Proposal): boolean {
  const { profile } = tx;
  return baseRevision !== revisionOf(tx, agent) || network !== profile.settings.network ||
    walletFingerprint !== (profile.wallet?.fingerprint ?? null);
}

/** `shown` is the review that the owner read. Deciding twice the same way is harmless. */
export async function decideProposal(
  owner: Owner,
  id: string,
  status: "approved" | "rejected",
  shown?: GrantReview,
): Promise<void> {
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
    await appendReceipt(onBehalfOf(tx, proposal.agent ?? DEFAULT_AGENT), `proposal.${status}`, { id });
  };
  if (status === "rejected") return await writing(owner, record);
  const proposal = await reading(owner, (tx) => requireProposal(tx, id));
  if (!isOpen(proposal)) return;
  await owner.prove();
  await applyChange(owner, shown ?? await reviewChange(owner, proposal, proposal.agent), record);
}

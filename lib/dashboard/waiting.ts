import { createHash } from "node:crypto";
import {
  currentProfile,
  hasPassphraseFile,
  listDecisions,
  type Owner,
  type ProposalDecision,
  type Waiting,
} from "../vault/owner_api.ts";
import { describeGrantReview, describeWaiting } from "../presenters/reviews.ts";

/** `digest` stands for all that the owner is agreeing to. A decision names it, so it can apply to nothing else. */
export type WaitingPayment = ReturnType<typeof showPayment>;
export type WaitingProposal = Awaited<ReturnType<typeof showProposal>>;
export type WaitingItem = WaitingPayment | WaitingProposal;

/** Oldest first, so that a new arrival moves nothing. */
export async function listWaitingItems(owner: Owner): Promise<WaitingItem[]> {
  const { payments, proposal } = await listDecisions(owner);
  const proposals = proposal ? [await showProposal(owner, proposal)] : [];
  return [...payments.map(showPayment), ...proposals].sort((a, b) => a.askedAt - b.askedAt);
}

function showPayment(waiting: Waiting) {
  return { kind: "payment" as const, ...waiting, digest: digestOf(waiting), facts: describeWaiting(waiting) };
}

async function showProposal(owner: Owner, { proposal, review, addsAddresses }: ProposalDecision) {
  const profile = await currentProfile(owner.vault);
  return {
    kind: "proposal" as const,
    id: proposal.id,
    askedAt: proposal.createdAt,
    // Not the budgets' balances, which a busy agent could keep changing so that nothing can be rejected.
    digest: digestOf([proposal, review.revision]),
    /** New addresses are derived from the key, so the key file must be opened. */
    needsPassphrase: addsAddresses && profile.wallet?.store === "file" && !hasPassphraseFile(owner),
    ...describeGrantReview(review, profile.settings),
  };
}

function digestOf(value: object): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex");
}

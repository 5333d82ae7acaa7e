import { createHash } from "node:crypto";
import {
  currentProfile,
  hasPassphraseFile,
  listDecisions,
  type Owner,
  type PaymentDecision,
  type ProposalDecision,
} from "../vault/owner_api.ts";
import { describeDecision } from "../presenters/decisions.ts";
import { describeGrantReview } from "../presenters/reviews.ts";
import { COMMANDS } from "../tools/generated/commands.ts";

const MAX_ROWS_SHOWN = 200;

/** `digest` stands for all that the owner is agreeing to. A decision names it, so it can apply to nothing else. */
export type WaitingPayment = ReturnType<typeof showPayment>;
export type WaitingProposal = Awaited<ReturnType<typeof showProposal>>;
export type WaitingItem = WaitingPayment | WaitingProposal;

/** Oldest first, so that a new arrival moves nothing. */
export async function listWaitingItems(owner: Owner): Promise<WaitingItem[]> {
  const { decisions, approved, proposals } = await listDecisions(owner);
  const items: WaitingItem[] = [...decisions, ...approved].map(showPayment);
  for (const proposal of proposals) items.push(await showProposal(owner, proposal));
  return items.sort((a, b) => a.askedAt - b.askedAt);
}

function showPayment(decision: PaymentDecision) {
  const { payment, payee: { own, lookAlike, paid }, obstacle, isApproved } = decision;
  const digest = digestOf([payment, isApproved]);
  return {
    kind: "payment" as const,
    ...payment,
    digest,
    approvalDigest: digest,
    isApproved,
    facts: describeDecision(decision, COMMANDS, MAX_ROWS_SHOWN),
    paid: paid?.total,
    isOwn: !!own,
    hasLookAlike: !!lookAlike,
    isHeldUp: !!obstacle,
  };
}

async function showProposal(owner: Owner, { proposal, review, addsAddresses }: ProposalDecision) {
  const profile = await currentProfile(owner.vault);
  return {
    kind: "proposal" as const,
    id: proposal.id,
    askedAt: proposal.createdAt,
    // Not the budgets' balances, which a busy agent could keep changing so that nothing can be rejected.
    digest: digestOf([proposal, review.revision]),
    // An approval covers them, so that it cannot refill what was spent while the owner read.
    approvalDigest: digestOf([proposal, review.revision, ...Object.values(review.budgets)]),
    review,
    /** New addresses are derived from the key, so the key file must be opened. */
    needsPassphrase: addsAddresses && profile.wallet?.store === "file" && !hasPassphraseFile(owner),
    ...await describeGrantReview(owner, review),
  };
}

function digestOf(value: object): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex");
}

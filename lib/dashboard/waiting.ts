import { listDecisions, type PaymentDecision, type ProposalDecision } from "../vault/owner_api.ts";
import { describeDecision } from "../presenters/decisions.ts";
import { COMMANDS } from "../tools/generated/commands.ts";
import { showReview } from "./limits.ts";
import { digestOf, type Session } from "./session.ts";

export const MAX_ROWS_SHOWN = 200;

/** `digest` stands for all that the owner is agreeing to. A decision names it, so it can apply to nothing else. */
export type WaitingPayment = ReturnType<typeof showPayment>;
export type WaitingProposal = Awaited<ReturnType<typeof showProposal>>;
export type WaitingItem = WaitingPayment | WaitingProposal;

/** Oldest first, so that a new arrival moves nothing. */
export async function listWaitingItems(session: Session): Promise<WaitingItem[]> {
  const { decisions, approved, proposals } = await listDecisions(session.owner);
  const items: WaitingItem[] = [...decisions, ...approved].map(showPayment);
  for (const proposal of proposals) items.push(await showProposal(session, proposal));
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

async function showProposal(session: Session, { proposal, review }: ProposalDecision) {
  return {
    kind: "proposal" as const,
    id: proposal.id,
    askedAt: proposal.createdAt,
    // Not the budgets' balances, which a busy agent could keep changing so that nothing can be rejected.
    digest: digestOf([proposal, review.revision]),
    // An approval covers them, so that it cannot refill what was spent while the owner read.
    approvalDigest: digestOf([proposal, review.revision, ...Object.values(review.budgets)]),
    review,
    ...await showReview(session, review),
  };
}

import { AttoError } from "../../core/errors.ts";
import { plainText } from "../../core/plain_text.ts";
import { listAddresses } from "../accounts/addresses.ts";
import { answerApproval, findApproval, listWaiting, type Waiting } from "../grant/approvals.ts";
import { type Proposal, readProposal } from "../grant/proposals.ts";
import { type GrantReview, indexesOf, reviewGrant } from "../grant/review.ts";
import { isStale, requireProposal } from "./change_grant.ts";
import { type CallContext, type Owner, reading, type Tx, writing } from "../context.ts";

/** `addsAddresses` is true when approving derives new addresses, which takes the key. */
export type ProposalDecision = { proposal: Proposal; review: GrantReview; addsAddresses: boolean };
export type Decision = { payment: Waiting } | ProposalDecision;

/** Everything that the owner could approve now. */
export function listDecisions(ctx: CallContext): Promise<{ payments: Waiting[]; proposal: ProposalDecision | null }> {
  return reading(ctx, async (tx) => {
    const proposal = await readProposal(tx);
    const isOpen = proposal?.status === "pending" && !isStale(tx, proposal);
    return {
      payments: await listWaiting(tx),
      proposal: isOpen ? await reviewProposal(tx, proposal) : null,
    };
  });
}

async function reviewProposal(tx: Tx, proposal: Proposal): Promise<ProposalDecision> {
  const review = await reviewGrant(tx, proposal);
  const saved = new Set((await listAddresses(tx)).map(({ index }) => index));
  return { proposal, review, addsAddresses: indexesOf(review.after).some((index) => !saved.has(index)) };
}

/** An agent chooses request IDs, so it can give a payment a proposal's ID. `kind` then says which is meant. */
export function findDecision(ctx: CallContext, id: string, kind?: "payment" | "proposal"): Promise<Decision> {
  return reading(ctx, async (tx) => {
    const waiting = kind === "proposal" ? [] : await listWaiting(tx);
    // An ID with control characters can be typed only as it is shown.
    const [payment, twin] = waiting.filter(({ requestId }) => requestId === id || plainText(requestId) === id);
    if (twin) throw new AttoError("AMBIGUOUS_ID", "Two payments' IDs look the same. Have the agent use a plain ID.");
    const isProposal = kind !== "payment" && (await readProposal(tx))?.id === id;
    if (payment && isProposal) {
      throw new AttoError("AMBIGUOUS_ID", "A payment and a proposal both have that ID. Add --payment or --proposal.");
    }
    if (payment) return { payment };
    if (!isProposal) throw await notWaiting(tx, id);
    return await reviewProposal(tx, await requireProposal(tx, id));
  });
}

/** Approval covers this payment only, once, for a limited time, and lifts no cap. `shown` is what the owner saw. */
export async function decidePayment(
  owner: Owner,
  requestId: string,
  status: "approved" | "rejected",
  shown?: Pick<Waiting, "destination" | "amount" | "askedAt">,
): Promise<void> {
  if (status === "approved") await owner.prove();
  await writing(owner, async (tx) => {
    const waiting = (await listWaiting(tx)).find((item) => item.requestId === requestId);
    if (!waiting) throw await notWaiting(tx, requestId);
    // A request that lapsed while the owner was reading can have been asked again, perhaps on another node.
    const isShown = !shown ||
      (shown.askedAt === waiting.askedAt && shown.destination === waiting.destination &&
        shown.amount.raw === waiting.amount.raw);
    if (status === "approved" && !isShown) {
      throw new AttoError(
        "PROPOSAL_STALE",
        "The request changed while you were deciding. Look again; nothing was approved.",
      );
    }
    await answerApproval(tx, waiting, status, "owner");
  });
}

async function notWaiting(tx: Tx, requestId: string): Promise<AttoError> {
  const status = (await findApproval(tx, requestId))?.status;
  if (status === "expired") {
    return new AttoError("PROPOSAL_EXPIRED", "That request has expired. The agent must send it again.");
  }
  if (status === "rejected") return new AttoError("PROPOSAL_REJECTED", "That payment was already rejected.");
  if (status === "approved" || status === "used") {
    return new AttoError("PROPOSAL_APPROVED", "That payment was already approved.");
  }
  return new AttoError("PROPOSAL_NOT_FOUND", "Nothing with that ID is waiting. `atto-mcp approve` lists what is.");
}

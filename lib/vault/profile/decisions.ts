import { AttoError, type Failure, toFailure } from "../../core/errors.ts";
import { ambiguousId, matchingIds } from "../../core/prefix.ts";
import { DEFAULT_AGENT } from "../../core/principal.ts";
import { listAddresses } from "../accounts/addresses.ts";
import { type Payee, readPayees } from "../accounts/payees.ts";
import { type CallContext, type Owner, reading, type Tx, writing } from "../context.ts";
import { onBehalfOf } from "../db/ownership.ts";
import { answerApproval, findApproval, listWaiting, type Waiting } from "../grant/approvals.ts";
import { decide } from "../grant/decide.ts";
import { type Proposal, readProposals } from "../grant/proposals.ts";
import { type GrantReview, indexesOf, reviewGrant } from "../grant/review.ts";
import { readLock } from "../grant/stops.ts";
import { unfinishedPayments } from "../journal/payments.ts";
import { requireCaughtUp } from "../journal/restore_state.ts";
import { walletLocked } from "../keys/key_holder.ts";
import { isStale, requireProposal } from "./change_grant.ts";

/** `addsAddresses` is true when approving derives new addresses, which takes the key. */
export type ProposalDecision = { proposal: Proposal; review: GrantReview; addsAddresses: boolean };
/** `obstacle` is what would stop the payment now, even with the owner's approval. */
export type PaymentDecision = { payment: Waiting; payee: Payee; obstacle?: Failure };
export type Decision = PaymentDecision | ProposalDecision;

/** Everything that the owner could approve now. */
export function listDecisions(ctx: CallContext) {
  return reading(ctx, async (tx) => {
    const open = (await readProposals(tx)).filter((proposal) =>
      proposal.status === "pending" && !isStale(tx, proposal)
    );
    const proposals = [];
    for (const proposal of open) proposals.push(await reviewProposal(tx, proposal));
    const payments = await listWaiting(tx);
    return {
      payments,
      decisions: await reviewPayments(tx, payments),
      proposals,
      proposal: proposals[0] ?? null,
    };
  });
}

async function reviewPayments(tx: Tx, payments: Waiting[]): Promise<PaymentDecision[]> {
  const decisions = [];
  for (const [agent, own] of Map.groupBy(payments, ({ agent }) => agent ?? DEFAULT_AGENT)) {
    // Each payee is shown under the name that the asking agent knows it by.
    const payees = await readPayees(onBehalfOf(tx, agent), own.map(({ destination }) => destination));
    for (const payment of own) {
      decisions.push({ payment, payee: payees.get(payment.destination)!, obstacle: await obstacleTo(tx, payment) });
    }
  }
  return decisions.sort((a, b) => payments.indexOf(a.payment) - payments.indexOf(b.payment));
}

/** Asks the ruling that the agent's repeated call will meet. */
async function obstacleTo(
  tx: Tx,
  { requestId, agent, destination, amount, budget }: Waiting,
): Promise<Failure | undefined> {
  const amountRaw = BigInt(amount.raw);
  const verdict = await decide(
    tx,
    {
      kind: "payment",
      requestId,
      destination,
      amountRaw,
      budget,
      actor: "agent",
      agent: agent ?? DEFAULT_AGENT,
      approved: true,
      selection: "automatic",
    },
    await unfinishedPayments(tx),
  );
  if (verdict.decision === "deny") return toFailure(verdict.error);
  if (readLock(tx) === "locked") return toFailure(walletLocked());
  return await requireCaughtUp(tx).then(() => undefined, toFailure);
}

async function reviewProposal(tx: Tx, proposal: Proposal): Promise<ProposalDecision> {
  const review = await reviewGrant(tx, proposal, proposal.agent);
  const saved = new Set((await listAddresses(tx)).map(({ index }) => index));
  return { proposal, review, addsAddresses: indexesOf(review.after).some((index) => !saved.has(index)) };
}

/**
 * Finds what waits under this ID, or under the only ID that starts so. An agent chooses request IDs, so it can give a
 * payment a proposal's ID. `kind` then says which is meant.
 */
export function findDecision(ctx: CallContext, typed: string, kind?: "payment" | "proposal"): Promise<Decision> {
  return reading(ctx, async (tx) => {
    const waiting = kind === "proposal" ? [] : await listWaiting(tx);
    const proposals = kind === "payment" ? [] : await readProposals(tx);
    const open = proposals.filter(({ id, status }) => status === "pending" || id === typed);
    const idOf = (item: Waiting | Proposal) => "requestId" in item ? item.requestId : item.id;
    const [match, other] = matchingIds(typed, [...waiting, ...open], idOf);
    // The whole ID of a request that is already decided must not be taken for the start of another's.
    const isDecided = ![match, other].some((item) => item && idOf(item) === typed) && await findApproval(tx, typed);
    if (!match || isDecided) throw await notWaiting(tx, typed);
    if (other && idOf(other) === idOf(match)) {
      throw new AttoError("AMBIGUOUS_ID", "A payment and a proposal both have that ID. Add --payment or --proposal.");
    }
    if (other) throw ambiguousId();
    if ("requestId" in match) return (await reviewPayments(tx, [match]))[0]!;
    return await reviewProposal(tx, await requireProposal(tx, match.id));
  });
}

/**
 * Approval covers this payment only, once, for a limited time, and lifts no cap. `shown` is what the owner saw. Returns
 * what still stops an approved payment, if anything does.
 */
export async function decidePayment(
  owner: Owner,
  requestId: string,
  status: "approved" | "rejected",
  shown?: Pick<Waiting, "destination" | "amount" | "askedAt">,
): Promise<Failure | undefined> {
  if (status === "approved") await owner.prove();
  return await writing(owner, async (tx) => {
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
    return status === "approved" ? await obstacleTo(tx, waiting) : undefined;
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

import { delay } from "../../core/clock.ts";
import { AttoError, type Failure } from "../../core/errors.ts";
import { ambiguousId, matchingIds } from "../../core/prefix.ts";
import { DEFAULT_AGENT } from "../../core/principal.ts";
import { type Amount, sum, toAmount } from "../../protocol/amount.ts";
import type { Price } from "../../protocol/quote.ts";
import { listAddresses } from "../accounts/addresses.ts";
import { type Payee, readPayees } from "../accounts/payees.ts";
import { type CallContext, currentProfile, type Owner, reading, type Tx, writing } from "../context.ts";
import { readRows, type StoredRow } from "../db/batches.ts";
import { onBehalfOf } from "../db/ownership.ts";
import { readPrice } from "../db/prices.ts";
import {
  type Approval,
  approve,
  findApproval,
  listApproved,
  listWaiting,
  MAX_REASON_LENGTH,
  refuse,
  type Waiting,
} from "../grant/approvals.ts";
import { type Proposal, readProposals } from "../grant/proposals.ts";
import { type GrantReview, indexesOf, reviewGrant } from "../grant/review.ts";
import { readLock } from "../grant/stops.ts";
import { findPayment, type PaymentRow, toPayment } from "../journal/payments.ts";
import { obstacleTo } from "../signing/pay_approved.ts";
import { isStale, requireProposal } from "./change_grant.ts";

const SERVER_WAIT_MS = 15_000;
const SERVER_POLL_MS = 50;

export type ProposalDecision = { proposal: Proposal; review: GrantReview };
export type PaymentDecision = {
  payment: Waiting;
  payee: Payee;
  /** Of a batch. */
  rows?: StoredRow[];
  price?: Price;
  /** What would stop the payment now, even with the owner's approval. */
  obstacle?: Failure;
  /** What has gone, or is on its way, to this payee since the question was asked. */
  paidSince?: { count: number; total: Amount; hasSameAmount: boolean };
  /** It is approved already, and has not been signed. */
  isApproved: boolean;
  /** Otherwise an approval only lets the agent repeat its call. */
  paysItself: boolean;
};
/** How a payment stands after its approval. `number` is there while a sandbox could still make it. */
export type ApprovalOutcome = Pick<PaymentDecision, "obstacle" | "paysItself"> & {
  status: "paid" | "unsettled" | "failed" | "unsigned" | "withdrawn";
  hash?: string;
  number?: number;
};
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
      approved: await reviewPayments(tx, await listApproved(tx)),
      proposals,
    };
  });
}

async function reviewPayments(tx: Tx, payments: Waiting[]): Promise<PaymentDecision[]> {
  const decisions = [];
  const price = await readPrice(tx);
  for (const [agent, own] of Map.groupBy(payments, ({ agent }) => agent ?? DEFAULT_AGENT)) {
    // Each payee is shown under the name that the asking agent knows it by.
    const payees = await readPayees(onBehalfOf(tx, agent), own.map(({ destination }) => destination));
    for (const payment of own) {
      const approval = (await findApproval(tx, payment.requestId))!;
      decisions.push({
        payment,
        payee: payees.get(payment.destination)!,
        rows: payment.batch && await readRows(tx.sql, payment.requestId),
        price,
        paidSince: await paidSince(tx, payment),
        isApproved: approval.status === "approved",
        ...await prospectsOf(tx, approval),
      });
    }
  }
  return decisions.sort((a, b) => payments.indexOf(a.payment) - payments.indexOf(b.payment));
}

async function prospectsOf(tx: Tx, approval: Approval): Promise<Pick<PaymentDecision, "obstacle" | "paysItself">> {
  return {
    obstacle: await obstacleTo(tx, approval, readLock(tx) === "locked"),
    paysItself: approval.status === "waiting" ? !approval.repeatOnly : approval.isDue,
  };
}

/** The bill may have been settled another way while the question waited. */
async function paidSince(tx: Tx, question: Waiting): Promise<PaymentDecision["paidSince"]> {
  const rows = await tx.sql.all<PaymentRow>(
    `SELECT * FROM payments INDEXED BY payments_destination WHERE destination = ? AND network = ? AND request_id <> ?
     AND status <> 'failed' AND ifnull(details ->> 'publishedAt' >= ?, status <> 'published')`,
    question.destination,
    tx.profile.settings.network,
    question.requestId,
    question.askedAt,
  );
  const amounts = rows.map((row) => toPayment(row).amountRaw);
  const hasSameAmount = amounts.includes(BigInt(question.amount.raw));
  return rows.length > 0 ? { count: rows.length, total: toAmount(sum(amounts)), hasSameAmount } : undefined;
}

async function reviewProposal(tx: Tx, proposal: Proposal): Promise<ProposalDecision> {
  const review = await reviewGrant(tx, proposal, proposal.agent);
  return { proposal, review };
}

/** Whether applying the review derives new addresses, which takes the key. */
export async function addsAddresses(tx: Tx, { after }: GrantReview): Promise<boolean> {
  const saved = new Set((await listAddresses(tx)).map(({ index }) => index));
  return indexesOf(after).some((index) => !saved.has(index));
}

/**
 * Finds what waits under this ID, or under the only ID that starts so. An agent chooses request IDs, so it can give a
 * payment a proposal's ID. `kind` then says which is meant.
 */
export function findDecision(ctx: CallContext, typed: string, kind?: "payment" | "proposal"): Promise<Decision> {
  return reading(ctx, async (tx) => {
    const waiting = kind === "proposal" ? [] : [...await listWaiting(tx), ...await listApproved(tx)];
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
 * what still stops an approved payment, if anything does. A rejection also withdraws an approval that is still unsigned.
 */
export async function decidePayment(
  owner: Owner,
  requestId: string,
  status: "approved" | "rejected",
  shown?: Pick<Waiting, "destination" | "amount" | "askedAt">,
  reason?: string,
): Promise<Failure | undefined> {
  if (reason && reason.length > MAX_REASON_LENGTH) {
    throw new AttoError("INVALID_INPUT", `A reason can have ${MAX_REASON_LENGTH} characters. Nothing was changed.`);
  }
  if (status === "approved") await owner.prove();
  return await writing(owner, async (tx) => {
    const open = [...await listWaiting(tx), ...status === "rejected" ? await listApproved(tx) : []];
    const waiting = open.find((item) => item.requestId === requestId);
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
    if (status === "rejected") {
      return void await refuse(tx, waiting, { by: "owner", reason: reason?.trim().toWellFormed() || undefined });
    }
    await approve(tx, waiting, "owner");
    return (await prospectsOf(tx, (await findApproval(tx, requestId))!)).obstacle;
  });
}

/**
 * Makes an approved payment now, through `attempt`, which has a sandbox try it. If the key would need a passphrase here,
 * this waits for a server that holds it instead.
 */
export async function carryOutApproval(
  ctx: CallContext,
  requestId: string,
  attempt: (number: number) => Promise<void>,
): Promise<ApprovalOutcome> {
  const { keys, clock } = ctx.vault;
  const profile = await currentProfile(ctx.vault);
  let outcome = await readApprovalOutcome(ctx, requestId);
  if (outcome.number === undefined) return outcome;
  if (profile.wallet?.store !== "file" || keys.source.hasPassphraseFile || keys.peek(profile)) {
    await attempt(outcome.number);
    return await readApprovalOutcome(ctx, requestId);
  }
  const endsAt = clock.elapsed() + SERVER_WAIT_MS;
  while (outcome.number !== undefined && !outcome.obstacle && clock.elapsed() < endsAt) {
    await delay(clock, SERVER_POLL_MS);
    outcome = await readApprovalOutcome(ctx, requestId);
  }
  return outcome;
}

function readApprovalOutcome(ctx: CallContext, requestId: string): Promise<ApprovalOutcome> {
  return reading(ctx, async (tx) => {
    const [approval, payment] = [(await findApproval(tx, requestId))!, await findPayment(tx, requestId)];
    if (payment?.status === "published") return { status: "paid", hash: payment.hash, paysItself: true };
    if (payment?.status === "failed") return { status: "failed", paysItself: true };
    if (approval.status !== "approved" && !payment) return { status: "withdrawn", paysItself: false };
    const number = approval.isDue ? approval.number : undefined;
    return { status: payment ? "unsettled" : "unsigned", number, ...await prospectsOf(tx, approval) };
  });
}

async function notWaiting(tx: Tx, requestId: string): Promise<AttoError> {
  const { status, refusal } = await findApproval(tx, requestId) ?? {};
  if (refusal?.by === "agent") return new AttoError("PROPOSAL_REJECTED", "The agent has withdrawn that request.");
  if (status === "expired") {
    return new AttoError("PROPOSAL_EXPIRED", "That request has expired. The agent must send it again.");
  }
  if (status === "rejected") return new AttoError("PROPOSAL_REJECTED", "That payment was already rejected.");
  if (status === "approved" || status === "used") {
    return new AttoError("PROPOSAL_APPROVED", "That payment was already approved.");
  }
  return new AttoError("PROPOSAL_NOT_FOUND", "Nothing with that ID is waiting. `atto-mcp approve` lists what is.");
}

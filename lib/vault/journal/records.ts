import { DEFAULT_AGENT } from "../../core/principal.ts";
import { type Amount, toAmount } from "../../protocol/amount.ts";
import type { Hex } from "../../protocol/hex.ts";
import { type PlainTransaction, plainTransaction } from "../../protocol/transaction.ts";
import { blockJson, type OwnBlock, transactionOf } from "./blocks.ts";
import type { Payment, PlanStep } from "./payments.ts";

// Payments and blocks as tools show them.

export type Published = NonNullable<ReturnType<typeof toPublished>> & { replayed?: true };
export type BriefRecord = ReturnType<typeof toBriefRecord>;
export type JournalRecord = ReturnType<typeof toRecord>;
export type Received = { status: "received"; hash: Hex; transaction: PlainTransaction; index: number; amount: Amount };

/** Results leave out a field that has no value. */
function present<T extends object>(fields: T): Partial<T> {
  const kept: Partial<T> = {};
  for (const name in fields) if (fields[name] !== undefined) kept[name] = fields[name];
  return kept;
}

export function confirmedAs<const Status extends string>(status: Status, own: OwnBlock | undefined) {
  const transaction = own?.state === "confirmed" && transactionOf(own);
  return transaction ? { status, hash: own.hash, transaction: plainTransaction(transaction) } : undefined;
}

export function toReceived(own: OwnBlock): Received {
  return { ...confirmedAs("received", own)!, index: own.index, amount: toAmount(own.amountRaw) };
}

export function blockOfStep(blocks: OwnBlock[], stepId: string): OwnBlock | undefined {
  const made = blocks.filter((own) => own.stepId === stepId);
  return made.find((own) => own.state !== "displaced") ?? made[0];
}

function described(payment: Payment) {
  const { network, destination, label, index, sourceAddress, quote, metadata, budget, reason } = payment;
  const amount = toAmount(payment.amountRaw);
  const destinationBinding = { network, address: destination, ...present({ label }) };
  return {
    index,
    sourceAddress,
    destination,
    destinationBinding,
    amount,
    ...present({ quote, metadata, budget, reason, resource: payment.purchase?.resource }),
  };
}

/** `blocks` are the payment's own. Undefined until it is published, and for an imported one that kept no block. */
export function toPublished(payment: Payment, blocks: OwnBlock[]) {
  const result = confirmedAs("published", blocks.find((own) => own.hash === payment.hash));
  if (!result || payment.status !== "published") return undefined;
  const consolidation = payment.plan.steps.flatMap(({ id, kind, index, raw }) => {
    const hash = blockOfStep(blocks, id)?.hash;
    return hash ? [{ id, kind, index, hash, raw }] : [];
  });
  return {
    ...result,
    requestId: payment.requestId,
    ...described(payment),
    ...(consolidation.length > 0 && { consolidation }),
  };
}

export function toStepRecord(step: PlanStep, { status }: Payment, blocks: OwnBlock[]) {
  const own = blockOfStep(blocks, step.id);
  if (!own) return { ...step, status: "planned" as const };
  const states = {
    signed: status === "unknown" ? "unknown" : "signed",
    confirmed: "published",
    displaced: "failed",
  } as const;
  const result = confirmedAs("published", own);
  const outcome = present({ result, publishedAt: result && own.decidedAt });
  return { ...step, status: states[own.state], hash: own.hash, blockJson: blockJson(own.block), ...outcome };
}

export function toBriefRecord(payment: Payment) {
  const { requestId: id, createdAt, status, network, hash, publishedAt, failure, cancelRequested, recovered } = payment;
  const agent = recovered || payment.agent === DEFAULT_AGENT ? undefined : payment.agent;
  return {
    id,
    ...described(payment),
    raw: payment.amountRaw.toString(),
    createdAt,
    status,
    network,
    ...present({
      hash,
      publishedAt,
      failure,
      cancelRequested,
      recovered,
      agent,
      withdrawal: payment.withdrawal || undefined,
    }),
  };
}

export function toRecord(payment: Payment, blocks: OwnBlock[]) {
  const { selection, plan, hash } = payment;
  const block = blocks.find((own) => own.hash === hash)?.block;
  return {
    ...toBriefRecord(payment),
    selection,
    plan: { indexes: plan.indexes, steps: plan.steps.map((step) => toStepRecord(step, payment, blocks)) },
    ...present({ blockJson: block && blockJson(block), result: toPublished(payment, blocks) }),
  };
}

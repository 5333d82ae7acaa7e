import type { ErrorCode } from "../../core/error_codes.ts";
import { AttoError, type Failure, toFailure } from "../../core/errors.ts";
import { toAddress } from "../../protocol/address.ts";
import { type Amount, toAmount } from "../../protocol/amount.ts";
import type { Quote } from "../../protocol/quote.ts";
import type { Tx } from "../context.ts";
import { isVisibleSql, shownId, viewerOf } from "../db/ownership.ts";
import { type Allowance, decide } from "../grant/decide.ts";
import { requestFailed } from "../journal/payment_states.ts";
import { findPayment, isUnfinished, type Payment, type Plan } from "../journal/payments.ts";
import { requireNoPurchase } from "../journal/purchases.ts";
import { matchBinding, resolvePayee, storedRequestId } from "../journal/requests.ts";
import { walletLocked } from "../keys/key_holder.ts";
import type { Effect, SigningState, Step } from "./effects.ts";
import { actorFor, type Enquiry, fixOrder, type Order, poolBusy, requireSameRequest } from "./pay.ts";
import { chooseSource } from "./source.ts";
import { isPublishing, lookAtClock, lookForUnknownSends, readEffect } from "./state.ts";

type Ruling = { decision: "allow" | "ask" | "deny"; rule: string; reason?: Failure };
type Route = { source?: { index: number; address: string }; consolidation?: { index: number; raw: string }[] };

export type Preview = Ruling & Route & {
  destination: string;
  label?: string;
  amount: Amount;
  quote?: Quote;
  /** The request ID under which this amount has already gone to this address. */
  sameAs?: string;
  /** What would be left afterwards; for a refusal, what is left now. */
  remaining: { rolling: { days: number; remainingRaw: string }[]; budgetRaw?: string };
};

const FUNDS_RULES: Partial<Record<ErrorCode, string>> = {
  INSUFFICIENT_BALANCE: "balance",
  ACCOUNT_NOT_OPEN: "balance",
  CONSOLIDATION_REQUIRED: "pool",
  POOL_BUSY: "pool",
  SELF_SEND: "self-send",
};

const denied = (rule: string, error: AttoError): Ruling => ({ decision: "deny", rule, reason: toFailure(error) });

/** What `pay` would do with this request. It pins, reserves and asks nothing. */
export async function preview(state: SigningState, given: Enquiry): Promise<Step<Preview>> {
  const requestId = given.requestId && await storedRequestId(state, given.requestId);
  const request = { ...given, requestId };
  if (requestId !== undefined) await requireNoPurchase(state, requestId);
  const pinned = requestId === undefined ? undefined : await matchBinding(state, requestId, request);
  const binding = pinned ?? await resolvePayee(state, request);
  const payment = pinned && await findPayment(state, requestId!);
  if (payment) requireSameRequest(state, payment, request);
  const order = payment ? orderOf(state, payment) : await fixOrder(state, request, binding);
  if ("next" in order) return order;

  const look = lookAtClock(state);
  if (look) return look;
  const verdict = await decide(state, { ...order, kind: "payment" }, state.unfinished);
  const { decision, rule } = verdict;
  let outcome: Ruling & Route = verdict.decision === "deny" ? denied(rule, verdict.error) : { decision, rule };
  if (payment) {
    outcome = {
      ...(settledRuling(payment) ?? outcome),
      ...toRoute(payment.index, payment.sourceAddress, payment.plan),
    };
  } else if (decision !== "deny" && state.vault.keys.isLocked(state.profile)) {
    outcome = denied("locked", walletLocked());
  } else if (decision !== "deny") {
    const route = await findRoute(state, order);
    if ("next" in route) return route;
    outcome = { ...outcome, ...route };
  }
  // An unfinished payment holds its allowance even while it is refused.
  const costsNothing = payment ? !isUnfinished(payment) : outcome.decision === "deny";
  const result: Preview = {
    ...outcome,
    destination: binding.address,
    ...(binding.label !== undefined && { label: binding.label }),
    amount: toAmount(order.amountRaw),
    ...(order.quote && { quote: order.quote }),
    ...(!payment && await findSame(state, order)),
    remaining: remainingAfter(verdict, costsNothing ? 0n : order.amountRaw),
  };
  return { next: "done", result };
}

/** A payment link names its amount, so paying one a second time looks like this. */
async function findSame(tx: Tx, { destination, amountRaw }: Order): Promise<{ sameAs: string } | undefined> {
  const row = await tx.sql.get<{ request_id: string }>(
    `SELECT request_id FROM payments INDEXED BY payments_destination
     WHERE ${isVisibleSql()} AND destination = ? AND amount_raw = ? AND network = ? AND status <> 'failed'
     ORDER BY seq DESC LIMIT 1`,
    ...viewerOf(tx),
    destination,
    `${amountRaw}`,
    tx.profile.settings.network,
  );
  return row && { sameAs: shownId(tx, row.request_id) };
}

function orderOf(state: SigningState, payment: Payment): Order {
  return { ...payment, actor: actorFor(state, payment) };
}

function settledRuling({ status, failure, cancelRequested }: Payment): Ruling | undefined {
  if (status === "published") return { decision: "allow", rule: "already-paid" };
  if (status === "failed") return denied("already-failed", requestFailed(failure));
  return cancelRequested && { decision: "deny", rule: "cancel-requested" };
}

async function findRoute(state: SigningState, order: Order): Promise<Route | Ruling | Effect> {
  const look = await lookForUnknownSends(state);
  if (look) return look;
  try {
    const choice = await chooseSource(state, order);
    if ("read" in choice) return await readEffect(state, choice.read);
    if ("source" in choice) return toRoute(choice.source.index, toAddress(choice.source.publicKey), choice.plan);
    const publishing = choice.busy.find((account) => isPublishing(state, account));
    if (publishing) return { next: "wait", queueOn: publishing.index };
    throw poolBusy(state, choice.busy);
  } catch (error) {
    if (error instanceof AttoError && error.code in FUNDS_RULES) return denied(FUNDS_RULES[error.code]!, error);
    throw error;
  }
}

function toRoute(index: number, address: string, { steps }: Plan): Route {
  const consolidation = steps.filter(({ kind }) => kind === "send").map(({ index, raw }) => ({ index, raw }));
  return { source: { index, address }, ...(consolidation.length > 0 && { consolidation }) };
}

function remainingAfter({ windows, budgetRaw }: Allowance, amountRaw: bigint): Preview["remaining"] {
  const leftOf = (raw: bigint) => `${raw > amountRaw ? raw - amountRaw : 0n}`;
  return {
    rolling: windows.map(({ days, remainingRaw }) => ({ days, remainingRaw: leftOf(remainingRaw) })),
    ...(budgetRaw !== undefined && { budgetRaw: leftOf(budgetRaw) }),
  };
}

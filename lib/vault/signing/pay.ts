import { isDeepStrictEqual } from "node:util";
import { AttoError, hasCode } from "../../core/errors.ts";
import { ownerCommand } from "../../core/owner_command.ts";
import { typedId } from "../../core/prefix.ts";
import { parseAddress, toAddress } from "../../protocol/address.ts";
import { parsePositiveAmount, toAmount, type Unit } from "../../protocol/amount.ts";
import { parseScaled, type Quote, usdToRaw } from "../../protocol/quote.ts";
import { loadAccounts, type OwnAccount } from "../accounts/accounts.ts";
import { labelsOf } from "../accounts/labels.ts";
import { readPayee } from "../accounts/payees.ts";
import type { Actor, Tx } from "../context.ts";
import { agentOfId, mayRead, shownId } from "../db/ownership.ts";
import { readPrice } from "../db/prices.ts";
import { boundAgent, callerGrant } from "../grant/agent_grants.ts";
import { askOwner, findApproval, type Question, waitingAsSeenBy } from "../grant/approvals.ts";
import { budgetName, storedBudget } from "../grant/budgets.ts";
import { decide, type Spend } from "../grant/decide.ts";
import { requireUsdPayments } from "../grant/terms.ts";
import { wasRefundedElsewhere } from "../invoices/refunds.ts";
import { blocksOfRequests } from "../journal/blocks.ts";
import { FIRST_CALL_MS, requestFailed } from "../journal/payment_states.ts";
import { asSeenBy, findPayment, type Payment, type Purchase } from "../journal/payments.ts";
import { isVoidDue } from "../journal/purchases.ts";
import { type Published, toPublished } from "../journal/records.ts";
import { type Binding, conflict, type Payee } from "../journal/requests.ts";
import { walletLocked } from "../keys/key_holder.ts";
import type { Effect, InnerEffect, InnerStep, SigningState } from "./effects.ts";
import { resumePayment, resumeReservation, signForPayment } from "./resume_payment.ts";
import { restoreRepresentative } from "./rivals.ts";
import { prepareHead } from "./sign.ts";
import { chooseSource } from "./source.ts";
import { hasPublishLease, lookAtClock, lookForUnknownSends, readEffect, reservationOf, wasRead } from "./state.ts";

// From a request to its first block: fix its terms, ask the ruling, and choose the account that pays.

/** A payment as it is asked for. */
export type PaymentRequest = Payee & {
  requestId: string;
  amount: string;
  unit: Unit | "USD";
  index?: number;
  budget?: string;
  reason?: string;
  metadata?: Record<string, unknown>;
  /** Set by `buy`, and never by a sandbox. */
  purchase?: Purchase;
} & Pick<Question, "repeatOnly">;
export type Enquiry = Omit<PaymentRequest, "requestId"> & { requestId?: string };

/** A request whose amount is fixed. */
export type Order = Spend & Pick<Payment, "quote" | "reason" | "metadata" | "purchase"> & { index?: number };

/** The next step of a payment whose request ID is pinned to `binding`. `isCovered` is for a row of an approved batch. */
export async function pay(
  state: SigningState,
  request: PaymentRequest,
  binding: Binding,
  isCovered = false,
): Promise<InnerStep<Published>> {
  const { principal } = state;
  if (principal.actor === "owner" && !principal.permit) {
    throw new AttoError("LOCAL_APPROVAL_REQUIRED", "The owner confirms each payment: use `atto-mcp send`.");
  }
  const payment = await findPayment(state, request.requestId);
  if (!payment) return await begin(state, request, binding, isCovered);
  requireSameRequest(state, payment, request);
  if (payment.status === "failed") throw requestFailed(payment.failure, await findApproval(state, request.requestId));
  if (payment.status === "published") return { next: "done", result: await resultOf(state, payment) };
  const step = await resumePayment(state, payment, actorFor(state, payment));
  return "ask" in step ? await ask(state, { ...payment, repeatOnly: request.repeatOnly }, step.ask) : step;
}

async function begin(
  state: SigningState,
  request: PaymentRequest,
  binding: Binding,
  isCovered: boolean,
): Promise<InnerEffect> {
  const order = await fixOrder(state, request, binding);
  if ("next" in order) return order;
  order.approved ||= isCovered;
  const { requestId, repeatOnly } = request;
  const verdict = await decide(state, { ...order, kind: "payment" }, state.unfinished);
  if (verdict.decision === "deny") return await lookBeforeRefusing(state, verdict.error);
  if (await wasRefundedElsewhere(state, { ...order, requestId })) throw requestFailed("paid-elsewhere");
  if (verdict.decision === "ask") return await ask(state, { ...order, requestId, repeatOnly }, verdict.rule);

  // The lock is checked before the balance. A locked wallet receives nothing, and would be reported as empty.
  if (state.vault.keys.isLocked(state.profile)) throw walletLocked();
  const look = await lookForUnknownSends(state);
  if (look) return queued(look, order);
  const choice = await chooseSource(state, order);
  if ("read" in choice) return queued(await readEffect(state, choice.read), order);
  if ("busy" in choice) return queued(await freeOne(state, choice.busy), order);
  const { source, plan } = choice;
  // A process with no background work may have voided a purchase here, and left before it had finished.
  const restoring = state.observations.gaveUp.length === 0 && await restoreRepresentative(state, source);
  if (restoring) return restoring.next === "publish" ? { ...restoring, helping: true } : restoring;
  const [name] = await labelsOf(state, [order.destination]);
  const payment: Payment = {
    ...order,
    requestId,
    network: binding.network,
    label: binding.label,
    knownAs: name && { label: name.label, setBy: name.setBy },
    status: "reserved",
    createdAt: state.now,
    index: source.index,
    sourceAddress: toAddress(source.publicKey),
    plan,
    rebuild: { until: state.now + FIRST_CALL_MS },
  };
  return await signForPayment(state, payment, source);
}

/** A payment that queues for an account is likely to be paid from it. */
function queued(step: InnerEffect, { destination, amountRaw }: Order): InnerEffect {
  if (!("queueOn" in step) || step.queueOn === undefined) return step;
  return { ...step, outlines: [{ index: step.queueOn, receiver: parseAddress(destination), amount: amountRaw }] };
}

/** A wrong clock may have filled a limit, or an abandoned payment that has been displaced since. */
async function lookBeforeRefusing(state: SigningState, refusal: AttoError): Promise<Effect> {
  const abandoned = state.signed.filter((own) => own.requestId !== undefined && !hasPublishLease(state, own));
  if (!hasCode(refusal, "SPENDING_LIMIT") || !refusal.details) throw refusal;
  const look = lookAtClock(state);
  if (look) return look;
  const accounts = await loadAccounts(state, abandoned.map((own) => own.index));
  const unread = accounts.filter((account) => !wasRead(state, account));
  if (unread.length === 0) throw refusal;
  return { ...await readEffect(state, unread), optional: true };
}

async function freeOne(state: SigningState, accounts: OwnAccount[]): Promise<InnerEffect> {
  for (const account of accounts) {
    const reserving = reservationOf(state, account);
    const step = reserving ? await resumeReservation(state, reserving) : await prepareHead(state, account);
    if (step) return step;
  }
  const reservations = accounts.flatMap((account) => reservationOf(state, account) ?? []);
  if (reservations.some((reservation) => reservation.purchase && !isVoidDue(state, reservation))) {
    return { next: "held" };
  }
  throw poolBusy(state, accounts);
}

export function poolBusy(state: SigningState, accounts: OwnAccount[]): AttoError {
  const reservations = new Set(accounts.flatMap((account) => reservationOf(state, account) ?? []));
  const heldBy = [...reservations].filter(({ agent }) => mayRead(state, agent)).map(({ requestId }) =>
    shownId(state, requestId)
  );
  const message = "Unfinished payments hold the funds (details.heldBy). Retry those; the owner can also cancel them.";
  return new AttoError("POOL_BUSY", message, { details: { heldBy } });
}

async function ask(state: SigningState, question: Question, rule: string): Promise<Effect> {
  const reason = question.reason ?? question.metadata?.reason;
  const waiting = await askOwner(state, { ...question, reason: typeof reason === "string" ? reason : undefined });
  return {
    next: "approval",
    rule,
    waiting: waitingAsSeenBy(state, waiting),
    payee: await readPayee(state, waiting.destination),
    price: await readPrice(state),
    command: ownerCommand(state.vault.directory, ["approve"], typedId(question.requestId)),
    confirmInClient: callerGrant(state).confirmInClient,
  };
}

async function resultOf(state: SigningState, payment: Payment): Promise<Published> {
  const result = toPublished(asSeenBy(state, payment), await blocksOfRequests(state, [payment.requestId]));
  if (result) return state.observations.offered.length > 0 ? result : { ...result, replayed: true };
  throw new AttoError(
    "ALREADY_PAID",
    "This was paid by the program that came before, which kept no block. Do not pay again.",
  );
}

/** Fixes the amount: as it was put to the owner if it ever was, else from the request or from today's price. */
export async function fixOrder(state: SigningState, request: Enquiry, { address }: Binding): Promise<Order | Effect> {
  const { requestId } = request;
  const asked = requestId === undefined ? undefined : await findApproval(state, requestId);
  // A question from format 1 has lost its metadata, which the repeat supplies.
  const metadata = asked?.repeatOnly ? asked.metadata ?? request.metadata : (asked ?? request).metadata;
  if (asked) requireSameRequest(state, { ...asked, metadata }, request);
  if (asked?.status === "rejected") throw requestFailed("rejected", asked);
  const index = asked?.index ?? request.index;
  const priced = asked ?? priceOf(state, request);
  if ("next" in priced) return priced;
  await requireNoInvoice(state, address);
  // What the owner read is what is recorded, however a repeat words it.
  const { reason } = asked && asked.status !== "expired" ? asked : request;
  const budget = budgetOf(state, request);
  const payment = { requestId, destination: address, amountRaw: priced.amountRaw };
  return {
    ...payment,
    index,
    quote: priced.quote,
    reason,
    metadata,
    budget: asked ? asked.budget : budget && await storedBudget(state, budget),
    actor: actorFor(state, payment),
    agent: boundAgent(state) ?? agentOfId(state.profile, requestId ?? ""),
    ...(state.principal.permit?.withdrawal && { withdrawal: true }),
    ...(request.purchase && { purchase: request.purchase }),
    approved: asked?.status === "approved",
    ...(index === undefined
      ? { selection: "automatic" }
      : { selection: "explicit", plan: { indexes: [index], steps: [] } }),
  };
}

/** The funds would come straight back, having used up allowance and made the invoice look paid. */
async function requireNoInvoice({ sql }: Tx, address: string): Promise<void> {
  if (!await sql.get("SELECT 1 FROM addresses WHERE public_key = ? AND NOT saved", parseAddress(address))) return;
  const message = "That address belongs to one of this wallet's own invoices. Check who is really to be paid.";
  throw new AttoError("SELF_SEND", message);
}

function priceOf(state: SigningState, { amount, unit }: Enquiry): { amountRaw: bigint; quote?: Quote } | Effect {
  if (unit !== "USD") return { amountRaw: parsePositiveAmount(amount, unit) };
  requireUsdPayments(state);
  parseScaled(amount, "INVALID_USD_AMOUNT");
  const { quote } = state.observations;
  if (!quote) return { next: "quote", usd: amount };
  const amountRaw = usdToRaw(amount, quote.priceUsd);
  return { amountRaw, quote: { ...quote, usd: amount, amount: toAmount(amountRaw) } };
}

export function budgetOf({ principal }: Tx, request: Pick<Enquiry, "budget">): string | undefined {
  const named = request.budget === undefined ? undefined : budgetName(request.budget);
  if (principal.budget === undefined || (named ?? principal.budget) === principal.budget) {
    return principal.budget ?? named;
  }
  throw new AttoError(
    "SPENDING_LIMIT",
    `This server spends only from the budget "${principal.budget}". Leave budget out.`,
  );
}

/** The owner's rights reach only as far as the payment that the owner saw. */
export function actorFor({ principal }: Tx, payment: Pick<Spend, "requestId" | "destination" | "amountRaw">): Actor {
  const { actor, permit } = principal;
  if (actor === "agent" || !permit) return actor;
  const { requestId, destination, amountRaw } = payment;
  if (requestId === permit.requestId && destination === permit.destination && amountRaw <= permit.maxRaw) return actor;
  throw new AttoError("WALLET_CHANGED", "The payment is no longer the one that you confirmed. Nothing new was signed.");
}

export function requireSameRequest(
  tx: Tx,
  first: Pick<Question, "amountRaw" | "quote" | "budget" | "metadata" | "index">,
  request: Enquiry,
): void {
  const { amount, unit } = request;
  // A dollar amount is the same request at any later price, and never the same as an amount in ATTO.
  const same = unit === "USD"
    ? first.quote?.usd === amount
    : parsePositiveAmount(amount, unit) === first.amountRaw && !first.quote;
  if (!same) throw conflict("its amount differs");
  const budget = first.budget && shownId(tx, first.budget);
  if ((budgetOf(tx, request) ?? budget) !== budget) throw conflict("its budget differs");
  // The stored copy has been through JSON, which for one turns -0 into 0.
  if (request.metadata && !isDeepStrictEqual(JSON.parse(JSON.stringify(request.metadata)), first.metadata)) {
    throw conflict("its metadata differs");
  }
  if ((request.index ?? first.index) !== (first.index ?? request.index)) throw conflict("its source index differs");
}

import { isDeepStrictEqual } from "node:util";
import { AttoError } from "../../core/errors.ts";
import { parseAddress } from "../../protocol/address.ts";
import { parsePositiveAmount, toAmount, type Unit } from "../../protocol/amount.ts";
import { parseScaled, type Quote, usdToRaw } from "../../protocol/quote.ts";
import type { Actor, Tx } from "../context.ts";
import { findApproval } from "../grant/approvals.ts";
import { budgetName } from "../grant/budgets.ts";
import type { Spend } from "../grant/decide.ts";
import { requireUsdPayments } from "../grant/terms.ts";
import { requestFailed } from "../journal/payment_states.ts";
import type { Payment } from "../journal/payments.ts";
import { type Binding, conflict, type Payee } from "../journal/requests.ts";
import type { Effect, SigningState } from "./effects.ts";

/** A payment as it is asked for. */
export type PaymentRequest = Payee & {
  requestId: string;
  amount: string;
  unit: Unit | "USD";
  index?: number;
  budget?: string;
  reason?: string;
  metadata?: Record<string, unknown>;
};
export type Enquiry = Omit<PaymentRequest, "requestId"> & { requestId?: string };

/** A request whose amount is fixed. */
export type Order = Spend & Pick<Payment, "quote" | "reason" | "metadata">;

/** Fixes the amount: as it was put to the owner if it ever was, else from the request or from today's price. */
export async function fixOrder(state: SigningState, request: Enquiry, { address }: Binding): Promise<Order | Effect> {
  const { requestId, index } = request;
  const asked = requestId === undefined ? undefined : await findApproval(state, requestId);
  if (asked) requireSameTerms(state, asked, request);
  if (asked?.status === "rejected") throw requestFailed("rejected");
  const priced = asked ?? priceOf(state, request);
  if ("next" in priced) return priced;
  await requireNoInvoice(state, address);
  // What the owner read is what is recorded, however a repeat words it.
  const { reason } = asked && asked.status !== "expired" ? asked : request;
  const payment = { requestId, destination: address, amountRaw: priced.amountRaw };
  return {
    ...payment,
    quote: priced.quote,
    reason,
    metadata: (asked ?? request).metadata,
    budget: asked ? asked.budget : budgetOf(state, request),
    actor: actorFor(state, payment),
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

function budgetOf({ principal }: Tx, request: Enquiry): string | undefined {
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

function requireSameTerms(
  tx: Tx,
  first: Pick<Payment, "amountRaw" | "quote" | "budget" | "metadata">,
  request: Enquiry,
): void {
  const { amount, unit } = request;
  // A dollar amount is the same request at any later price, and never the same as an amount in ATTO.
  const same = unit === "USD"
    ? first.quote?.usd === amount
    : parsePositiveAmount(amount, unit) === first.amountRaw && !first.quote;
  if (!same) throw conflict("its amount differs");
  if ((budgetOf(tx, request) ?? first.budget) !== first.budget) throw conflict("its budget differs");
  // The stored copy has been through JSON, which for one turns -0 into 0.
  if (request.metadata && !isDeepStrictEqual(JSON.parse(JSON.stringify(request.metadata)), first.metadata)) {
    throw conflict("its metadata differs");
  }
}

export function requireSameRequest(tx: Tx, payment: Payment, request: Enquiry): void {
  requireSameTerms(tx, payment, request);
  if ((request.index ?? payment.index) !== payment.index) throw conflict("its source index differs");
}

import { AttoError, hasCode } from "../../core/errors.ts";
import { ownerCommand } from "../../core/owner_command.ts";
import { typedId } from "../../core/prefix.ts";
import { toAddress } from "../../protocol/address.ts";
import { loadAccounts, type OwnAccount } from "../accounts/accounts.ts";
import { readPayee } from "../accounts/payees.ts";
import { askOwner, type Question } from "../grant/approvals.ts";
import { decide } from "../grant/decide.ts";
import { blocksOfRequests } from "../journal/blocks.ts";
import { requestFailed } from "../journal/payment_states.ts";
import { findPayment, type Payment } from "../journal/payments.ts";
import { type Published, toPublished } from "../journal/records.ts";
import type { Binding } from "../journal/requests.ts";
import { walletLocked } from "../keys/key_holder.ts";
import type { Effect, InnerEffect, InnerStep, SigningState } from "./effects.ts";
import { actorFor, fixOrder, type PaymentRequest, requireSameRequest } from "./order.ts";
import { prepareHead } from "./readiness.ts";
import { reservationOf, resumeReservation } from "./reservations.ts";
import { resumePayment, signForPayment } from "./resume_payment.ts";
import { chooseSource } from "./source.ts";
import { hasPublishLease, lookAtClock, lookForUnknownSends, readEffect, wasRead } from "./state.ts";

/** No call lasts longer, so this bounds the first call's right to rebuild even if it dies. */
const FIRST_CALL_MS = 45_000;

/** The next step of a payment whose request ID is pinned to `binding`. */
export async function pay(
  state: SigningState,
  request: PaymentRequest,
  binding: Binding,
): Promise<InnerStep<Published>> {
  const { principal } = state;
  if (principal.actor === "owner" && !principal.permit) {
    throw new AttoError("LOCAL_APPROVAL_REQUIRED", "The owner confirms each payment: use `atto-mcp send`.");
  }
  const payment = await findPayment(state, request.requestId);
  if (!payment) return await begin(state, request, binding);
  requireSameRequest(state, payment, request);
  if (payment.status === "failed") throw requestFailed(payment.failure);
  if (payment.status === "published") return { next: "done", result: await resultOf(state, payment) };
  const step = await resumePayment(state, payment, actorFor(state, payment));
  return "ask" in step ? await ask(state, payment, step.ask) : step;
}

async function begin(state: SigningState, request: PaymentRequest, binding: Binding): Promise<InnerEffect> {
  const order = await fixOrder(state, request, binding);
  if ("next" in order) return order;
  const { requestId } = request;
  const verdict = await decide(state, { ...order, kind: "payment" }, state.unfinished);
  if (verdict.decision === "deny") return await lookBeforeRefusing(state, verdict.error);
  if (verdict.decision === "ask") return await ask(state, { ...order, requestId }, verdict.rule);

  // Before the balance: a locked wallet receives nothing either, and would be blamed for being empty.
  if (state.vault.keys.isLocked(state.profile)) throw walletLocked();
  const look = await lookForUnknownSends(state);
  if (look) return look;
  const choice = await chooseSource(state, { ...order, index: request.index });
  if ("read" in choice) return await readEffect(state, choice.read);
  if ("busy" in choice) return await freeOne(state, choice.busy);
  const { source, plan } = choice;
  const payment: Payment = {
    ...order,
    requestId,
    network: binding.network,
    label: binding.label,
    status: "reserved",
    createdAt: state.now,
    index: source.index,
    sourceAddress: toAddress(source.publicKey),
    plan,
    rebuild: { until: state.now + FIRST_CALL_MS },
  };
  return await signForPayment(state, payment, source);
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
  throw poolBusy(state, accounts);
}

export function poolBusy(state: SigningState, accounts: OwnAccount[]): AttoError {
  const heldBy = [...new Set(accounts.flatMap((account) => reservationOf(state, account)?.requestId ?? []))];
  const message = "Unfinished payments hold the funds (details.heldBy). Retry those; the owner can also cancel them.";
  return new AttoError("POOL_BUSY", message, { details: { heldBy } });
}

async function ask(state: SigningState, question: Question, rule: string): Promise<Effect> {
  const reason = question.reason ?? question.metadata?.reason;
  const waiting = await askOwner(state, { ...question, reason: typeof reason === "string" ? reason : undefined });
  return {
    next: "approval",
    rule,
    waiting,
    payee: await readPayee(state, waiting.destination),
    command: ownerCommand(state.vault.directory, ["approve"], typedId(question.requestId)),
    confirmInClient: state.profile.grant.confirmInClient,
  };
}

async function resultOf(state: SigningState, payment: Payment): Promise<Published> {
  const result = toPublished(payment, await blocksOfRequests(state, [payment.requestId]));
  if (result) return state.observations.offered.length > 0 ? result : { ...result, replayed: true };
  throw new AttoError(
    "ALREADY_PAID",
    "This was paid by the program that came before, which kept no block. Do not pay again.",
  );
}

import { AttoError } from "../../core/errors.ts";
import { loadAccounts, type OwnAccount } from "../accounts/accounts.ts";
import type { Payment } from "../journal/payments.ts";
import { resumePayment } from "./resume_payment.ts";
import { prepareHead } from "./readiness.ts";
import { readEffect, wasRead } from "./state.ts";
import type { InnerEffect, SigningState } from "./effects.ts";

/** The unfinished payment that has reserved the account. One imported with nothing signed reserves none. */
export function reservationOf({ unfinished, signed }: SigningState, { index }: OwnAccount): Payment | undefined {
  return unfinished.find(({ requestId, plan, status, rebuild }) =>
    plan.indexes.includes(index) &&
    (status !== "reserved" || rebuild !== undefined || signed.some((own) => own.requestId === requestId))
  );
}

/** Moves on the payment that holds an account, under that payment's own rights. Null if it cannot move. */
export async function resumeReservation(state: SigningState, reserving: Payment): Promise<InnerEffect | null> {
  if (reserving.imported && !reserving.cancelRequested) {
    // It may turn out to be decided already.
    const unread = (await loadAccounts(state, reserving.plan.indexes)).filter((account) => !wasRead(state, account));
    return unread.length > 0 ? await readEffect(state, unread) : null;
  }
  try {
    const step = await resumePayment(state, reserving, reserving.actor);
    if ("ask" in step) return null;
    return step.next === "publish" ? { ...step, helping: true } : step;
  } catch (error) {
    if (error instanceof AttoError) return null;
    throw error;
  }
}

/** What must happen before a block that is no payment's can be signed on this account; null if nothing. */
export async function unblockAccount(state: SigningState, account: OwnAccount): Promise<InnerEffect | null> {
  const reserving = reservationOf(state, account);
  if (!reserving) return await prepareHead(state, account);
  const step = await resumeReservation(state, reserving);
  if (step) return step;
  const message = "An unfinished payment holds this account. Retry that payment; the owner can also cancel it.";
  throw new AttoError("ACCOUNT_RESERVED", message, { details: { requestId: reserving.requestId } });
}

import { AttoError } from "../../core/errors.ts";
import type { Transaction } from "../../protocol/transaction.ts";
import { loadAccount } from "../accounts/accounts.ts";
import type { Tx } from "../context.ts";
import { requireAccess } from "../grant/access.ts";
import { findBlock, transactionOf } from "../journal/blocks.ts";
import { findPayment, isUnfinished, type Payment, unfinishedPayments } from "../journal/payments.ts";
import {
  findPurchaseRow,
  isVoidDue,
  matchPurchase,
  type PurchaseStanding,
  requireOwnPurchase,
  standingOf,
} from "../journal/purchases.ts";
import { conflict, pinRequest, storedRequestId } from "../journal/requests.ts";
import type { InnerStep, SigningState } from "./effects.ts";
import { noteConfirmed } from "./observe.ts";
import { pay } from "./pay.ts";
import { resumePayment } from "./resume_payment.ts";
import { restoreRepresentative } from "./rivals.ts";
import { reservationOf } from "./state.ts";

// The two intents of a purchase: signing its block for the seller, and voiding one that the seller has not used.

export type PurchaseRequest = {
  requestId: string;
  digest: string;
  /** The origin that the wallet fetches from. Absent if the caller takes the block to the seller itself. */
  site?: string;
  /** What is bought, for the owner to read. */
  resource: string;
  /** The seller's price. A retry of a purchase that is already in the journal needs none. */
  offer?: { destination: string; amountRaw: bigint; holdMs: number; envelope: string };
  budget?: string;
  reason?: string;
};

/** `signed` is absent once the block is of no more use to a seller. `isNew` if this very call signed it. */
export type Bought = PurchaseStanding & {
  signed?: { transaction: Transaction; envelope: string; remainingMs: number; isNew: boolean };
};

/** A purchase goes through `pay`, like any payment, but ends when its block is signed. */
export async function buy(state: SigningState, given: PurchaseRequest): Promise<InnerStep<Bought>> {
  requireAccess(state, "spend");
  const { digest, site, resource, offer, budget, reason } = given;
  const requestId = await storedRequestId(state, given.requestId);
  const pinned = await matchPurchase(state, requestId, digest);
  const before = await findPayment(state, requestId);
  const { destination, amountRaw } = offer ?? before ?? {};
  if (amountRaw === undefined) throw new AttoError("JOURNAL_NOT_FOUND", "No purchase has that requestId.");
  if (pinned && pinned.amount_raw !== `${amountRaw}`) throw conflict("the seller's price differs");
  const binding = await pinRequest(state, requestId, { destination });
  if (!pinned) {
    await state.sql.run("INSERT INTO purchases VALUES (?, ?, ?, ?, NULL)", requestId, digest, resource, `${amountRaw}`);
  }
  // As for a send, the ID stays bound even if this call is refused.
  await state.sql.script("SAVEPOINT attempt");
  if (before && (!isUnfinished(before) || isVoidDue(state, before))) return await handOver(state, before, false);

  const purchase = { site, resource: pinned?.resource ?? resource, holdMs: offer?.holdMs ?? 0 };
  const request = { requestId, destination, amount: `${amountRaw}`, unit: "RAW", budget, reason, purchase } as const;
  const step = await pay(state, { ...request, repeatOnly: true }, binding);
  if (step.next === "done") throw new TypeError("Only an unfinished purchase is passed to pay");
  const payment = await findPayment(state, requestId);
  if (payment && !before) {
    await state.sql.run("UPDATE purchases SET envelope = ? WHERE request_id = ?", offer!.envelope, requestId);
  }
  return step.next === "held" && payment?.hash ? await handOver(state, payment, !before?.hash) : step;
}

async function handOver(tx: Tx, payment: Payment, isNew: boolean): Promise<InnerStep<Bought>> {
  const standing = standingOf(tx, payment);
  const isAnswered = await tx.sql.get("SELECT 1 FROM purchase_answers WHERE request_id = ?", payment.requestId);
  if (isAnswered || standing.state === "failed" || standing.state === "due") return { next: "done", result: standing };
  const { holdMs } = payment.purchase!;
  const signed = {
    transaction: transactionOf((await findBlock(tx, payment.hash!))!)!,
    envelope: (await findPurchaseRow(tx, payment.requestId))!.envelope!,
    remainingMs: Math.min(holdMs, Math.max(0, (payment.signedAt?.ours ?? 0) + holdMs - tx.now)),
    isNew,
  };
  return { next: "done", result: { ...standing, signed } };
}

/** Voids the purchase that holds this account, if that is due, and then puts the representative back. */
export async function voidPurchase(state: SigningState, { index }: { index: number }): Promise<InnerStep<null>> {
  const account = await loadAccount(state, index);
  const reservation = reservationOf(state, account);
  const step = reservation
    ? isVoidDue(state, reservation) && await resumePayment(state, reservation, reservation.actor)
    : await restoreRepresentative(state, account);
  return step && "next" in step ? step : { next: "done", result: null };
}

/** The node has shown the purchase's block as confirmed. */
export async function confirmPurchase(tx: Tx, requestId: string): Promise<void> {
  const { hash } = await requireOwnPurchase(tx, requestId);
  if (hash) await noteConfirmed(tx, hash);
}

/** The accounts that purchases hold or have left changed. `heldMs` is absent where there is something to sign. */
export async function openPurchases(tx: Tx): Promise<{ index: number; heldMs?: number }[]> {
  const held = (await unfinishedPayments(tx)).filter(({ purchase }) => purchase).map((payment) => ({
    index: payment.index,
    ...(!isVoidDue(tx, payment) && { heldMs: tx.now - payment.createdAt }),
  }));
  const { network } = tx.profile.settings;
  const changed = await tx.sql.all<{ idx: number }>("SELECT idx FROM voidings WHERE network = ?", network);
  return [
    ...held,
    ...changed.filter(({ idx }) => !held.some(({ index }) => index === idx)).map(({ idx }) => ({ index: idx })),
  ];
}

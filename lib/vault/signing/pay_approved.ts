// Makes a payment that the owner has approved, without its agent. Any sandbox may carry it out: it names the payment by
// a number, every term comes from what was stored with the question, and it learns nothing but the blocks to publish.

import { BATCH_PAYEE } from "../../core/batch_ids.ts";
import type { ErrorCode } from "../../core/error_codes.ts";
import { AttoError, type Failure, toFailure } from "../../core/errors.ts";
import type { Tx } from "../context.ts";
import { shownId } from "../db/ownership.ts";
import { requireAccess } from "../grant/access.ts";
import { callerGrant } from "../grant/agent_grants.ts";
import { type Approval, dueApprovals, hasUndatedApprovals, noteSetback } from "../grant/approvals.ts";
import { decide } from "../grant/decide.ts";
import { findPayment, unfinishedPayments } from "../journal/payments.ts";
import { requireNoPurchase } from "../journal/purchases.ts";
import { requireCaughtUp } from "../journal/restore_state.ts";
import { walletLocked } from "../keys/key_holder.ts";
import { obstacleToBatch } from "./batches.ts";
import type { InnerStep, SigningState } from "./effects.ts";
import { pay, type PaymentRequest } from "./pay.ts";
import { leavePayment } from "./resume_payment.ts";
import { chooseSource } from "./source.ts";
import { loadSigningState } from "./state.ts";

const DONE = { next: "done", result: null } as const;

/** `needsClock` means that an approval was dated by our clock alone, and the node's should be read. */
export type ApprovedWork = { payable: number[]; needsClock: boolean };

/** The same transaction with the rights of the agent that asked, whoever the caller is. */
function asAsker<State extends Tx>(tx: State, { agent }: Approval): State {
  return { ...tx, principal: { actor: "agent", client: tx.principal.client, agent } };
}

async function findDue(tx: Tx, number: number): Promise<Approval | undefined> {
  return (await dueApprovals(tx)).find((approval) => approval.number === number);
}

/** The approved payments that nothing is known to stop. Servers poll this, so one is paid as soon as its way is clear. */
export async function approvedWork(tx: Tx): Promise<ApprovedWork> {
  const payable = [];
  for (const approval of await dueApprovals(tx)) {
    if (!await refusalOf(tx, approval) && !tx.vault.keys.isLocked(tx.profile)) payable.push(approval.number);
  }
  return { payable, needsClock: await hasUndatedApprovals(tx) };
}

/** The next step of that payment. A refusal is stored for the owner and the agent, and is not told to this caller. */
export async function payApproved(given: SigningState, { number }: { number: number }): Promise<InnerStep<null>> {
  const approval = await findDue(given, number);
  if (!approval) return DONE;
  const state = asAsker(given, approval);
  await state.sql.script("SAVEPOINT approved");
  try {
    requireAccess(state, "spend");
    await requireNoPurchase(state, approval.requestId);
    const step = await pay(state, requestOf(state, approval), approval.binding);
    return step.next === "done" || step.next === "approval" ? DONE : step;
  } catch (error) {
    if (!(error instanceof AttoError)) throw error;
    await state.sql.script("ROLLBACK TO approved");
    await leave(state, approval, toFailure(error));
    return DONE;
  }
}

function requestOf(tx: Tx, { requestId, amountRaw, quote, index, budget }: Approval): PaymentRequest {
  const amount = quote ? { amount: quote.usd, unit: "USD" as const } : { amount: `${amountRaw}`, unit: "RAW" as const };
  return { requestId, ...amount, index, budget: budget && shownId(tx, budget) };
}

/** The sandbox has given up for now. Only the code of its failure is taken, because the owner will read this. */
export async function leaveApproved(tx: Tx, number: number, code: ErrorCode): Promise<void> {
  const approval = await findDue(tx, number);
  const message = `The last attempt failed with ${code}. Run doctor.`;
  if (approval) await leave(asAsker(tx, approval), approval, { code, message });
}

async function leave(tx: Tx, approval: Approval, { code, message }: Failure): Promise<void> {
  await leavePayment(tx, shownId(tx, approval.requestId));
  // What can be looked up at any time is not stored, where it would outlast its cause.
  if (code === "WALLET_LOCKED" || await refusalOf(tx, approval)) return;
  await noteSetback(tx, approval.requestId, { code, message });
}

/** What the grant would say to this payment now, with the owner's approval. */
async function refusalOf(tx: Tx, approval: Approval): Promise<Failure | undefined> {
  const { binding, index } = approval;
  const verdict = await decide(asAsker(tx, approval), {
    ...approval,
    kind: "payment",
    destination: binding.address,
    actor: "agent",
    approved: true,
    selection: index === undefined ? "automatic" : "explicit",
    plan: index === undefined ? undefined : { indexes: [index], steps: [] },
  }, await unfinishedPayments(tx));
  if (verdict.decision === "deny") return toFailure(verdict.error);
  return await requireCaughtUp(tx).then(() => undefined, toFailure);
}

/** What would stop this payment now, even with the owner's approval. `isLocked` says whether nobody can open the key. */
export async function obstacleTo(tx: Tx, approval: Approval, isLocked: boolean): Promise<Failure | undefined> {
  if (approval.binding.address === BATCH_PAYEE) return await obstacleToBatch(asAsker(tx, approval), approval.requestId);
  return await refusalOf(tx, approval) ?? (isLocked ? toFailure(walletLocked()) : undefined) ??
    approval.setback ?? await shortfallOf(asAsker(tx, approval), approval);
}

/** By the balances that were last seen. An account that has never been read may hold anything. */
async function shortfallOf(tx: Tx, { requestId, binding, amountRaw, index }: Approval): Promise<Failure | undefined> {
  const read = index === undefined ? callerGrant(tx).pool.indexes : [index];
  if (await findPayment(tx, requestId)) return undefined;
  const state = await loadSigningState(tx, { read, offered: [], gaveUp: [] });
  return await chooseSource(state, { destination: binding.address, amountRaw, index }).then(() => undefined, toFailure);
}

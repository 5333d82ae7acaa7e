import { AttoError } from "../../core/errors.ts";
import { type CallContext, currentProfile, type Tx, writing } from "../context.ts";
import { findRow } from "../db/batches.ts";
import { requireNoReset } from "../db/profile_row.ts";
import { requireAccess } from "../grant/access.ts";
import { type EndpointSettings, requireSameEndpoints } from "../grant/settings.ts";
import { isUnfinished } from "../journal/payments.ts";
import { getRecord, requirePayment } from "../journal/queries.ts";
import { requireNoPurchase } from "../journal/purchases.ts";
import type { JournalRecord } from "../journal/records.ts";
import { pinRequest, storedRequestId } from "../journal/requests.ts";
import { requireCaughtUp } from "../journal/restore_state.ts";
import { buy, voidPurchase } from "./buy.ts";
import { payRow } from "./batches.ts";
import type { InnerStep, Observations, SigningState, Step } from "./effects.ts";
import { noteConfirmed } from "./observe.ts";
import { pay, type PaymentRequest } from "./pay.ts";
import { payApproved } from "./pay_approved.ts";
import { preview } from "./preview.ts";
import { receive } from "./receive.ts";
import { represent } from "./represent.ts";
import { resumePayment } from "./resume_payment.ts";
import { loadSigningState } from "./state.ts";
import { sweep } from "./sweep.ts";

/** Everything that the sandbox can ask to have signed. It never supplies a block. */
const INTENTS = {
  pay: pinAndPay,
  payApproved,
  preview,
  receive,
  sweep,
  represent,
  cancel,
  buy,
  void: voidPurchase,
};

export type IntentKind = keyof typeof INTENTS;
export type IntentRequest<Kind extends IntentKind> = Parameters<typeof INTENTS[Kind]>[1];
export type IntentResult<Kind extends IntentKind> = Extract<
  Awaited<ReturnType<typeof INTENTS[Kind]>>,
  { next: "done" }
>["result"];

/** Decides, and stores whatever it signs, in one durable transaction. */
export async function advance<Kind extends IntentKind>(
  ctx: CallContext,
  started: EndpointSettings,
  kind: Kind,
  request: IntentRequest<Kind>,
  observations: Observations,
): Promise<Step<IntentResult<Kind>>> {
  if (!Object.hasOwn(INTENTS, kind)) throw new TypeError("Unknown intent");
  const intent = INTENTS[kind] as (state: SigningState, request: unknown) => Promise<InnerStep<IntentResult<Kind>>>;
  const { vault } = ctx;
  for (;;) {
    const step = await writing(ctx, async (tx) => {
      requireNoReset(tx.profile);
      requireSameEndpoints(tx, started);
      await requireCaughtUp(tx);
      if (observations.confirmed) await noteConfirmed(tx, observations.confirmed);
      return await keepingWhatCameBefore(
        tx,
        async () => await intent(await loadSigningState(tx, observations), request),
      );
    });
    if (step instanceof AttoError) throw step;
    // Whoever can send dust must not be able to keep the wallet unlocked.
    if (step.next === "publish" && step.purpose !== "receive" && step.purpose !== "sweep") vault.keys.touch();
    if (kind === "buy" && step.next === "done") vault.keys.touch();
    if (step.next === "key") await vault.keys.load(await currentProfile(vault));
    else if (step.next !== "again") return step;
  }
}

/** A refusal undoes only its own work: a confirmation, or the pinning of a request ID, that came first is still committed. */
async function keepingWhatCameBefore<T>({ sql }: Tx, attempt: () => Promise<T>): Promise<T | AttoError> {
  await sql.script("SAVEPOINT attempt");
  try {
    return await attempt();
  } catch (error) {
    if (!(error instanceof AttoError)) throw error;
    await sql.script("ROLLBACK TO attempt");
    return error;
  }
}

/** A request ID means its first payee for ever, even if that first call is refused. */
async function pinAndPay(state: SigningState, given: PaymentRequest) {
  // A payment that this call has already published is reported even if access has just been withdrawn.
  if (state.observations.offered.length === 0) requireAccess(state, "spend");
  const request = { ...given, requestId: await storedRequestId(state, given.requestId) };
  await requireNoPurchase(state, request.requestId);
  const inBatch = await findRow(state.sql, request.requestId);
  if (inBatch) return await payRow(state, inBatch, request);
  const binding = await pinRequest(state, request.requestId, request);
  await state.sql.script("SAVEPOINT attempt");
  return await pay(state, request, binding);
}

/** Carries out a cancel that the owner has asked for. The record says which block won. */
async function cancel(state: SigningState, { requestId }: { requestId: string }): Promise<InnerStep<JournalRecord>> {
  const payment = await requirePayment(state, requestId);
  if (!isUnfinished(payment)) return { next: "done", result: await getRecord(state, requestId) };
  const step = payment.cancelRequested ? await resumePayment(state, payment, "owner") : null;
  if (step && "next" in step) return step;
  throw new AttoError("LOCAL_APPROVAL_REQUIRED", "Only the owner can cancel a payment: `atto-mcp journal cancel`.");
}

import { type Clock, delay } from "../../core/clock.ts";
import { AttoError, toFailure, traitsOf } from "../../core/errors.ts";
import { clientQuestion } from "../../presenters/payments.ts";
import type { Waiting } from "../../vault/grant/approvals.ts";
import type { Published } from "../../vault/journal/records.ts";
import type { PaymentRequest } from "../../vault/signing/pay.ts";
import type { Signer, Task } from "./signer.ts";
import type { SignerVault } from "../signer_vault.ts";

const APPROVAL_POLL_MS = 150;

export type SendTask = Task & {
  /** How long to wait for the owner's decision. */
  waitMs: number;
  confirm?(question: { message: string; expected: string }): Promise<boolean>;
};

/** Pays once for each request ID. */
export async function sendPayment(signer: Signer, request: PaymentRequest, task: SendTask): Promise<Published> {
  const { vault, clock } = signer.parts;
  const waitForOwner = approvalWaiter(vault, clock, task);
  let hasWaited = false;
  try {
    const { replayed, ...result } = await signer.run("pay", request, {
      ...task,
      onApproval: (question) => (hasWaited = true, waitForOwner(question)),
    });
    // A call that has waited for the approval is no repeat, whichever process then made the payment.
    return replayed && !hasWaited ? { ...result, replayed } : result;
  } catch (error) {
    const { mustAct, signed } = traitsOf(error);
    // A fault in the request says nothing about a payment that an earlier call began under this ID.
    if (mustAct === "caller") throw error;
    const standing = await vault.leavePayment(request.requestId).catch(() => undefined);
    if (signed !== "maybe" && standing !== "published") throw error;
    if (standing === "published" || standing === "failed") {
      // It was decided while this call was failing, so this is no repeat.
      const { replayed: _replayed, ...result } = await signer.run("pay", request, task);
      return result;
    }
    const { code, message, details } = toFailure(error);
    if (!standing || standing === "unsigned") throw error;
    const cause = { code, ...(details?.httpStatus !== undefined && { httpStatus: details.httpStatus }) };
    throw new AttoError("PUBLICATION_UNCERTAIN", message, {
      details: {
        ...standing,
        cause,
        ...(details?.retryAfterMs !== undefined && { retryAfterMs: details.retryAfterMs }),
      },
    });
  }
}

export function approvalWaiter(vault: SignerVault, clock: Clock, task: SendTask): NonNullable<Task["onApproval"]> {
  const giveUpAt = clock.now() + task.waitMs;
  let asked = false;
  return async ({ rule, waiting, payee, price, command, confirmInClient }) => {
    if (confirmInClient && task.confirm && !asked) {
      asked = true;
      // Only the typed amount approves. No other answer rejects, since some clients decline by themselves.
      if (await task.confirm(clientQuestion(waiting, payee, price))) await vault.approveInClient(waiting.requestId);
      return;
    }
    task.progress?.("Waiting for the owner's approval");
    if (clock.now() < giveUpAt) await delay(clock, Math.min(APPROVAL_POLL_MS, giveUpAt - clock.now()), task.signal);
    else throw approvalRequired(waiting, command, rule);
  };
}

function approvalRequired(
  { requestId, destination, amount, expiresAt, resource }: Waiting,
  command: string,
  rule: string,
): AttoError {
  const next = resource
    ? "Then repeat this call."
    : "Approving pays it: repeat this call for the result, with waitMs to wait for their decision.";
  const message = "The owner must approve this payment. Show them details.command, which they run in a terminal " +
    `(never run it for them). ${next} If it is no longer wanted, use send_cancel.`;
  const warning = rule === "possible-repeat"
    ? "This amount has already gone to this address under a request ID that was lost, so this may be paid already. "
    : "";
  return new AttoError("APPROVAL_REQUIRED", `${warning}${message} Command:\n${command}\n`, {
    details: { requestId, destination, amount, command, expiresAt },
  });
}

import { type Clock, pause } from "../../core/clock.ts";
import { AttoError, toFailure, traitsOf } from "../../core/errors.ts";
import { plainText } from "../../core/plain_text.ts";
import type { AgentApi } from "../../vault/agent_api.ts";
import type { Waiting } from "../../vault/grant/approvals.ts";
import type { Published } from "../../vault/journal/records.ts";
import type { PaymentRequest } from "../../vault/signing/order.ts";
import type { Signer } from "./signer.ts";
import type { Task } from "./signing_run.ts";

const APPROVAL_POLL_MS = 150;

export type SendTask = Task & {
  /** How long to wait for the owner's decision. */
  waitMs: number;
  confirm?(question: { message: string; expected: string }): Promise<boolean>;
};

/** Pays once for each request ID. */
export async function sendPayment(signer: Signer, request: PaymentRequest, task: SendTask): Promise<Published> {
  const { vault, clock } = signer.parts;
  try {
    return await signer.run("pay", request, { ...task, onApproval: approvalWaiter(vault, clock, task) });
  } catch (error) {
    const { mustAct, signed } = traitsOf(error);
    // A fault in the request says nothing about a payment that an earlier call began under this ID.
    if (mustAct === "caller") throw error;
    const standing = await vault.leavePayment(request.requestId).catch(() => undefined);
    if (standing === "published" || standing === "failed") return await signer.run("pay", request, task);
    const { code, message, details } = toFailure(error);
    if (!standing || standing === "unsigned" || signed !== "maybe") throw error;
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

function approvalWaiter(vault: AgentApi, clock: Clock, task: SendTask): Task["onApproval"] {
  const giveUpAt = clock.now() + task.waitMs;
  let asked = false;
  return async ({ waiting, command, confirmInClient }) => {
    if (confirmInClient && task.confirm && !asked) {
      asked = true;
      // Only the typed amount approves. No other answer rejects, since some clients decline by themselves.
      if (await task.confirm(question(waiting))) await vault.approveInClient(waiting.requestId);
      return;
    }
    task.progress?.("Waiting for the owner's approval");
    if (clock.now() < giveUpAt) await pause(clock, Math.min(APPROVAL_POLL_MS, giveUpAt - clock.now()), task.signal);
    else throw approvalRequired(waiting, command);
  };
}

function approvalRequired({ requestId, destination, amount, expiresAt }: Waiting, command: string): AttoError {
  const message = "The owner must approve this payment. Show them details.command, which they run in a terminal " +
    "(never run it for them), then repeat this call; waitMs waits for their decision.";
  return new AttoError("APPROVAL_REQUIRED", `${message} Command:\n${command}\n`, {
    details: { requestId, destination, amount, command, expiresAt },
  });
}

function question({ amount, destination, label, labelSetBy, paidBefore, reason }: Waiting) {
  const lines = [
    `Pay ${amount.atto} ATTO to ${destination}?`,
    label === undefined ? "This address has no name." : `The ${labelSetBy} named it: ${plainText(label)}`,
    paidBefore ? "It has been paid before." : "It has never been paid before.",
    ...(reason === undefined ? [] : [`The agent's reason, unchecked: ${plainText(reason)}`]),
  ];
  return { message: lines.join("\n"), expected: amount.atto };
}

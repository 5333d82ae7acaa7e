import { MINUTE_MS } from "../core/clock.ts";
import { causeOf } from "../core/errors.ts";
import { APPROVAL_LIFE_MS, type ApprovalOutcome, type PaymentDecision } from "../vault/owner_api.ts";
import { describeRows } from "./batches.ts";
import { ownerMessage, type ToolWords } from "./failures.ts";
import { describeWaiting, type Fact } from "./payments.ts";

const LIFE = `${APPROVAL_LIFE_MS / MINUTE_MS} minutes`;

/** The payment, what its payee has had since it was asked for, and what would stop it even if it were approved. */
export function describeDecision(decision: PaymentDecision, tools: readonly ToolWords[], maxRows = 0): Fact[] {
  const { payment, payee, obstacle, paidSince, isApproved, paysItself } = decision;
  const approved = paysItself ? "yes, and it is paid as soon as it can be" : "yes, for when the agent repeats its call";
  return [
    ...describeWaiting(payment, payee, decision.price),
    ...describeRows(decision.rows ?? [], maxRows),
    paidSince && { name: "Paid since", value: describePaidSince(paidSince), isWarning: true },
    isApproved ? { name: "Approved", value: approved } : undefined,
    isApproved || paysItself ? undefined : { name: "If approved", value: "it is paid when the agent repeats its call" },
    obstacle && { name: "Held up", value: causeOf(ownerMessage(obstacle, tools)), isWarning: true },
  ].filter((fact) => fact !== undefined);
}

function describePaidSince({ count, total, hasSameAmount }: NonNullable<PaymentDecision["paidSince"]>): string {
  const payments = count === 1 ? "1 payment" : `${count} payments`;
  return `${total.atto} ATTO in ${payments} to this address since this was asked` +
    (hasSameAmount ? ". That includes this very amount, so this may be paid already" : "");
}

export function describeApproval(outcome: ApprovalOutcome, tools: readonly ToolWords[]): string {
  const { status, obstacle, paysItself, hash } = outcome;
  const cause = obstacle ? ` ${ownerMessage(obstacle, tools)}` : "";
  switch (status) {
    case "paid":
      return `Approved and paid. Hash: ${hash}`;
    case "failed":
      return "Approved, but the payment failed and paid nothing. `atto-mcp journal list` says why.";
    case "withdrawn":
      return "Nothing was paid: the approval ended before the payment could be made.";
    case "unsettled":
      return `Approved and signed, but not confirmed yet, so do not pay it another way.${cause} A running server, or ` +
        "the agent's repeated call, finishes it.";
    case "unsigned":
      return paysItself
        ? `Approved, but it cannot be paid yet.${cause} For ${LIFE} a running server pays it as soon as it can. ` +
          "`atto-mcp approve` lists it and can try again, and `atto-mcp reject` withdraws it."
        : `Approved. The agent can now send it, once, by repeating its call within ${LIFE}.${cause}`;
  }
}

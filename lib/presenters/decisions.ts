import { MINUTE_MS } from "../core/clock.ts";
import type { Failure } from "../core/errors.ts";
import { APPROVAL_LIFE_MS, type PaymentDecision } from "../vault/owner_api.ts";
import { causeOf, ownerMessage, type ToolWords } from "./failures.ts";
import { describeWaiting, type Fact } from "./payments.ts";

/** The payment, and what would stop it even if it were approved. */
export function describeDecision({ payment, payee, obstacle }: PaymentDecision, tools: readonly ToolWords[]): Fact[] {
  const heldUp = obstacle ? [{ name: "Held up", value: causeOf(ownerMessage(obstacle, tools)), isWarning: true }] : [];
  return [...describeWaiting(payment, payee), ...heldUp];
}

export function describeApproval(obstacle: Failure | undefined, tools: readonly ToolWords[]): string {
  const minutes = APPROVAL_LIFE_MS / MINUTE_MS;
  return obstacle
    ? `Approved, but it cannot be paid yet. ${ownerMessage(obstacle, tools)} The approval lasts ${minutes} minutes.`
    : `Approved. The agent can now send it, once, by repeating its call within ${minutes} minutes.`;
}

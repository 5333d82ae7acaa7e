import { describeCancel, HOW_CANCELLING_WORKS } from "../../presenters/cancel.ts";
import { describePayee } from "../../presenters/payments.ts";
import { quotedId, quotedLines } from "../../presenters/quoting.ts";
import { formatAtto } from "../../protocol/amount.ts";
import { findPayment, loadKey, type Owner, type Payment, readPayee, requestCancel } from "../../vault/owner_api.ts";
import type { Output } from "../command.ts";
import type { Context } from "../context.ts";
import { factEntries, facts } from "../layout.ts";
import { confirmTyped, say } from "../prompts.ts";
import { prose } from "./prose.ts";

/** Exits with 1 if the payment went through after all. */
export async function cancel(context: Context, requestId: string): Promise<Output> {
  const owner = await context.owner();
  const { payment, isUnfinished } = await findPayment(owner, requestId);
  if (isUnfinished) {
    say(`\n${await paymentFacts(owner, payment)}\n\n${prose(HOW_CANCELLING_WORKS)}`);
    await confirmTyped("Cancel this payment?");
    using _permit = await context.permit({ intent: "cancel", requestId });
    // Before anything is recorded, and before the time limit starts: it may wait for a passphrase.
    await loadKey(owner);
    await requestCancel(owner, requestId);
    say("Waiting for the network…");
    await (await context.session()).sandbox.settleCancel(requestId);
  }
  const found = await findPayment(owner, requestId);
  const { record } = found;
  return { result: { record }, text: describeCancel(found), exitCode: record.status === "failed" ? 0 : 1 };
}

async function paymentFacts(owner: Owner, payment: Payment): Promise<string> {
  const { requestId, amountRaw, destination, reason, index, status, purchase } = payment;
  return facts({
    "Request ID": quotedId(requestId),
    Amount: `${formatAtto(amountRaw)} ATTO`,
    ...factEntries(describePayee(await readPayee(owner, destination))),
    For: purchase && quotedLines(purchase.resource),
    Reason: reason && quotedLines(reason),
    "From index": `${index}`,
    Status: status,
  });
}

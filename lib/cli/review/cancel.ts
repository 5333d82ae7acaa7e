import { describePayee } from "../../presenters/payments.ts";
import { quotedId, quotedLines } from "../../presenters/quoting.ts";
import { formatAtto } from "../../protocol/amount.ts";
import { findPayment, loadKey, type Owner, type Payment, readPayee, requestCancel } from "../../vault/owner_api.ts";
import type { Output } from "../command.ts";
import type { Context } from "../context.ts";
import { factEntries, facts } from "../layout.ts";
import { confirmTyped, say } from "../prompts.ts";
import { prose } from "./prose.ts";

const HOW = "A signed payment cannot be withdrawn. The wallet signs a rival block that moves nothing but changes the " +
  "account's representative, and the network confirms one of the two. The payment may still win.";

/** Exits with 1 if the payment went through after all. */
export async function cancel(context: Context, requestId: string): Promise<Output> {
  const owner = await context.owner();
  const { payment, isUnfinished } = await findPayment(owner, requestId);
  if (isUnfinished) {
    say(`\n${await paymentFacts(owner, payment)}\n\n${prose(HOW)}`);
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
  return { result: { record }, text: outcomeOf(found), exitCode: record.status === "failed" ? 0 : 1 };
}

async function paymentFacts(owner: Owner, payment: Payment): Promise<string> {
  const { requestId, amountRaw, destination, reason, index, status } = payment;
  return facts({
    "Request ID": quotedId(requestId),
    Amount: `${formatAtto(amountRaw)} ATTO`,
    ...factEntries(describePayee(await readPayee(owner, destination))),
    Reason: reason && quotedLines(reason),
    "From index": `${index}`,
    Status: status,
  });
}

function outcomeOf(
  { record: { status, hash, raw, destination, resource }, rival }: Awaited<ReturnType<typeof findPayment>>,
) {
  if (status === "published") {
    const paid = `${formatAtto(BigInt(raw))} ATTO went to ${destination}`;
    return `Not cancelled: the payment's block was confirmed. ${paid}${hash ? ` in ${hash}` : ""}.`;
  }
  if (status !== "failed") return "The payment is not settled yet. Run the cancel again.";
  if (rival && resource) return "Cancelled: the rival block won, and nothing was paid.";
  if (rival) {
    return `Cancelled: the rival block won, and nothing was paid.\nIt changed the representative of index ` +
      `${rival.index} to ${rival.representative}.\n` +
      "`atto-mcp representative change` chooses another.";
  }
  return hash
    ? "Nothing was paid: another block took the payment's place, so no rival was needed."
    : "Cancelled: the payment was never signed, and nothing was paid.";
}

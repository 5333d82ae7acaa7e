import { toAddress } from "../../protocol/address.ts";
import { formatAtto } from "../../protocol/amount.ts";
import { plainText } from "../../core/plain_text.ts";
import { blocksOfRequests } from "../../vault/journal/blocks.ts";
import { isUnfinished, type Payment } from "../../vault/journal/payments.ts";
import { getRecord, requirePayment } from "../../vault/journal/queries.ts";
import type { JournalRecord } from "../../vault/journal/records.ts";
import { requestCancel } from "../../vault/profile/controls.ts";
import { currentProfile, reading, type Tx } from "../../vault/context.ts";
import type { Output } from "../command.ts";
import type { Context } from "../context.ts";
import { facts } from "../layout.ts";
import { confirmTyped, say } from "../prompts.ts";
import { prose } from "./prose.ts";

const HOW = "A signed payment cannot be withdrawn. The wallet signs a rival block that moves nothing but changes the " +
  "account's representative, and the network confirms one of the two. The payment may still win.";

/** Exits with 1 if the payment went through after all. */
export async function cancel(context: Context, requestId: string): Promise<Output> {
  const owner = await context.owner();
  const payment = await reading(owner, (tx) => requirePayment(tx, requestId));
  if (isUnfinished(payment)) {
    say(`\n${paymentFacts(payment)}\n\n${prose(HOW)}`);
    await confirmTyped("Cancel this payment?");
    await context.actAsOwner();
    // Before anything is recorded, and before the time limit starts: it may wait for a passphrase.
    await owner.vault.keys.load(await currentProfile(owner.vault));
    await requestCancel(owner, requestId);
    say("Waiting for the network…");
    await (await context.session()).sandbox.settleCancel(requestId);
  }
  return await reading(owner, async (tx) => {
    const record = await getRecord(tx, requestId);
    return { result: { record }, text: await outcomeOf(tx, record), exitCode: record.status === "failed" ? 0 : 1 };
  });
}

function paymentFacts({ requestId, amountRaw, destination, index, status }: Payment): string {
  return facts({
    "Request ID": plainText(requestId),
    Amount: `${formatAtto(amountRaw)} ATTO`,
    To: destination,
    "From index": `${index}`,
    Status: status,
  });
}

async function outcomeOf(tx: Tx, { id, status, hash, raw, destination }: JournalRecord): Promise<string> {
  if (status === "published") {
    const paid = `${formatAtto(BigInt(raw))} ATTO went to ${destination}`;
    return `Not cancelled: the payment's block was confirmed. ${paid}${hash ? ` in ${hash}` : ""}.`;
  }
  if (status !== "failed") return "The payment is not settled yet. Run the cancel again.";
  const rival = (await blocksOfRequests(tx, [id])).find((own) => own.purpose === "cancel" && own.state === "confirmed");
  if (rival?.block.type === "CHANGE") {
    return `Cancelled: the rival block won, and nothing was paid.\nIt changed the representative of index ` +
      `${rival.index} to ${toAddress(rival.block.representativePublicKey)}.\n` +
      "`atto-mcp representative change` chooses another.";
  }
  return hash
    ? "Nothing was paid: another block took the payment's place, so no rival was needed."
    : "Cancelled: the payment was never signed, and nothing was paid.";
}

import { formatAtto } from "../protocol/amount.ts";
import type { findPayment } from "../vault/owner_api.ts";

export const HOW_CANCELLING_WORKS =
  "A signed payment cannot be withdrawn. The wallet signs a rival block that moves nothing but changes the " +
  "account's representative, and the network confirms one of the two. The payment may still win.";

/** What came of cancelling a payment. */
export function describeCancel(
  { record: { status, hash, raw, destination, resource, failure }, rival }: Awaited<ReturnType<typeof findPayment>>,
) {
  if (status === "published") {
    const paid = `${formatAtto(BigInt(raw))} ATTO went to ${destination}`;
    return `Not cancelled: the payment's block was confirmed. ${paid}${hash ? ` in ${hash}` : ""}.`;
  }
  if (status !== "failed") return "The payment is not settled yet. Run the cancel again.";
  if (failure === "paid-elsewhere") {
    return "This payment did not go through, but another copy of this wallet has paid that address the same amount.";
  }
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

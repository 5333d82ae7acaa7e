import { toAddress } from "../../protocol/address.ts";
import { labelsOf } from "../accounts/labels.ts";
import type { Tx } from "../context.ts";
import { wasPaidBefore } from "../grant/approvals.ts";
import { blocksOfRequests } from "../journal/blocks.ts";
import { isUnfinished } from "../journal/payments.ts";
import { getRecord, requirePayment } from "../journal/queries.ts";

export async function readPayee(tx: Tx, address: string) {
  const [label] = await labelsOf(tx, [address]);
  return { label, paidBefore: await wasPaidBefore(tx, address) };
}

/** A payment as `journal cancel` shows it. `rival` is the block that cancelled it, if one did. */
export async function findOwnPayment(tx: Tx, id: string) {
  const payment = await requirePayment(tx, id);
  const won = (await blocksOfRequests(tx, [payment.requestId]))
    .find(({ purpose, state }) => purpose === "cancel" && state === "confirmed");
  return {
    payment,
    record: await getRecord(tx, payment.requestId),
    isUnfinished: isUnfinished(payment),
    rival: won?.block.type === "CHANGE"
      ? { index: won.index, representative: toAddress(won.block.representativePublicKey) }
      : undefined,
  };
}

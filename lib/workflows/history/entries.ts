import { toAddress } from "../../protocol/address.ts";
import { toAmount } from "../../protocol/amount.ts";
import { toPlain } from "../../protocol/exact_json.ts";
import type { Entry } from "../../protocol/records.ts";

const SUBJECT_ROLES = { OPEN: "sender", RECEIVE: "sender", SEND: "receiver", CHANGE: "representative" } as const;

/** An entry as tools show it, with what a reader would otherwise have to work out. */
export function plainEntry(entry: Entry) {
  const change = entry.balance - entry.previousBalance;
  return {
    ...toPlain(entry),
    address: toAddress(entry.publicKey),
    subjectAddress: toAddress(entry.subjectPublicKey),
    subjectRole: SUBJECT_ROLES[entry.blockType],
    ...(entry.blockType !== "CHANGE" && { amount: toAmount(change < 0n ? -change : change) }),
  };
}

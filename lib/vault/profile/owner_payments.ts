import { ambiguousId, matchingIds, unescapedId } from "../../core/prefix.ts";
import { toAddress } from "../../protocol/address.ts";
import type { Tx } from "../context.ts";
import { agentOfId, mayRead, shownId, storedId } from "../db/ownership.ts";
import { blocksOfRequests } from "../journal/blocks.ts";
import { isUnfinished } from "../journal/payments.ts";
import { getRecord, requirePayment } from "../journal/queries.ts";

const ID_QUERIES = {
  payment: "SELECT request_id AS id FROM payments WHERE request_id >= ? ORDER BY request_id LIMIT 2",
  invoice: "SELECT id FROM invoices WHERE id >= ? AND network = ? ORDER BY id LIMIT 2",
};

/** The ID that the owner typed all or the start of. If there is none, what was typed is returned, to be not found. */
export async function completeId(tx: Tx, kind: keyof typeof ID_QUERIES, typed: string): Promise<string> {
  const network = kind === "invoice" ? [tx.profile.settings.network] : [];
  const start = storedId(tx, typed);
  const following = new Set<string>();
  for (const from of new Set([start, unescapedId(start)])) {
    for (const { id } of await tx.sql.all<{ id: string }>(ID_QUERIES[kind], from, ...network)) following.add(id);
  }
  const readable = [...following].filter((id) => mayRead(tx, agentOfId(tx.profile, id)));
  const [match, other] = readable.includes(start) ? [start] : matchingIds(start, readable, (id) => id);
  if (other) throw ambiguousId();
  return match ? shownId(tx, match) : typed;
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

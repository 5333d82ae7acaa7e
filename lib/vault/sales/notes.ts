import type { Hex } from "../../protocol/hex.ts";
import type { Tx } from "../context.ts";

const SALES_AT_ONCE = 1000;

/** One page of sales, as a statement's note for each block that received one. `lastSeq` is absent after the last page. */
export async function saleNotes({ sql, profile }: Tx, afterSeq: number) {
  const rows = await sql.all<{ seq: number; hash: Hex; resource: string }>(
    `SELECT sales.rowid AS seq, blocks.hash, resource FROM sales CROSS JOIN blocks ON send_hash = sales.hash
     WHERE sales.rowid > ? AND sales.network = ? AND state != 'displaced' AND resource IS NOT NULL
     ORDER BY seq LIMIT ${SALES_AT_ONCE}`,
    afterSeq,
    profile.settings.network,
  );
  return { notes: rows.map(({ hash, resource }) => ({ hash, resource })), lastSeq: rows.at(-1)?.seq };
}

import { parseAmount } from "../../protocol/amount.ts";
import type { GrantReview } from "../grant/review.ts";
import { parseStored } from "../db/profile_row.ts";
import type { Tx } from "../context.ts";

/**
 * What each budget was last set to. The profile keeps only what is left, so this follows the receipts: the reader
 * that is returned looks at each of them once.
 */
export function followBudgetGrants(): (tx: Tx, lastSeq: number) => Promise<Map<string, bigint>> {
  const grantedRaw = new Map<string, bigint>();
  let readSeq = 0;
  return async ({ sql }, lastSeq) => {
    const rows = await sql.all<{ data: string }>(
      "SELECT data FROM receipts WHERE seq > ? AND kind = 'grant.changed' AND json_valid(data) ORDER BY seq",
      readSeq,
    );
    for (const { data } of rows) {
      const { budgets = {} } = parseStored<Partial<Pick<GrantReview, "budgets">>>(data);
      for (const [name, { to }] of Object.entries(budgets)) if (to) grantedRaw.set(name, parseAmount(to, "ATTO"));
    }
    readSeq = lastSeq;
    return grantedRaw;
  };
}

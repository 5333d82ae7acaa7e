import { DEFAULT_AGENT } from "../../core/principal.ts";
import { parseAmount } from "../../protocol/amount.ts";
import type { EventData } from "../audit/events.ts";
import type { Tx, Vault } from "../context.ts";
import { qualifiedId } from "../db/ownership.ts";
import { parseStored } from "../db/profile_row.ts";

/** How far each open vault has read its receipts, so that it looks at each of them once. */
const progress = new WeakMap<Vault, { readSeq: number; grantedRaw: Map<string, bigint> }>();

/** What each budget was last set to. The profile keeps only what is left, so this comes from the receipts. */
export async function readBudgetGrants({ sql, vault }: Tx): Promise<Map<string, bigint>> {
  const { readSeq = 0, grantedRaw = new Map<string, bigint>() } = progress.get(vault) ?? {};
  const rows = await sql.all<{ data: string }>(
    "SELECT data FROM receipts WHERE seq > ? AND kind = 'grant.changed' AND json_valid(data) ORDER BY seq",
    readSeq,
  );
  for (const { data } of rows) {
    const { agent = DEFAULT_AGENT, budgets = {} } = parseStored<Partial<EventData["grant.changed"]>>(data);
    for (const [name, { to }] of Object.entries(budgets)) {
      if (to) grantedRaw.set(qualifiedId(agent, name), parseAmount(to, "ATTO"));
    }
  }
  const last = await sql.get<{ seq: number | null }>("SELECT max(seq) AS seq FROM receipts");
  progress.set(vault, { readSeq: last?.seq ?? 0, grantedRaw });
  return grantedRaw;
}

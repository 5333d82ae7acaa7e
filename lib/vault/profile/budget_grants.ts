import { DEFAULT_AGENT } from "../../core/principal.ts";
import { parseAmount } from "../../protocol/amount.ts";
import type { EventData } from "../audit/events.ts";
import type { Tx, Vault } from "../context.ts";
import { qualifiedId } from "../db/ownership.ts";
import { parseStored } from "../db/profile_row.ts";

/** How far each open vault has read its receipts, so that it looks at each of them once. */
const progress = new WeakMap<Vault, { readSeq: number; grantedRaw: Map<string, bigint> }>();

/**
 * The size of each budget: what it was last raised to, less any cuts since, so that a cut leaves its use as it was.
 * The profile keeps only what is left, so this comes from the receipts.
 */
export async function readBudgetGrants({ sql, vault }: Tx): Promise<Map<string, bigint>> {
  const { readSeq = 0, grantedRaw: known } = progress.get(vault) ?? {};
  const grantedRaw = new Map(known);
  const rows = await sql.all<{ data: string }>(
    "SELECT data FROM receipts WHERE seq > ? AND kind = 'grant.changed' AND json_valid(data) ORDER BY seq",
    readSeq,
  );
  for (const { data } of rows) {
    const { agent = DEFAULT_AGENT, budgets = {} } = parseStored<Partial<EventData["grant.changed"]>>(data);
    for (const [name, { from, to }] of Object.entries(budgets)) {
      if (!to) continue;
      const [id, toRaw] = [qualifiedId(agent, name), parseAmount(to, "ATTO")];
      const fromRaw = from ? parseAmount(from, "ATTO") : -1n;
      const usedRaw = toRaw <= fromRaw ? (grantedRaw.get(id) ?? fromRaw) - fromRaw : 0n;
      grantedRaw.set(id, toRaw + usedRaw);
    }
  }
  const last = await sql.get<{ seq: number | null }>("SELECT max(seq) AS seq FROM receipts");
  progress.set(vault, { readSeq: last?.seq ?? 0, grantedRaw });
  return grantedRaw;
}

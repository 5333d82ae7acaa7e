import { DAY_MS } from "../../core/clock.ts";
import { type Amount, RAW_PER_ATTO, sum, toAmount } from "../../protocol/amount.ts";
import type { Tx } from "../context.ts";
import { ALL_AGENTS, isVisibleSql, shownId, viewerOf } from "../db/ownership.ts";

export const GROUPINGS = ["payee", "day", "budget", "agent"] as const;
export const MAX_GROUPS = 1000;
const DEFAULT_SPAN_MS = 30 * DAY_MS;

export type SummaryQuery = { sinceMs?: number; beforeMs?: number; by?: typeof GROUPINGS[number] };
/** `key` is null for payments that named no budget, and for those found on the chain, whose agent is unknown. */
export type Group = { key: string | null; count: number; total: Amount };
export type Summary = { since: number; count: number; total: Amount; groups: Group[]; unlistedGroups?: number };

// These are spelled exactly as in the indexes of the schema, which lets SQLite answer from an index alone. An amount
// is summed in two parts because a total does not fit its integers.
export const PAYER = "iif(details ->> 'actor' = 'owner', '(owner)', agent)";
export const WHOLE = "CAST(substr(amount_raw, 1, length(amount_raw) - 9) AS INTEGER)";
export const REST = "CAST(substr(amount_raw, -9) AS INTEGER)";
const totalsOf = (whole: string, rest: string) =>
  `count(*) AS count, CAST(sum(${whole}) AS TEXT) AS whole, CAST(sum(${rest}) AS TEXT) AS rest`;

type Row = { key: string | null; count: number; whole: string | null; rest: string | null };

/** The confirmed payments that the caller may read, by the time at which they were made, as the journal filters them. */
export async function summarize(tx: Tx, query: SummaryQuery): Promise<Summary> {
  const { beforeMs = Number.MAX_SAFE_INTEGER, by = "payee" } = query;
  const since = query.sinceMs ?? Math.min(beforeMs, tx.now) - DEFAULT_SPAN_MS;
  const filters = [
    "status = 'published' AND network = ?4 AND created_at >= ?5 AND created_at < ?6",
    // This is just the agent, but only the owner's payments have to be fetched from the table for it.
    isVisibleSql(`ifnull(nullif(${PAYER}, '(owner)'), agent)`),
  ].join(" AND ");
  const matching = (index: string) => `FROM payments INDEXED BY payments_by_${index} WHERE ${filters}`;
  const select = (statement: string, from = since, until = beforeMs) =>
    tx.sql.all<Row>(statement, ...viewerOf(tx), tx.profile.settings.network, from, until);
  const totals = totalsOf(WHOLE, REST);

  let rows: Row[] = [];
  if (by === "payee") rows = await select(`SELECT destination AS key, ${totals} ${matching("payee")} GROUP BY key`);
  if (by === "budget") rows = await select(`SELECT budget AS key, ${totals} ${matching("time")} GROUP BY key`);
  if (by === "agent") {
    // The LIMIT keeps SQLite from merging the two queries, after which it would read each payment's JSON again.
    const parts = `SELECT ${PAYER} AS key, ${WHOLE} AS w, ${REST} AS r ${matching("time")} LIMIT -1`;
    rows = await select(`SELECT key, ${totalsOf("w", "r")} FROM (${parts}) GROUP BY key`);
  }
  for (let from = since; by === "day";) {
    const [next] = await select(`SELECT created_at AS key ${matching("time")} ORDER BY created_at LIMIT 1`, from);
    if (!next) break;
    const dayStart = Math.floor(Number(next.key) / DAY_MS) * DAY_MS;
    const [day] = await select(`SELECT ${totals} ${matching("time")}`, from, Math.min(dayStart + DAY_MS, beforeMs));
    rows.push({ ...day!, key: new Date(dayStart).toISOString().slice(0, 10) });
    from = dayStart + DAY_MS;
  }

  const groups = rows.map(({ key, count, whole, rest }) => ({
    key: key === null || key === ALL_AGENTS ? null : shownId(tx, key),
    count,
    totalRaw: BigInt(whole!) * RAW_PER_ATTO + BigInt(rest!),
  }));
  const ordered = by === "day" ? groups.toReversed() : groups.toSorted((a, b) => Number(b.totalRaw - a.totalRaw));
  return {
    since,
    count: groups.reduce((all, { count }) => all + count, 0),
    total: toAmount(sum(groups.map(({ totalRaw }) => totalRaw))),
    groups: ordered.slice(0, MAX_GROUPS).map(({ totalRaw, ...group }) => ({ ...group, total: toAmount(totalRaw) })),
    ...(groups.length > MAX_GROUPS && { unlistedGroups: groups.length - MAX_GROUPS }),
  };
}

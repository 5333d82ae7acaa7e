import { DAY_MS } from "../../core/clock.ts";
import { RAW_PER_ATTO, sum } from "../../protocol/amount.ts";
import type { Network } from "../../protocol/network.ts";
import type { Tx } from "../context.ts";
import { capRaw, type RollingCap } from "../db/grant_terms.ts";

/** An unfinished payment, which holds its allowance. */
export type Reservation = { requestId: string; amountRaw: bigint; budget?: string };

export type Window = RollingCap & {
  from: number;
  until: number;
  limitRaw: bigint;
  publishedRaw: bigint;
  reservedRaw: bigint;
  usedRaw: bigint;
  remainingRaw: bigint;
};

const TOTAL_UNTIL = "SELECT whole, rest FROM spending WHERE network = ?1 AND at <= ?2 ORDER BY at DESC LIMIT 1";

/** Counts a confirmed payment. Normally it is the newest, and only its own row is written. */
export async function addSpending({ sql }: Tx, network: Network, at: number, amountRaw: bigint): Promise<void> {
  await sql.run(
    `INSERT OR IGNORE INTO spending SELECT ?1, ?2, ifnull(max(whole), 0), ifnull(max(rest), 0) FROM (${TOTAL_UNTIL})`,
    network,
    at,
  );
  await sql.run(
    "UPDATE spending SET whole = whole + ?3, rest = rest + ?4 WHERE network = ?1 AND at >= ?2",
    network,
    at,
    amountRaw / RAW_PER_ATTO,
    amountRaw % RAW_PER_ATTO,
  );
}

/** All confirmed spending on the current network up to and including that instant. */
export async function spentUntil({ sql, profile }: Tx, at: number): Promise<bigint> {
  const row = await sql.get<{ whole: string; rest: string }>(
    `SELECT CAST(whole AS TEXT) AS whole, CAST(rest AS TEXT) AS rest FROM (${TOTAL_UNTIL})`,
    profile.settings.network,
    at,
  );
  return row ? BigInt(row.whole) * RAW_PER_ATTO + BigInt(row.rest) : 0n;
}

/** Each rolling cap's use. Unfinished payments count however old they are, and so do ones dated in the future. */
export async function rollingWindows(tx: Tx, unfinished: Reservation[]): Promise<Window[]> {
  const { rolling } = tx.profile.grant.policy;
  const reservedRaw = sum(unfinished.map((payment) => payment.amountRaw));
  const totalRaw = rolling.length > 0 ? await spentUntil(tx, Number.MAX_SAFE_INTEGER) : 0n;
  const windows: Window[] = [];
  for (const cap of rolling) {
    const from = tx.earliest - cap.days * DAY_MS;
    const [limitRaw, publishedRaw] = [capRaw(cap), totalRaw - await spentUntil(tx, from)];
    const usedRaw = publishedRaw + reservedRaw;
    const remainingRaw = limitRaw > usedRaw ? limitRaw - usedRaw : 0n;
    windows.push({ ...cap, from, until: tx.now, limitRaw, publishedRaw, reservedRaw, usedRaw, remainingRaw });
  }
  return windows;
}

/** The part of a budget that unfinished payments hold, and the part that is free. */
export function budgetUse(name: string, balanceRaw: bigint, unfinished: Reservation[]) {
  const reservedRaw = sum(unfinished.filter((payment) => payment.budget === name).map((payment) => payment.amountRaw));
  return { reservedRaw, remainingRaw: balanceRaw > reservedRaw ? balanceRaw - reservedRaw : 0n };
}

import { DAY_MS } from "../../core/clock.ts";
import { type Actor, DEFAULT_AGENT } from "../../core/principal.ts";
import { RAW_PER_ATTO, sum } from "../../protocol/amount.ts";
import type { Network } from "../../protocol/network.ts";
import type { Tx } from "../context.ts";
import { capRaw, type RollingCap } from "../db/grant_terms.ts";
import { ALL_AGENTS } from "../db/ownership.ts";
import { ownGrant } from "./agent_grants.ts";

/** An unfinished payment, which holds its allowance. */
export type Reservation = {
  requestId: string;
  amountRaw: bigint;
  budget?: string;
  actor: Actor;
  /** Whose payment it is. One that was found on the chain is every agent's. */
  agent: string;
  withdrawal?: true;
};

export type Window = RollingCap & {
  /** Present if the cap is this agent's own. Otherwise all agents share it. */
  agent?: string;
  from: number;
  until: number;
  limitRaw: bigint;
  publishedRaw: bigint;
  reservedRaw: bigint;
  usedRaw: bigint;
  remainingRaw: bigint;
};

const TOTAL_UNTIL = "SELECT whole, rest FROM spending WHERE scope = ?1 AND at <= ?2 ORDER BY at DESC LIMIT 1";

const scopeOf = (network: Network, agent: string | null) => agent === null ? network : `${network} ${agent}`;

/** Whose caps a payment counts against, where null is the wallet's. A withdrawal counts against none. */
function chargedTo({ actor, agent, withdrawal }: Reservation): (string | null)[] {
  return withdrawal ? [] : actor === "owner" ? [null] : [null, agent];
}

/** Counts a confirmed payment. Normally it is the newest, and only its own rows are written. */
export async function addSpending({ sql }: Tx, payment: Reservation & { network: Network }, at: number): Promise<void> {
  for (const agent of chargedTo(payment)) {
    const scope = scopeOf(payment.network, agent);
    await sql.run(
      `INSERT OR IGNORE INTO spending SELECT ?1, ?2, ifnull(max(whole), 0), ifnull(max(rest), 0) FROM (${TOTAL_UNTIL})`,
      scope,
      at,
    );
    await sql.run(
      "UPDATE spending SET whole = whole + ?3, rest = rest + ?4 WHERE scope = ?1 AND at >= ?2",
      scope,
      at,
      payment.amountRaw / RAW_PER_ATTO,
      payment.amountRaw % RAW_PER_ATTO,
    );
  }
}

/** Takes out the payments dated after that instant, which the last running totals hold. False if there are none. */
export async function dropSpendingAfter({ sql, profile }: Tx, at: number): Promise<boolean> {
  const agents = [null, DEFAULT_AGENT, ALL_AGENTS, ...profile.flags.agents?.map(({ name }) => name) ?? []];
  const scopes = JSON.stringify(agents.map((agent) => scopeOf(profile.settings.network, agent)));
  const where = "scope IN (SELECT value FROM json_each(?)) AND at > ?";
  return await sql.run(`DELETE FROM spending WHERE ${where}`, scopes, at) > 0;
}

/** Confirmed spending on the current network up to and including that instant: one agent's, or the wallet's. */
export async function spentUntil({ sql, profile }: Tx, at: number, agent: string | null = null): Promise<bigint> {
  let totalRaw = 0n;
  for (const payer of agent === null ? [null] : [agent, ALL_AGENTS]) {
    const row = await sql.get<{ whole: string; rest: string }>(
      `SELECT CAST(whole AS TEXT) AS whole, CAST(rest AS TEXT) AS rest FROM (${TOTAL_UNTIL})`,
      scopeOf(profile.settings.network, payer),
      at,
    );
    if (row) totalRaw += BigInt(row.whole) * RAW_PER_ATTO + BigInt(row.rest);
  }
  return totalRaw;
}

/** The use of the agent's own rolling caps, and then of the wallet's. */
export async function rollingWindows(tx: Tx, unfinished: Reservation[], agent: string | null): Promise<Window[]> {
  const own = agent === null ? [] : await windowsOf(tx, unfinished, agent);
  return [...own, ...await windowsOf(tx, unfinished, null)];
}

/** Unfinished payments count however old they are, and so do ones dated in the future. */
async function windowsOf(tx: Tx, unfinished: Reservation[], agent: string | null): Promise<Window[]> {
  const { rolling } = (agent === null ? tx.profile.grant : ownGrant(tx.profile, agent)).policy;
  const reserving = unfinished.filter((payment) => chargedTo(payment).includes(agent));
  const reservedRaw = sum(reserving.map((payment) => payment.amountRaw));
  const totalRaw = rolling.length > 0 ? await spentUntil(tx, Number.MAX_SAFE_INTEGER, agent) : 0n;
  const windows: Window[] = [];
  for (const cap of rolling) {
    const from = tx.earliest - cap.days * DAY_MS;
    const [limitRaw, publishedRaw] = [capRaw(cap), totalRaw - await spentUntil(tx, from, agent)];
    const usedRaw = publishedRaw + reservedRaw;
    const remainingRaw = limitRaw > usedRaw ? limitRaw - usedRaw : 0n;
    const use = { from, until: tx.earliest, limitRaw, publishedRaw, reservedRaw, usedRaw, remainingRaw };
    windows.push({ ...cap, ...(agent !== null && { agent }), ...use });
  }
  return windows;
}

/** The part of a budget that unfinished payments hold, and the part that is free. */
export function budgetUse(name: string, balanceRaw: bigint, unfinished: Reservation[]) {
  const reservedRaw = sum(unfinished.filter((payment) => payment.budget === name).map((payment) => payment.amountRaw));
  return { reservedRaw, remainingRaw: balanceRaw > reservedRaw ? balanceRaw - reservedRaw : 0n };
}

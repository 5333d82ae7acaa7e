import { DAY_MS, HOUR_MS } from "../../core/clock.ts";
import { AttoError } from "../../core/errors.ts";
import { BACKGROUND, DEFAULT_AGENT } from "../../core/principal.ts";
import { sha256Hex } from "../../core/sha256.ts";
import { toPlain } from "../../protocol/exact_json.ts";
import type { Sql } from "../../storage/statements.ts";
import type { Actor, Tx } from "../context.ts";
import { agentOf, agentOfId, qualifiedId } from "../db/ownership.ts";
import type { EventData, EventType } from "./events.ts";

export const FIRST_PREVIOUS = "0".repeat(64);
export const AGENT_CHANGES_PER_DAY = 20_000;
export const REPEATS_PER_HOUR = 200;

/** As stored: `data` is JSON text, and the hash covers that very text. */
export type ReceiptRow = {
  seq: number;
  at: number;
  kind: string;
  actor: Actor;
  client: string;
  data: string;
  previous: string;
  hash: string;
  /** The named agent that acted, or whose record it is about. */
  agent?: string | null;
};

export function hashReceipt({ seq, at, kind, actor, client, data, previous, agent }: Omit<ReceiptRow, "hash">): string {
  const fields = [seq, at, kind, actor, client, data, previous, ...agent ? [agent] : []];
  return sha256Hex(JSON.stringify(fields));
}

/** The counter outlives deleted rows, so removing the newest receipts leaves a gap that later ones keep. */
export async function lastReceipt(sql: Sql): Promise<{ seq: number; hash: string }> {
  const last = await sql.get<{ seq: number; hash: string | null }>(
    `SELECT seq, (SELECT hash FROM receipts ORDER BY seq DESC LIMIT 1) AS hash
     FROM sqlite_sequence WHERE name = 'receipts'`,
  );
  return { seq: last?.seq ?? 0, hash: last?.hash ?? FIRST_PREVIOUS };
}

/** Commits with the change that it describes, or not at all. */
export async function appendReceipt<Type extends EventType>(
  tx: Tx,
  kind: Type,
  facts: EventData[Type],
): Promise<void> {
  const { sql, now, principal, profile } = tx;
  // Any call may see another agent's payment through, and the receipt is still that agent's.
  const { requestId } = facts as { requestId?: string };
  const whose = requestId && kind !== "refused" ? agentOfId(profile, requestId) : agentOf(tx);
  const agent = whose === DEFAULT_AGENT || whose === BACKGROUND ? null : whose;
  const last = await lastReceipt(sql);
  const [seq, previous] = [last.seq + 1, last.hash];
  const { actor, client } = principal;
  const data = JSON.stringify(toPlain(facts));
  const hash = hashReceipt({ seq, at: now, kind, actor, client, data, previous, agent });
  await sql.run(
    "INSERT INTO receipts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
    seq,
    now,
    kind,
    actor,
    client,
    data,
    previous,
    hash,
    agent,
  );
}

/**
 * Records a change that moves no money. It costs an agent nothing, so each agent has a daily quota of them. Each subject,
 * such as labels or invoices, has its own, so that using one up stops nothing else.
 */
export async function recordChange<Type extends EventType>(tx: Tx, type: Type, data: EventData[Type]): Promise<void> {
  const subject = type.split(".")[0]!;
  if (tx.principal.actor === "agent" && await countUse(tx, subject, DAY_MS) > AGENT_CHANGES_PER_DAY) {
    const message =
      `Agents may make ${AGENT_CHANGES_PER_DAY} ${subject} changes a day. Wait for retryAfterMs, then retry.`;
    throw new AttoError("RATE_LIMITED", message, { details: { retryAfterMs: DAY_MS - tx.now % DAY_MS } });
  }
  await appendReceipt(tx, type, data);
}

/** For what must always be answered. Past the hourly limit one receipt says so, and the rest go only to the call log. */
export async function recordUnlessFlooded<Type extends "refused" | "wallet.locked">(
  tx: Tx,
  type: Type,
  data: EventData[Type],
): Promise<void> {
  const count = tx.principal.actor === "owner" ? 0 : await countUse(tx, type, HOUR_MS);
  if (count <= REPEATS_PER_HOUR) await appendReceipt(tx, type, data);
  if (count === REPEATS_PER_HOUR + 1) {
    await appendReceipt<"refused.more" | "wallet.locked.more">(tx, `${type}.more`, {
      until: tx.now + HOUR_MS - tx.now % HOUR_MS,
    });
  }
}

async function countUse(tx: Tx, subject: string, periodMs: number): Promise<number> {
  const { sql, now } = tx;
  const name = qualifiedId(agentOf(tx), subject);
  await sql.run(
    `INSERT INTO quotas VALUES (?, ?, 1)
     ON CONFLICT (name) DO UPDATE SET used = iif(period = excluded.period, used + 1, 1), period = excluded.period`,
    name,
    Math.floor(now / periodMs),
  );
  return (await sql.get<{ used: number }>("SELECT used FROM quotas WHERE name = ?", name))!.used;
}

import { DAY_MS, MINUTE_MS } from "../../core/clock.ts";
import { AttoError } from "../../core/errors.ts";
import { DEFAULT_AGENT } from "../../core/principal.ts";
import { type Amount, toAmount } from "../../protocol/amount.ts";
import type { Quote } from "../../protocol/quote.ts";
import { appendReceipt, recordChange } from "../audit/receipts.ts";
import type { Actor, Tx } from "../context.ts";
import { agentOf, readerOf, shownId } from "../db/ownership.ts";
import { parseStored } from "../db/profile_row.ts";
import { callerGrant } from "./agent_grants.ts";

export const MAX_WAITING = 50;
export const WAITING_LIFE_MS = DAY_MS;
export const APPROVAL_LIFE_MS = 30 * MINUTE_MS;

/** What was put to the owner. It stays pinned to the request ID whatever the answer. */
export type Question = {
  requestId: string;
  agent: string;
  amountRaw: bigint;
  budget?: string;
  reason?: string;
  metadata?: Record<string, unknown>;
  quote?: Quote;
};
export type Approval = Question & { status: "waiting" | "approved" | "rejected" | "used" | "expired" };

/** A payment that waits for the owner. `label` and `reason` may be an agent's words. */
export type Waiting = {
  requestId: string;
  /** Absent for the default agent. */
  agent?: string;
  destination: string;
  label?: string;
  labelSetBy?: Actor;
  amount: Amount;
  reason?: string;
  budget?: string;
  paidBefore: boolean;
  askedAt: number;
  expiresAt: number;
};

type Row = {
  request_id: string;
  agent: string;
  status: Approval["status"];
  amount_raw: string;
  budget: string | null;
  reason: string | null;
  metadata: string | null;
  quote: string | null;
  asked_at: number;
  expires_at: number;
};

export async function findApproval({ sql, latest }: Tx, requestId: string): Promise<Approval | undefined> {
  const row = await sql.get<Row>("SELECT * FROM approvals WHERE request_id = ?", requestId);
  if (!row) return undefined;
  const lapsed = (row.status === "waiting" || row.status === "approved") && latest >= row.expires_at;
  return {
    requestId,
    agent: row.agent,
    status: lapsed ? "expired" : row.status,
    amountRaw: BigInt(row.amount_raw),
    budget: row.budget ?? undefined,
    reason: row.reason ?? undefined,
    metadata: row.metadata ? parseStored(row.metadata) : undefined,
    quote: row.quote ? parseStored(row.quote) : undefined,
  };
}

export async function wasPaidBefore({ sql, profile }: Tx, address: string): Promise<boolean> {
  return !!await sql.get(
    `SELECT 1 FROM payments INDEXED BY payments_destination
     WHERE destination = ? AND network = ? AND status = 'published' LIMIT 1`,
    address,
    profile.settings.network,
  );
}

/** The caller's, oldest first, under their stored IDs. */
export async function listWaiting(tx: Tx): Promise<Waiting[]> {
  const { sql, latest, profile } = tx;
  const rows = await sql.all<Row & { address: string; label: string | null; set_by: Actor | null }>(
    `SELECT approvals.*, requests.address, labels.label, labels.set_by
     FROM approvals JOIN requests USING (request_id) LEFT JOIN labels ON labels.network = requests.network
       AND labels.address = requests.address AND (set_by = 'owner' OR labels.agent = approvals.agent)
     WHERE status = 'waiting' AND expires_at > ? AND requests.network = ? AND ifnull(approvals.agent = ?, 1)
     ORDER BY asked_at, requests.seq`,
    latest,
    profile.settings.network,
    readerOf(tx),
  );
  return await Promise.all(rows.map(async (row) => ({
    requestId: row.request_id,
    ...(row.agent !== DEFAULT_AGENT && { agent: row.agent }),
    destination: row.address,
    ...(row.label !== null && { label: row.label, labelSetBy: row.set_by! }),
    amount: toAmount(BigInt(row.amount_raw)),
    ...(row.reason !== null && { reason: row.reason }),
    ...(row.budget !== null && { budget: row.budget }),
    paidBefore: await wasPaidBefore(tx, row.address),
    askedAt: row.asked_at,
    expiresAt: row.expires_at,
  })));
}

export function waitingAsSeenBy(tx: Tx, { requestId, budget, ...waiting }: Waiting): Waiting {
  return { requestId: shownId(tx, requestId), ...waiting, ...(budget && { budget: shownId(tx, budget) }) };
}

/** Puts the payment on the waiting list, unless it is there. */
export async function askOwner(
  tx: Tx,
  { requestId, amountRaw, budget, reason, metadata, quote }: Question,
): Promise<Waiting> {
  const find = (list: Waiting[]) => list.find((waiting) => waiting.requestId === requestId);
  const list = await listWaiting(tx);
  const listed = find(list);
  if (listed) return listed;
  if (list.length >= MAX_WAITING) {
    const message =
      `${MAX_WAITING} payments already wait for the owner, who must decide some first: \`atto-mcp approve\`.`;
    throw new AttoError("RATE_LIMITED", message, { details: { retryAfterMs: list[0]!.expiresAt - tx.now } });
  }
  await tx.sql.run(
    "REPLACE INTO approvals VALUES (?, 'waiting', ?, ?, ?, ?, ?, ?, ?, ?)",
    requestId,
    amountRaw.toString(),
    budget ?? null,
    reason?.slice(0, 500).toWellFormed().replaceAll("\0", "\uFFFD") ?? null,
    quote ? JSON.stringify(quote) : null,
    tx.now,
    tx.latest + WAITING_LIFE_MS,
    metadata ? JSON.stringify(metadata) : null,
    agentOf(tx),
  );
  const waiting = find(await listWaiting(tx))!;
  await recordChange(tx, "approval.asked", { requestId, destination: waiting.destination, amountRaw });
  return waiting;
}

export async function answerApproval(
  tx: Tx,
  { requestId, destination, amount }: Waiting,
  status: "approved" | "rejected",
  where: "owner" | "client",
): Promise<void> {
  const expiresAt = tx.latest + APPROVAL_LIFE_MS;
  await tx.sql.run(
    "UPDATE approvals SET status = ?, expires_at = ? WHERE request_id = ?",
    status,
    expiresAt,
    requestId,
  );
  await appendReceipt(tx, `approval.${status}`, { requestId, destination, amountRaw: amount.raw, where });
}

/** The one approval that the sandbox can give, and only because the owner has said that it may. */
export async function approveInClient(tx: Tx, requestId: string): Promise<void> {
  const waiting = (await listWaiting(tx)).find((item) => shownId(tx, item.requestId) === requestId);
  if (waiting && callerGrant(tx).confirmInClient) await answerApproval(tx, waiting, "approved", "client");
}

export async function useApproval({ sql }: Tx, requestId: string): Promise<void> {
  await sql.run("UPDATE approvals SET status = 'used' WHERE request_id = ?", requestId);
}

/** Nothing that was asked or approved so far can be paid without asking again. Rejections and pinned amounts stay. */
export async function voidApprovals({ sql }: Tx, agent: string | null = null): Promise<void> {
  const where = "status IN ('waiting', 'approved') AND ifnull(agent = ?, 1)";
  await sql.run(`UPDATE approvals SET expires_at = 0 WHERE ${where}`, agent);
}

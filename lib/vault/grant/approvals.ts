import { DAY_MS, MINUTE_MS } from "../../core/clock.ts";
import { AttoError, type Failure } from "../../core/errors.ts";
import { DEFAULT_AGENT } from "../../core/principal.ts";
import { type Amount, toAmount } from "../../protocol/amount.ts";
import type { Network } from "../../protocol/network.ts";
import type { Quote } from "../../protocol/quote.ts";
import { appendReceipt, recordChange } from "../audit/receipts.ts";
import type { Actor, Tx } from "../context.ts";
import type { BatchOutline } from "../db/batches.ts";
import { agentOf, isVisible, readerOf, shownId } from "../db/ownership.ts";
import { parseStored } from "../db/profile_row.ts";
import { callerGrant } from "./agent_grants.ts";

export const MAX_WAITING = 50;
export const MAX_REASON_LENGTH = 500;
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
  /** The source account, if the agent named one. */
  index?: number;
  /** Approving it pays nothing, and only lets the agent repeat its call. It is for a payment that is part of more. */
  repeatOnly?: true;
};

/** Who ended a question without a payment, and why. */
export type Refusal = { by: Actor; reason?: string };

export type Approval = Question & {
  status: "waiting" | "approved" | "rejected" | "used" | "expired";
  /** Identifies the approval to a sandbox that may not be told whose payment it is. */
  number: number;
  binding: { network: Network; address: string; label?: string };
  /** It is made without its agent, as soon as nothing stops it. */
  isDue: boolean;
  refusal?: Refusal;
  /** Why the last attempt to make it failed. */
  setback?: Failure;
};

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
  /** The HTTP request that a purchase pays for. */
  resource?: string;
  budget?: string;
  /** Present for a batch. The amount is then its total, and the destination is no address. */
  batch?: BatchOutline;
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
  node_expires_at: number | null;
  source_index: number | null;
  repeat_only: number;
  due: number;
  refusal: string | null;
  setback: string | null;
  seq: number;
  network: Network;
  address: string;
  label: string | null;
};

const APPROVALS = "SELECT *, approvals.agent FROM approvals JOIN requests USING (request_id)";
/** No payment under its request ID has ended, or is being cancelled. */
const IS_OPEN = `NOT EXISTS (
  SELECT 1 FROM payments WHERE request_id = approvals.request_id
  AND (payments.status IN ('published', 'failed') OR details ->> 'cancelRequested')
)`;

/** An approval ends as soon as its time is up by either clock, so that correcting a fast one cannot prolong it. */
function hasLapsed({ latest, nodeNow }: Tx, row: Row): boolean {
  return latest >= row.expires_at || (nodeNow ?? 0) >= (row.node_expires_at ?? Infinity);
}

export async function findApproval(tx: Tx, requestId: string): Promise<Approval | undefined> {
  const row = await tx.sql.get<Row>(`${APPROVALS} WHERE request_id = ?`, requestId);
  return row && toApproval(tx, row);
}

/** Every agent's payments that are to be made, or finished, without the agent. */
export async function dueApprovals(tx: Tx): Promise<Approval[]> {
  const rows = await tx.sql.all<Row>(
    `${APPROVALS} WHERE status IN ('approved', 'used') AND expires_at > ? AND due AND network = ? AND ${IS_OPEN}
     ORDER BY expires_at`,
    tx.latest,
    tx.profile.settings.network,
  );
  return rows.filter((row) => !hasLapsed(tx, row)).map((row) => toApproval(tx, row));
}

function toApproval(tx: Tx, row: Row): Approval {
  const lapsed = (row.status === "waiting" || row.status === "approved") && hasLapsed(tx, row);
  return {
    requestId: row.request_id,
    number: row.seq,
    binding: { network: row.network, address: row.address, label: row.label ?? undefined },
    index: row.source_index ?? undefined,
    repeatOnly: row.repeat_only ? true : undefined,
    isDue: row.due === 1,
    refusal: row.refusal ? parseStored(row.refusal) : undefined,
    setback: row.setback ? parseStored(row.setback) : undefined,
    agent: row.agent,
    status: lapsed ? "expired" : row.status,
    amountRaw: BigInt(row.amount_raw),
    budget: row.budget ?? undefined,
    reason: row.reason ?? undefined,
    metadata: row.metadata ? parseStored(row.metadata) : undefined,
    quote: row.quote ? parseStored(row.quote) : undefined,
  };
}

async function wasPaidBefore({ sql, profile }: Tx, address: string): Promise<boolean> {
  return !!await sql.get(
    `SELECT 1 FROM payments INDEXED BY payments_destination
     WHERE destination = ? AND network = ? AND status = 'published' LIMIT 1`,
    address,
    profile.settings.network,
  );
}

/** The caller's, oldest first, under their stored IDs. */
export function listWaiting(tx: Tx): Promise<Waiting[]> {
  return listQuestions(tx, "waiting");
}

/** The same for those that are approved, but not yet signed. They can still be withdrawn. */
export function listApproved(tx: Tx): Promise<Waiting[]> {
  return listQuestions(tx, "approved");
}

async function listQuestions(tx: Tx, status: "waiting" | "approved"): Promise<Waiting[]> {
  const { sql, latest, profile } = tx;
  const rows = await sql.all<Row & { set_by: Actor | null; resource: string | null; outline: string | null }>(
    `SELECT approvals.*, requests.address, labels.label, labels.set_by,
       (SELECT resource FROM purchases WHERE request_id = approvals.request_id) AS resource,
       (SELECT outline FROM batches WHERE id = approvals.request_id) AS outline
     FROM approvals JOIN requests USING (request_id) LEFT JOIN labels ON labels.network = requests.network
       AND labels.address = requests.address AND (set_by = 'owner' OR labels.agent = approvals.agent)
     WHERE status = ? AND expires_at > ? AND requests.network = ? AND ifnull(approvals.agent = ?, 1)
       AND (status = 'waiting' OR ${IS_OPEN})
     ORDER BY asked_at, requests.seq`,
    status,
    latest,
    profile.settings.network,
    readerOf(tx),
  );
  return await Promise.all(
    rows.filter((row) => !hasLapsed(tx, row)).map(async (row) => ({
      requestId: row.request_id,
      ...(row.agent !== DEFAULT_AGENT && { agent: row.agent }),
      destination: row.address,
      ...(row.label !== null && { label: row.label, labelSetBy: row.set_by! }),
      amount: toAmount(BigInt(row.amount_raw)),
      ...(row.reason !== null && { reason: row.reason }),
      ...(row.resource !== null && { resource: row.resource }),
      ...(row.budget !== null && { budget: row.budget }),
      ...(row.outline !== null && { batch: parseStored<BatchOutline>(row.outline) }),
      paidBefore: await wasPaidBefore(tx, row.address),
      askedAt: row.asked_at,
      expiresAt: row.expires_at,
    })),
  );
}

export function waitingAsSeenBy(tx: Tx, { requestId, budget, ...waiting }: Waiting): Waiting {
  return { requestId: shownId(tx, requestId), ...waiting, ...(budget && { budget: shownId(tx, budget) }) };
}

/** Puts the payment on the waiting list, unless it is there. */
export async function askOwner(
  tx: Tx,
  { requestId, amountRaw, budget, reason, metadata, quote, index, repeatOnly }: Question,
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
    `REPLACE INTO approvals (
       request_id, status, amount_raw, budget, reason, quote, asked_at, expires_at, metadata, agent, source_index,
       repeat_only
     ) VALUES (?, 'waiting', ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
    requestId,
    amountRaw.toString(),
    budget ?? null,
    reason?.slice(0, MAX_REASON_LENGTH).toWellFormed().replaceAll("\0", "\uFFFD") ?? null,
    quote ? JSON.stringify(quote) : null,
    tx.now,
    tx.latest + WAITING_LIFE_MS,
    metadata ? JSON.stringify(metadata) : null,
    agentOf(tx),
    index ?? null,
    !!repeatOnly,
  );
  const waiting = find(await listWaiting(tx))!;
  await recordChange(tx, "approval.asked", { requestId, destination: waiting.destination, amountRaw });
  return waiting;
}

type Terms = Pick<Waiting, "requestId" | "destination" | "amount">;

function factsOf({ requestId, destination, amount }: Terms) {
  return { requestId, destination, amountRaw: amount.raw };
}

export async function approve(tx: Tx, waiting: Waiting, where: "owner" | "client"): Promise<void> {
  await tx.sql.run(
    "UPDATE approvals SET status = 'approved', due = NOT repeat_only WHERE request_id = ?",
    waiting.requestId,
  );
  await renewApproval(tx, waiting.requestId);
  await appendReceipt(tx, "approval.approved", { ...factsOf(waiting), where });
}

/** Counts the life of an approval from now. The caller has found, in this transaction, that it has not lapsed. */
export async function renewApproval({ sql, latest, nodeNow }: Tx, requestId: string): Promise<void> {
  const ends = [latest + APPROVAL_LIFE_MS, nodeNow === undefined ? null : nodeNow + APPROVAL_LIFE_MS];
  await sql.run("UPDATE approvals SET expires_at = ?, node_expires_at = ? WHERE request_id = ?", ...ends, requestId);
}

/** Ends a question for good, whether it waits or is approved: its request ID can never be paid. */
export async function refuse(tx: Tx, question: Terms, refusal: Refusal): Promise<void> {
  await tx.sql.run(
    "UPDATE approvals SET status = 'rejected', due = 0, refusal = ? WHERE request_id = ?",
    JSON.stringify(refusal),
    question.requestId,
  );
  if (refusal.by === "agent") await appendReceipt(tx, "approval.withdrawn", factsOf(question));
  else await appendReceipt(tx, "approval.rejected", { ...factsOf(question), where: "owner", reason: refusal.reason });
}

/** An agent takes back its own question, under its stored ID. Doing so twice is no error. */
export async function withdrawQuestion(tx: Tx, requestId: string): Promise<void> {
  const approval = await findApproval(tx, requestId);
  if (!approval || !isVisible(tx, approval)) {
    const message = "The owner was never asked about that requestId. limits_get lists what waits.";
    throw new AttoError("PROPOSAL_NOT_FOUND", message);
  }
  if (approval.status === "rejected") return;
  if (approval.status === "used") {
    const message = "That payment has been signed, so it is too late to withdraw it. See journal_get.";
    throw new AttoError("PROPOSAL_APPROVED", message);
  }
  const { binding, amountRaw } = approval;
  await refuse(tx, { requestId, destination: binding.address, amount: toAmount(amountRaw) }, { by: "agent" });
}

export async function noteSetback({ sql }: Tx, requestId: string, failure: Failure): Promise<void> {
  await sql.run("UPDATE approvals SET setback = ? WHERE request_id = ?", JSON.stringify(failure), requestId);
}

const IS_UNDATED = "status = 'approved' AND expires_at > ?1 AND node_expires_at IS NULL";

export async function hasUndatedApprovals({ sql, latest }: Tx): Promise<boolean> {
  return !!await sql.get(`SELECT 1 FROM approvals WHERE ${IS_UNDATED}`, latest);
}

/** Gives an end by the node's clock, which has just been read, to the approvals that were given without it. */
export async function dateApprovals({ sql, now, nodeNow }: Tx): Promise<void> {
  const end = "CAST(?2 + min(?3, expires_at - ?1) AS INTEGER)";
  // Also those that have ended by our clock, or setting that back would revive them.
  const where = "status = 'approved' AND node_expires_at IS NULL";
  await sql.run(`UPDATE approvals SET node_expires_at = ${end} WHERE ${where}`, now, nodeNow!, APPROVAL_LIFE_MS);
}

/** A freeze puts each approved payment that is not yet signed back to the owner, so that unfreezing pays none of them. */
export async function reopenApprovals(tx: Tx): Promise<void> {
  for (const approved of await listApproved({ ...tx, principal: { actor: "owner", client: "" } })) {
    await tx.sql.run(
      `UPDATE approvals SET status = 'waiting', expires_at = ?, node_expires_at = NULL, setback = NULL
       WHERE request_id = ?`,
      tx.latest + WAITING_LIFE_MS,
      approved.requestId,
    );
    await appendReceipt(tx, "approval.asked", factsOf(approved));
  }
  await tx.sql.run("UPDATE approvals SET due = 0 WHERE due");
}

/** The one approval that the sandbox can give, and only because the owner has said that it may. */
export async function approveInClient(tx: Tx, requestId: string): Promise<void> {
  const waiting = (await listWaiting(tx)).find((item) => shownId(tx, item.requestId) === requestId);
  if (waiting && callerGrant(tx).confirmInClient) await approve(tx, waiting, "client");
}

export async function useApproval({ sql }: Tx, requestId: string): Promise<void> {
  await sql.run("UPDATE approvals SET status = 'used' WHERE request_id = ?", requestId);
}

/** Nothing that was asked or approved so far can be paid without asking again. Rejections and pinned amounts stay. */
export async function voidApprovals({ sql }: Tx, agent: string | null = null): Promise<void> {
  const where = "(status IN ('waiting', 'approved') OR due) AND ifnull(agent = ?, 1)";
  await sql.run(`UPDATE approvals SET expires_at = 0, due = 0 WHERE ${where}`, agent);
}

// From a list of payments as it was given to a batch: every row is checked before any is stored.

import { createHash } from "node:crypto";
import { BATCH_PAYEE, rowId } from "../../core/batch_ids.ts";
import { DAY_MS } from "../../core/clock.ts";
import { AttoError } from "../../core/errors.ts";
import { LineErrors } from "../../core/line_errors.ts";
import { REFUND_PREFIX, WITHDRAWAL_PREFIX } from "../../core/principal.ts";
import { formatAtto, parsePositiveAmount, sum, toAmount, type Unit } from "../../protocol/amount.ts";
import { parseDestination } from "../../protocol/payment_uri.ts";
import { labelKey, resolveLabel } from "../accounts/labels.ts";
import { ownAddresses } from "../accounts/payees.ts";
import { appendReceipt } from "../audit/receipts.ts";
import type { Tx } from "../context.ts";
import { type Batch, type BatchOutline, type BatchRow, findBatch, findRow, saveBatch } from "../db/batches.ts";
import { agentOf, isOwnId, shownId, storedId } from "../db/ownership.ts";
import { storedBudget } from "../grant/budgets.ts";
import { saveBinding } from "../journal/requests.ts";
import { budgetOf } from "./pay.ts";

/** Bounds the disk space that an agent can take with batches that it never pays. */
export const MAX_ROWS_A_DAY = 100_000;
export const MAX_ID_LENGTH = 100;
const LARGEST_SHOWN = 5;

export type GivenRow = {
  destination?: string;
  destinationLabel?: string;
  amount: string;
  unit?: Unit;
  reason?: string;
  /** Where it is in a file. */
  line?: number;
};

/** Without `payments`, it names a batch that is stored. */
export type BatchOrder = { batchId: string; payments?: GivenRow[]; budget?: string };

/** A row whose label has not been looked up. */
type ParsedRow = Omit<BatchRow, "address"> & { address?: string };

const invalid = (message: string) => new AttoError("INVALID_INPUT", message);

export function errorsOf(rows: { number: number; line: number }[]): LineErrors {
  return new LineErrors(rows.some(({ number, line }) => number !== line) ? "Line" : "Row");
}

/** The batch that the order names. `newRows` is present if it is not stored yet. Changes nothing. */
export async function readOrder(tx: Tx, order: BatchOrder): Promise<{ batch: Batch; newRows?: BatchRow[] }> {
  const id = storedId(tx, order.batchId);
  const stored = await findBatch(tx.sql, id);
  const budget = budgetOf(tx, order);
  if (stored) requireSameNetwork(tx, stored);
  if (stored && budget !== undefined && budget !== shownId(tx, stored.budget ?? "")) {
    throw changed("its budget differs");
  }
  if (!order.payments) {
    if (stored) return { batch: stored };
    throw new AttoError("JOURNAL_NOT_FOUND", "No batch has that ID, so nothing was paid under it. Give its payments.");
  }
  const given = order.payments.map((row, at) => ({ ...row, number: at + 1, line: row.line ?? at + 1 }));
  const errors = errorsOf(given);
  const parsed = given.flatMap((row) => errors.attempt(row.line, () => parseRow(row)));
  // A label counts by its name, since it may have been moved since the batch pinned it.
  const terms = parsed.map(({ address, label, amountRaw }) => [address ?? labelKey(label!), `${amountRaw}`]);
  const digest = createHash("sha256").update(JSON.stringify(terms)).digest("hex");
  if (stored) {
    errors.throwIfAny();
    if (digest !== stored.digest) throw changed("its rows differ");
    return { batch: stored };
  }
  const rows = await resolveRows(tx, parsed, errors);
  errors.throwIfAny();
  await requireFreeIds(tx, id, rows);
  const batch: Batch = {
    id,
    agent: agentOf(tx),
    network: tx.profile.settings.network,
    digest,
    totalRaw: sum(rows.map(({ amountRaw }) => amountRaw)),
    budget: budget && await storedBudget(tx, budget),
    outline: await outlineOf(tx, rows, digest),
    createdAt: tx.now,
    isCancelled: false,
  };
  return { batch, newRows: rows };
}

export function requireSameNetwork({ profile }: Tx, { network }: Batch): void {
  if (network === profile.settings.network) return;
  throw new AttoError("NETWORK_MISMATCH", `This batch was made on ${network}. Use a new ID here.`);
}

function changed(difference: string): AttoError {
  const message = `This is not the batch that first had this ID: ${difference}. Rows of that one may have been paid, ` +
    "so check the journal, and give only what is still owed under a new ID.";
  return new AttoError("REQUEST_CONFLICT", message);
}

function parseRow(row: GivenRow & Pick<BatchRow, "number" | "line">): ParsedRow {
  const { number, line, destination, destinationLabel: label, amount, unit = "ATTO" } = row;
  if ((destination === undefined) === (label === undefined)) throw invalid("Give either an address or a label.");
  const link = destination === undefined ? undefined : parseDestination(destination);
  const amountRaw = parsePositiveAmount(amount, unit);
  if ((link?.amountRaw ?? amountRaw) !== amountRaw) {
    throw new AttoError("INVALID_AMOUNT", `The link asks for ${formatAtto(link!.amountRaw!)} ATTO, not that amount.`);
  }
  const reason = row.reason?.toWellFormed().replaceAll("\0", "\uFFFD") || undefined;
  return { number, line, address: link?.address, label, amountRaw, reason };
}

async function resolveRows(tx: Tx, parsed: ParsedRow[], errors: LineErrors): Promise<BatchRow[]> {
  const rows: BatchRow[] = [];
  const firstLines = new Map<string, number>();
  for (const row of parsed) {
    try {
      const { address, label } = row.address
        ? { address: row.address, label: undefined }
        : await resolveLabel(tx, row.label!);
      const key = JSON.stringify([address, `${row.amountRaw}`, row.reason]);
      if (firstLines.has(key)) {
        const first = `${errors.noun.toLowerCase()} ${firstLines.get(key)}`;
        throw invalid(`This repeats ${first}. If both are to be paid, give them different reasons.`);
      }
      firstLines.set(key, row.line);
      rows.push({ ...row, address, label });
    } catch (error) {
      if (!(error instanceof AttoError)) throw error;
      errors.add(row.line, error);
    }
  }
  const own = new Set((await ownAddresses(tx, rows.map(({ address }) => address))).map(({ address }) => address));
  for (const { line } of rows.filter(({ address }) => own.has(address))) {
    errors.add(line, new AttoError("SELF_SEND", "That address is this wallet's own."));
  }
  return rows;
}

async function requireFreeIds(tx: Tx, id: string, rows: BatchRow[]): Promise<void> {
  const shown = shownId(tx, id);
  const isReserved = [WITHDRAWAL_PREFIX, REFUND_PREFIX].some((prefix) => shown.startsWith(prefix));
  if (!id.isWellFormed() || !/^[^\0]+$/.test(shown) || shown.length > MAX_ID_LENGTH || isReserved || !isOwnId(tx, id)) {
    throw invalid(
      `A new batch's ID is 1 to ${MAX_ID_LENGTH} characters of plain text, and is not another agent's, a refund's or a withdrawal's.`,
    );
  }
  const idsOf = (start: string) => JSON.stringify([start, ...rows.map(({ number }) => rowId(start, number))]);
  // A request that has no agent binds them all.
  const taken = await tx.sql.get(
    `SELECT 1 FROM requests WHERE request_id IN (SELECT value FROM json_each(?))
     UNION ALL SELECT 1 FROM requests WHERE request_id IN (SELECT value FROM json_each(?)) AND agent IS NULL`,
    idsOf(id),
    idsOf(shown),
  );
  if (!taken && !await findRow(tx.sql, id)) return;
  throw new AttoError(
    "REQUEST_CONFLICT",
    "A payment already has that ID, or one that a row would get. Choose another.",
  );
}

export async function outlineOf({ sql, profile }: Tx, rows: BatchRow[], digest: string): Promise<BatchOutline> {
  const payees = [...new Set(rows.map(({ address }) => address))];
  const { unpaid, twins } = (await sql.get<{ unpaid: number; twins: number }>(
    `SELECT count(*) AS unpaid, (SELECT count(*) FROM batches WHERE digest = ?3 AND network = ?2) AS twins
     FROM json_each(?1) WHERE NOT EXISTS (
       SELECT 1 FROM payments INDEXED BY payments_destination
       WHERE destination = value AND network = ?2 AND status = 'published'
     )`,
    JSON.stringify(payees),
    profile.settings.network,
    digest,
  ))!;
  const largest = rows.toSorted((a, b) => Number(b.amountRaw - a.amountRaw)).slice(0, LARGEST_SHOWN)
    .map(({ line, address, amountRaw }) => ({ line, address, amount: toAmount(amountRaw) }));
  return { rows: rows.length, payees: payees.length, newPayees: unpaid, largest, hasTwin: twins > 0 };
}

export async function storeBatch(tx: Tx, batch: Batch, rows: BatchRow[]): Promise<void> {
  const { id, agent, network, digest, totalRaw } = batch;
  const recent = await tx.sql.get<{ count: number }>(
    "SELECT total(outline ->> 'rows') AS count FROM batches WHERE agent = ? AND created_at > ?",
    agent,
    tx.now - DAY_MS,
  );
  if (tx.principal.actor === "agent" && recent!.count + rows.length > MAX_ROWS_A_DAY) {
    throw new AttoError("RATE_LIMITED", `An agent's batches may have ${MAX_ROWS_A_DAY} rows in any 24 hours.`);
  }
  await saveBinding(tx, id, { network, address: BATCH_PAYEE }, agent);
  await saveBatch(tx.sql, batch, rows);
  await appendReceipt(tx, "batch.made", { requestId: id, rows: rows.length, amountRaw: totalRaw, digest });
}

import { parseRowId } from "../../core/batch_ids.ts";
import type { Amount } from "../../protocol/amount.ts";
import type { Network } from "../../protocol/network.ts";
import type { Sql } from "../../storage/database.ts";
import { parseStored } from "./profile_row.ts";

/** `line` is how errors and reviews name the row: its line in a file, or else its number. */
export type BatchRow = {
  number: number;
  line: number;
  address: string;
  label?: string;
  amountRaw: bigint;
  reason?: string;
};

/** A batch in a few figures, as they were when it was made. It has nobody else's words in it. */
export type BatchOutline = {
  rows: number;
  payees: number;
  newPayees: number;
  largest: { line: number; address: string; amount: Amount }[];
  /** An earlier batch has the same payees and amounts. */
  hasTwin: boolean;
};

export type Batch = {
  id: string;
  agent: string;
  network: Network;
  digest: string;
  totalRaw: bigint;
  budget?: string;
  outline: BatchOutline;
  createdAt: number;
  /** By its agent, or by the owner's rejection. */
  isCancelled: boolean;
};

/** `status` is that of the row's payment, once it has one. */
export type StoredRow = BatchRow & { status?: string };

type Columns = {
  number: number;
  line: number;
  address: string;
  label: string | null;
  amount_raw: string;
  reason: string | null;
  status: string | null;
};

export async function findBatch(sql: Sql, id: string): Promise<Batch | undefined> {
  const row = await sql.get<
    Pick<Batch, "agent" | "network" | "digest"> & {
      total_raw: string;
      budget: string | null;
      outline: string;
      created_at: number;
      cancelled: number;
    }
  >(
    `SELECT agent, network, digest, total_raw, budget, outline, created_at,
       cancelled OR EXISTS (SELECT 1 FROM approvals WHERE request_id = id AND status = 'rejected') AS cancelled
     FROM batches WHERE id = ?`,
    id,
  );
  return row && {
    id,
    agent: row.agent,
    network: row.network,
    digest: row.digest,
    totalRaw: BigInt(row.total_raw),
    budget: row.budget ?? undefined,
    outline: parseStored(row.outline),
    createdAt: row.created_at,
    isCancelled: row.cancelled === 1,
  };
}

/** In order, from the row after `after`. A limit of -1 reads them all. */
export async function readRows(sql: Sql, batchId: string, after = 0, limit = -1): Promise<StoredRow[]> {
  // One text is far quicker to fetch from the driver than thousands of rows.
  const found = await sql.get<{ json: string }>(
    `SELECT json_group_array(json_object(
       'number', number, 'line', line, 'address', address, 'label', label, 'amount_raw', amount_raw, 'reason', reason,
       'status', (SELECT status FROM payments WHERE request_id = batch || '#' || number)
     )) AS json
     FROM (SELECT * FROM batch_rows WHERE batch = ? AND number > ? ORDER BY number LIMIT ?)`,
    batchId,
    after,
    limit,
  );
  return parseStored<Columns[]>(found!.json).map(({ number, line, address, label, amount_raw, reason, status }) => ({
    number,
    line,
    address,
    label: label ?? undefined,
    amountRaw: BigInt(amount_raw),
    reason: reason ?? undefined,
    status: status ?? undefined,
  }));
}

/** The row that a stored request ID stands for, if it stands for one. */
export async function findRow(sql: Sql, requestId: string): Promise<{ batch: Batch; row: StoredRow } | undefined> {
  const place = parseRowId(requestId);
  const batch = place && await findBatch(sql, place.batchId);
  const [row] = batch ? await readRows(sql, batch.id, place.number - 1, 1) : [];
  return batch && row && { batch, row };
}

export async function saveBatch(sql: Sql, batch: Batch, rows: BatchRow[]): Promise<void> {
  const { id, agent, network, digest, totalRaw, budget, outline, createdAt } = batch;
  const values = [id, agent, network, digest, `${totalRaw}`, budget ?? null, JSON.stringify(outline), createdAt];
  await sql.run("INSERT INTO batches VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0)", ...values);
  await sql.run(
    `INSERT INTO batch_rows
     SELECT ?, value ->> 0, value ->> 1, value ->> 2, value ->> 3, value ->> 4, value ->> 5 FROM json_each(?)`,
    id,
    JSON.stringify(rows.map((row) => [row.number, row.line, row.address, row.label, `${row.amountRaw}`, row.reason])),
  );
}

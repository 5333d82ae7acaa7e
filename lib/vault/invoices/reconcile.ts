// Keeps track of how far an invoice's payments have been counted, and how far their funds have reached the pool.

import type { Hex } from "../../protocol/hex.ts";
import type { Receivable } from "../../protocol/records.ts";
import { balanceOf, loadAccount, type OwnAccount } from "../accounts/accounts.ts";
import type { Tx } from "../context.ts";
import { selectBlocks } from "../journal/blocks.ts";
import { IS_BORNE_OUT } from "./pending.ts";
import { dueRaw, type InvoiceRow, requireInvoice } from "./queries.ts";

const MAX_RUN = 200;
const MAX_FORWARDS = 1000;

/** A sweep that is confirmed, and that the pool has not received. */
export type Forward = { index: number; receivable: Receivable };

type Progress = Pick<InvoiceRow, "phase" | "counted_height" | "counted_hash" | "settled_height">;

export async function saveProgress({ sql }: Tx, row: InvoiceRow, change: Partial<Progress>): Promise<void> {
  const { phase, counted_height, counted_hash, settled_height } = { ...row, ...change };
  await sql.run(
    "UPDATE invoices SET phase = ?, counted_height = ?, counted_hash = ?, settled_height = ? WHERE seq = ?",
    phase,
    counted_height,
    counted_hash,
    settled_height,
    row.seq,
  );
}

/** For when the node has another chain than the one that was counted. */
export const START_OVER = { phase: "busy", counted_height: 0, counted_hash: null, settled_height: 0 } as const;

/** A claim has been signed. The invoice stays busy, even across a crash, until its funds have reached the pool. */
export async function noteClaim(tx: Tx, row: InvoiceRow, send: Pick<Receivable, "hash" | "timestamp">) {
  await tx.sql.run("REPLACE INTO invoice_sends VALUES (?, ?)", send.hash, send.timestamp);
  await saveProgress(tx, row, { phase: "busy" });
}

/**
 * Counts up to the account's head as far as the blocks on record allow, and gives the next heights that must be fetched.
 * Null once every payment is counted.
 */
export async function uncountedRun(tx: Tx, index: number) {
  const [stored, account] = [await requireInvoice(tx, index), await loadAccount(tx, index)];
  const { head, publicKey } = account;
  if ((head?.hash ?? null) === stored.counted_hash) return null;
  const top = Number(head?.height ?? 0n);
  const row: InvoiceRow = { ...stored, phase: "busy", ...(top <= stored.counted_height && START_OVER) };
  if (await isRecorded(tx, row, account)) {
    await saveProgress(tx, row, { counted_height: top, counted_hash: head?.hash ?? null });
    return null;
  }
  await saveProgress(tx, row, {});
  const counted = row.counted_height;
  return { publicKey, fromHeight: BigInt(counted + 1), toHeight: BigInt(Math.min(top, counted + MAX_RUN)) };
}

/** Whether the blocks on record lead from the last counted one to the head, each naming the one before. */
async function isRecorded({ sql }: Tx, row: InvoiceRow, { head }: OwnAccount): Promise<boolean> {
  const blocks = await sql.all<{ hash: Hex; previous: Hex | null }>(
    `SELECT hash, block ->> 'previous' AS previous FROM blocks INDEXED BY blocks_position
     WHERE network = ? AND idx = ? AND height > ? AND ${IS_BORNE_OUT} ORDER BY height`,
    row.network,
    row.idx,
    row.counted_height,
  );
  const hashes = [row.counted_hash, ...blocks.map(({ hash }) => hash)];
  return blocks.every(({ previous }, position) => previous === hashes[position]) &&
    hashes.at(-1) === (head?.hash ?? null);
}

export async function savedIndexOf({ sql }: Tx, publicKey: Hex): Promise<number | undefined> {
  return (await sql.get<{ idx: number }>("SELECT idx FROM addresses WHERE public_key = ? AND saved", publicKey))?.idx;
}

export async function pendingForwards(tx: Tx, index: number): Promise<Forward[]> {
  const row = await requireInvoice(tx, index);
  const sweeps = await selectBlocks(
    tx,
    `network = ? AND idx = ? AND height > ? AND purpose = 'sweep' AND ${IS_BORNE_OUT} AND NOT EXISTS (
       SELECT 1 FROM blocks AS claim INDEXED BY blocks_claim
       WHERE claim.send_hash = blocks.hash AND claim.state = 'confirmed'
     ) ORDER BY height LIMIT ?`,
    row.network,
    index,
    row.settled_height,
    MAX_FORWARDS,
  );
  const forwards: Forward[] = [];
  for (const { block, hash } of sweeps) {
    if (block.type !== "SEND") continue;
    const home = await savedIndexOf(tx, block.receiverPublicKey);
    if (home !== undefined) forwards.push({ index: home, receivable: { ...block, hash } });
  }
  return forwards;
}

/** Ends the work on an invoice if nothing is left to do, and says so. `gone` are forwards that another copy received. */
export async function finishReconciling(tx: Tx, index: number, gone: Hex[]): Promise<boolean> {
  const isCounted = !await uncountedRun(tx, index);
  const [row, account] = [await requireInvoice(tx, index), await loadAccount(tx, index)];
  const isDone = isCounted && !account.nodeIsBehind && !(row.marker && !account.head) &&
    (account.saved || balanceOf(account) === 0n) &&
    (await pendingForwards(tx, index)).every(({ receivable }) => gone.includes(receivable.hash)) &&
    (await selectBlocks(tx, "network = ? AND idx = ? AND state = 'signed'", row.network, index)).length === 0;
  const phase = dueRaw(row) > 0n ? "waiting" : "paid";
  await saveProgress(tx, row, isDone ? { phase, settled_height: row.counted_height } : { phase: "busy" });
  return isDone;
}

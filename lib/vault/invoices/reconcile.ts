import { type Block, hashBlock } from "../../protocol/block.ts";
import type { Hex } from "../../protocol/hex.ts";
import type { Receivable } from "../../protocol/records.ts";
import { readTransaction, type Transaction } from "../../protocol/transaction.ts";
import { balanceOf, loadAccount, type OwnAccount } from "../accounts/accounts.ts";
import type { Tx } from "../context.ts";
import { findBlock, type Role, saveBlock, selectBlocks } from "../journal/blocks.ts";
import { proveRun, unproven } from "../signing/observe.ts";
import { settle } from "../signing/settle.ts";
import { dueRaw, type InvoiceRow, requireInvoice } from "./queries.ts";

// What the sandbox needs in order to count an invoice's payments and bring the funds home.

const MAX_RUN = 200;
const MAX_FORWARDS = 1000;

/** A sweep that is confirmed, and that the pool has not received. */
export type Forward = { index: number; receivable: Receivable };

/** A block of an invoice's account, with the send that it claims if it claims one. */
export type InvoiceBlock = { transaction: Transaction; send?: Transaction };

async function update({ sql }: Tx, { seq }: InvoiceRow, column: keyof InvoiceRow, value: string | bigint) {
  await sql.run(`UPDATE invoices SET ${column} = ? WHERE seq = ?`, value, seq);
}

/** A claim has been signed. From here on the invoice is attended to until its funds are home, whatever crashes. */
export async function noteClaim(tx: Tx, row: InvoiceRow, send: Pick<Receivable, "hash" | "timestamp">) {
  await tx.sql.run("REPLACE INTO invoice_sends VALUES (?, ?)", send.hash, send.timestamp);
  await update(tx, row, "phase", "busy");
}

/** The next heights that may hold blocks of which there is no record here. Null once every payment is counted. */
export async function uncountedRun(tx: Tx, index: number) {
  const [row, account] = [await requireInvoice(tx, index), await loadAccount(tx, index)];
  return await runAbove(tx, row, account);
}

async function runAbove({ sql }: Tx, row: InvoiceRow, { network, index, publicKey, head }: OwnAccount) {
  const [counted, top] = [row.counted_height, Number(head?.height ?? 0n)];
  const known = await sql.get<{ count: number }>(
    `SELECT count(DISTINCT height) AS count FROM blocks
     WHERE network = ? AND idx = ? AND height > ? AND height <= ? AND state = 'confirmed'`,
    network,
    index,
    counted,
    top,
  );
  if (counted + known!.count >= top) return null;
  return { publicKey, fromHeight: BigInt(counted + 1), toHeight: BigInt(Math.min(top, counted + MAX_RUN)) };
}

/** Records the blocks of the uncounted run that another copy of the wallet made, or whose record was dropped. */
export async function countRun(tx: Tx, index: number, items: InvoiceBlock[]): Promise<void> {
  const [row, account] = [await requireInvoice(tx, index), await loadAccount(tx, index)];
  const run = await runAbove(tx, row, account);
  const blocks = proveRun(account, items.map(({ transaction }) => transaction));
  // Another process got there first.
  if (!run || blocks[0]!.block.height !== run.fromHeight || blocks.at(-1)!.block.height > run.toHeight) return;
  await settle(tx, { index, blocks, headHash: null });
  for (const [position, proven] of blocks.entries()) {
    const role = !await findBlock(tx, proven.hash) && await roleOf(tx, row, proven.block, items[position]!.send);
    const state = {
      state: "confirmed",
      publishLeaseUntil: 0,
      refused: false,
      decidedAt: proven.block.timestamp,
    } as const;
    if (role) await saveBlock(tx, { ...proven, ...role, ...state, index });
  }
  await update(tx, row, "counted_height", blocks.at(-1)!.block.height);
}

/** Null for a block that neither pays the invoice nor forwards its funds. */
async function roleOf(tx: Tx, row: InvoiceRow, block: Block, claimed?: Transaction): Promise<Role | null> {
  if (block.type === "CHANGE") return null;
  if (block.type === "SEND") {
    const isForward = await savedIndexOf(tx, block.publicKey) === undefined &&
      await savedIndexOf(tx, block.receiverPublicKey) !== undefined;
    return isForward ? { purpose: "sweep", amountRaw: block.amount } : null;
  }
  // The signed claim names the send by its hash, which so vouches for the payer and the amount.
  const send = readTransaction(claimed).block;
  if (send.type !== "SEND" || hashBlock(send) !== block.sendHash) throw unproven();
  await noteClaim(tx, row, { hash: block.sendHash, timestamp: send.timestamp });
  return { purpose: "receive", amountRaw: send.amount, payer: send.publicKey };
}

async function savedIndexOf({ sql }: Tx, publicKey: Hex): Promise<number | undefined> {
  return (await sql.get<{ idx: number }>("SELECT idx FROM addresses WHERE public_key = ? AND saved", publicKey))?.idx;
}

export async function pendingForwards(tx: Tx, index: number): Promise<Forward[]> {
  const row = await requireInvoice(tx, index);
  const sweeps = await selectBlocks(
    tx,
    `network = ? AND idx = ? AND height > ? AND purpose = 'sweep' AND state = 'confirmed' AND NOT EXISTS (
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
    forwards.push({ index: (await savedIndexOf(tx, block.receiverPublicKey))!, receivable: { ...block, hash } });
  }
  return forwards;
}

/** Ends the attention to an invoice, if nothing is left to do. `gone` are forwards that another copy has received. */
export async function finishReconciling(tx: Tx, index: number, gone: Hex[]): Promise<void> {
  const [row, account] = [await requireInvoice(tx, index), await loadAccount(tx, index)];
  const forwards = await pendingForwards(tx, index);
  const isDone = !await runAbove(tx, row, account) && !account.nodeIsBehind &&
    (account.saved || balanceOf(account) === 0n) &&
    forwards.every(({ receivable }) => gone.includes(receivable.hash)) &&
    (await selectBlocks(tx, "network = ? AND idx = ? AND state = 'signed'", row.network, index)).length === 0;
  if (!isDone) return await update(tx, row, "phase", "busy");
  await update(tx, row, "counted_height", account.head?.height ?? 0n);
  await update(tx, row, "settled_height", account.head?.height ?? 0n);
  await update(tx, row, "phase", dueRaw(row) > 0n ? "waiting" : "paid");
}

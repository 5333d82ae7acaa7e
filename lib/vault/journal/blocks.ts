import { type Block, readBlock, withAddresses } from "../../protocol/block.ts";
import { parseExactJson, stringifyExactJson } from "../../protocol/exact_json.ts";
import type { Hex } from "../../protocol/hex.ts";
import type { Transaction } from "../../protocol/transaction.ts";
import type { Tx } from "../context.ts";

/** Why a block was made. `gather` blocks are a payment's plan; `cancel` blocks stop a payment, or undo what that changed. */
export type Role = {
  purpose: "payment" | "gather" | "cancel" | "receive" | "change" | "sweep";
  requestId?: string;
  stepId?: string;
  /** What the block moves, in or out. */
  amountRaw: bigint;
  /** Who sent what a claim receives. */
  payer?: Hex;
};

/** A block made here. Only one imported from the original can lack its signature and work. */
export type OwnBlock = Role & {
  hash: Hex;
  index: number;
  block: Block;
  signature?: Hex;
  work?: Hex;
  state: "signed" | "confirmed" | "displaced";
  /** Until then some call is publishing it, and others wait instead of joining in. */
  publishLeaseUntil: number;
  /** A node turned it down after it had been confirmed, so it is not offered again. */
  refused: boolean;
  decidedAt?: number;
};

type Row = {
  hash: Hex;
  idx: number;
  state: OwnBlock["state"];
  purpose: Role["purpose"];
  request_id: string | null;
  step_id: string | null;
  amount_raw: string;
  payer: Hex | null;
  block: string;
  signature: Hex | null;
  work: Hex | null;
  attended_until: number;
  refused: number;
  decided_at: number | null;
};

function toOwnBlock(row: Row): OwnBlock {
  return {
    hash: row.hash,
    index: row.idx,
    state: row.state,
    purpose: row.purpose,
    requestId: row.request_id ?? undefined,
    stepId: row.step_id ?? undefined,
    amountRaw: BigInt(row.amount_raw),
    payer: row.payer ?? undefined,
    block: readBlock(parseExactJson(row.block)),
    signature: row.signature ?? undefined,
    work: row.work ?? undefined,
    publishLeaseUntil: row.attended_until,
    refused: row.refused === 1,
    decidedAt: row.decided_at ?? undefined,
  };
}

export function blockJson(block: Block): string {
  return stringifyExactJson(withAddresses(block));
}

export function transactionOf({ block, signature, work }: OwnBlock): Transaction | undefined {
  return signature && work ? { block, signature, work } : undefined;
}

/** `where` is SQL of our own; values go in `args`. */
export async function selectBlocks(
  { sql }: Tx,
  where: string,
  ...args: (string | number | bigint)[]
): Promise<OwnBlock[]> {
  return (await sql.all<Row>(`SELECT * FROM blocks WHERE ${where}`, ...args)).map(toOwnBlock);
}

export async function findBlock(tx: Tx, hash: Hex): Promise<OwnBlock | undefined> {
  return (await selectBlocks(tx, "hash = ?", hash))[0];
}

/** Those whose fate is not known yet. */
export function signedBlocks(tx: Tx): Promise<OwnBlock[]> {
  return selectBlocks(tx, "state = 'signed' AND network = ?", tx.profile.settings.network);
}

export function blocksOfRequests(tx: Tx, requestIds: string[]): Promise<OwnBlock[]> {
  return selectBlocks(tx, "request_id IN (SELECT value FROM json_each(?))", JSON.stringify(requestIds));
}

export async function saveBlock({ sql }: Tx, own: OwnBlock): Promise<void> {
  const { block } = own;
  await sql.run(
    `INSERT INTO blocks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
    own.hash,
    block.network,
    own.index,
    block.height,
    own.state,
    own.purpose,
    own.requestId ?? null,
    own.stepId ?? null,
    "sendHash" in block ? block.sendHash : null,
    own.amountRaw.toString(),
    own.payer ?? null,
    blockJson(block),
    own.signature ?? null,
    own.work ?? null,
    own.publishLeaseUntil,
    own.refused,
    own.decidedAt ?? null,
  );
}

/** Everything about a block that can change. */
export async function updateBlock({ sql }: Tx, own: OwnBlock): Promise<void> {
  await sql.run(
    "UPDATE blocks SET state = ?, signature = ?, work = ?, attended_until = ?, refused = ?, decided_at = ? WHERE hash = ?",
    own.state,
    own.signature ?? null,
    own.work ?? null,
    own.publishLeaseUntil,
    own.refused,
    own.decidedAt ?? null,
    own.hash,
  );
}

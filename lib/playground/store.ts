import type { Block } from "../protocol/block.ts";
import { parseExactJson, stringifyExactJson } from "../protocol/exact_json.ts";
import type { Hex } from "../protocol/hex.ts";
import { readAccount, readReceivable } from "../protocol/records.ts";
import { type Transaction, transactionJson } from "../protocol/transaction.ts";
import type { Sql } from "../storage/database.ts";
import { accountAfter, entryOf, receivableOf } from "./projections.ts";
import type { Standing } from "./rules.ts";

/** One row a block, holding the wire text of all that it gave rise to. An account is its highest row. */
export const SCHEMA = `
  CREATE TABLE IF NOT EXISTS blocks (
    sequence INTEGER PRIMARY KEY,
    hash TEXT NOT NULL UNIQUE,
    public_key TEXT NOT NULL,
    height INTEGER NOT NULL,
    timestamp INTEGER NOT NULL,
    seen_at INTEGER NOT NULL,
    unclaimed_by TEXT,
    amount TEXT,
    transaction_json TEXT NOT NULL,
    account_json TEXT NOT NULL,
    entry_json TEXT NOT NULL,
    receivable_json TEXT,
    UNIQUE (public_key, height)
  );
  CREATE INDEX IF NOT EXISTS unclaimed ON blocks (unclaimed_by, sequence, timestamp, amount)
    WHERE unclaimed_by IS NOT NULL`;

export type Column = "transaction_json" | "account_json" | "entry_json" | "receivable_json";

/** SQL for a column of the newest block of the account whose key is this SQL expression. */
export function newest(column: Column | "sequence", publicKey: string): string {
  return `(SELECT ${column} FROM blocks WHERE public_key = ${publicKey} ORDER BY height DESC LIMIT 1)`;
}

/** Amounts exceed SQLite's integers, so they are kept as text that sorts like the number. */
export function sortable(amountRaw: bigint): string {
  return amountRaw.toString().padStart(20, "0");
}

export function readStored<T>(read: (input: unknown) => T, json: string | null | undefined): T | null {
  return json ? read(parseExactJson(json)) : null;
}

export type LedgerView = Standing & { stored: { json: string; seenAt: number } | null };
type FactsRow = { account: string | null; receivable: string | null; json: string | null; seenAt: number };

/** All that publishing needs to know, in one statement. */
export async function factsAbout(sql: Sql, block: Block, hash: Hex): Promise<LedgerView> {
  const { account, receivable, json, seenAt } = (await sql.get<FactsRow>(
    `SELECT ${newest("account_json", "?")} AS account,
       (SELECT receivable_json FROM blocks WHERE hash = ? AND unclaimed_by IS NOT NULL) AS receivable,
       transaction_json AS json, seen_at AS seenAt
     FROM (SELECT 1) LEFT JOIN blocks ON hash = ?`,
    block.publicKey,
    "sendHash" in block ? block.sendHash : null,
    hash,
  ))!;
  return {
    account: readStored(readAccount, account),
    receivable: readStored(readReceivable, receivable),
    stored: json ? { json, seenAt } : null,
  };
}

export type Appended = { sequence: number; json: string };

/** Confirms a block that has already been judged. */
export async function append(
  sql: Sql,
  transaction: Transaction,
  hash: Hex,
  standing: Standing,
  seenAt: number,
): Promise<Appended> {
  const { block } = transaction;
  const json = transactionJson(transaction);
  const send = block.type === "SEND" ? block : null;
  if (standing.receivable) {
    await sql.run("UPDATE blocks SET unclaimed_by = NULL WHERE hash = ?", standing.receivable.hash);
  }
  const { sequence } = (await sql.get<{ sequence: number }>(
    "INSERT INTO blocks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING sequence",
    ...[hash, block.publicKey, block.height, block.timestamp, seenAt],
    ...[send && send.receiverPublicKey, send && sortable(send.amount), json],
    stringifyExactJson(accountAfter(block, hash, standing)),
    stringifyExactJson(entryOf(block, hash, standing)),
    send && stringifyExactJson(receivableOf(send, hash)),
  ))!;
  return { sequence, json };
}

export async function newestSequence(sql: Sql): Promise<number> {
  return (await sql.get<{ sequence: number }>("SELECT coalesce(max(sequence), 0) AS sequence FROM blocks"))!.sequence;
}

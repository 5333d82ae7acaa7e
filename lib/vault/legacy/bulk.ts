import type { InValue } from "@libsql/client/sqlite3";
import type { Sql } from "../../storage/database.ts";
import type { Tx } from "../context.ts";

const ROWS_PER_STATEMENT = 250;

/**
 * Calls `insert` for each item, and sends the rows many to a statement: the driver takes far longer to prepare one
 * than SQLite takes to run it. `insert` may only run `INSERT … VALUES (…)`, and cannot read its own rows back.
 */
export async function insertAll<T>(
  tx: Tx,
  items: T[],
  insert: (tx: Tx, item: T) => Promise<unknown>,
): Promise<void> {
  for (let start = 0; start < items.length; start += ROWS_PER_STATEMENT) {
    const waiting = new Map<string, InValue[][]>();
    const run: Sql["run"] = (statement, ...args) => {
      waiting.set(statement, waiting.get(statement) ?? []).get(statement)!.push(args);
      return Promise.resolve(1);
    };
    const collecting = { ...tx, sql: { ...tx.sql, run } };
    for (const item of items.slice(start, start + ROWS_PER_STATEMENT)) await insert(collecting, item);
    for (const [statement, rows] of waiting) {
      const widened = statement.replace(/(?<=VALUES )\([^)]*\)/, (row) => rows.map(() => row).join(","));
      await tx.sql.run(widened, ...rows.flat());
    }
  }
}

/** Those of the values that the column already holds. */
export async function alreadyIn({ sql }: Tx, table: string, column: string, values: string[]): Promise<Set<string>> {
  const row = await sql.get<{ found: string }>(
    `SELECT json_group_array(${column}) AS found FROM ${table} WHERE ${column} IN (SELECT value FROM json_each(?))`,
    JSON.stringify(values),
  );
  return new Set(JSON.parse(row!.found));
}

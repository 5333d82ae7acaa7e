import type { Sql } from "../../storage/database.ts";
import { parseStored } from "../db/profile_row.ts";
import type { OriginalRecord } from "./shapes.ts";
import type { OriginalState, SharedGrant } from "./state.ts";

/** The original's profile as it was when it was last taken in. It commits together with what was taken. */
export type Bookkeeping = {
  /** Null if the files were too fresh for their stamp to be trusted. */
  stamp: string | null;
  /** Null if it had no wallet. */
  publicKey: string | null;
  grant: SharedGrant;
  /** Its journal only grows, and a finished record never changes. */
  journal: { length: number; last: string | null; unfinished: string[] };
};

export async function readBookkeeping(sql: Sql): Promise<Bookkeeping | null> {
  const row = await sql.get<{ state: string }>("SELECT state FROM original");
  return row ? parseStored<Bookkeeping>(row.state) : null;
}

export async function saveBookkeeping(sql: Sql, { stamp, publicKey, grant, records }: OriginalState): Promise<void> {
  const unfinished = records.filter(isOpen).map(({ id }) => id);
  const journal = { length: records.length, last: markOf(records.at(-1)), unfinished };
  const books: Bookkeeping = { stamp: stamp.settled ? stamp.text : null, publicKey, grant, journal };
  await sql.run("REPLACE INTO original VALUES (1, ?)", JSON.stringify(books));
}

/** The records that may hold news. That is all of them if the journal was replaced. */
export function recordsToTake({ records }: OriginalState, books: Bookkeeping | null): OriginalRecord[] {
  if (!books || markOf(records[books.journal.length - 1]) !== books.journal.last) return records;
  const unfinished = new Set(books.journal.unfinished);
  return records.filter(({ id }, position) => position >= books.journal.length || unfinished.has(id));
}

export function isOpen({ status }: OriginalRecord): boolean {
  return status !== "published" && status !== "failed";
}

function markOf(record: OriginalRecord | undefined): string | null {
  return record ? `${record.createdAt} ${record.id}` : null;
}

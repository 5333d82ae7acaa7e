import type { Amount } from "../../protocol/amount.ts";
import { IN_MEMORY, openDatabase } from "../../storage/database.ts";
import type { BlockNote } from "../../vault/owner_api.ts";

const ROWS_AT_ONCE = 1000;

/** Money into or out of one account, in one block. `balance` is the account's afterwards. */
export type Movement = {
  date: string;
  type: "in" | "out";
  amount: Amount;
  balance: Amount;
  account: string;
  accountIndex: number;
  accountName?: string;
  counterparty: string;
  counterpartyName?: string;
  ownTransfer: boolean;
  requestId?: string;
  agent?: string;
  reason?: string;
  budget?: string;
  invoiceId?: string;
  memo?: string;
  /** What was bought or sold over HTTP. */
  resource?: string;
  /** The price of 1 ATTO on that day in UTC, and the amount at that price. */
  rateUsd?: string;
  valueUsd?: string;
  height: string;
  hash: string;
};

/** `listedAs` is the public directory's name, which counts only if the wallet has none of its own. */
export type Spooled = Movement & { timestamp: number; listedAs?: string };
export type Spool = Awaited<ReturnType<typeof openSpool>>;

// Temporary tables spill into a private file that the system removes however the process ends.
const SCHEMA = `
  PRAGMA temp_store = FILE;
  CREATE TEMP TABLE movements (at INTEGER NOT NULL, json TEXT NOT NULL);
  CREATE TEMP TABLE notes (hash TEXT PRIMARY KEY, json TEXT NOT NULL) WITHOUT ROWID;
  CREATE INDEX temp.movements_at ON movements (at)`;

// Rows cross to and from SQLite as one JSON text a page, which is several times faster than a statement a row.
const NEXT_PAGE = `
  SELECT json_group_array(json_array(at, id, json(movement), json(note))) AS page FROM (
    SELECT at, movements.rowid AS id, movements.json AS movement, notes.json AS note
    FROM movements LEFT JOIN notes ON hash = movements.json ->> 'hash'
    WHERE (at, movements.rowid) > (?, ?) ORDER BY at, id LIMIT ${ROWS_AT_ONCE})`;

/** Holds a statement on disk until it has been checked, and gives it back in order of time. */
export async function openSpool() {
  const database = await openDatabase(IN_MEMORY);
  await database.write((sql) => sql.script(SCHEMA));
  const insert = (table: string, key: string) => async (rows: object[]) => {
    const statement = `REPLACE INTO ${table} SELECT value ->> '${key}', value FROM json_each(?)`;
    await database.write((sql) => sql.run(statement, JSON.stringify(rows)));
  };
  return {
    addMovements: insert("movements", "timestamp") as (movements: Spooled[]) => Promise<void>,
    addNotes: insert("notes", "hash") as (notes: Pick<BlockNote, "hash">[]) => Promise<void>,
    async *pages(): AsyncGenerator<Movement[]> {
      for (let after = [-1, 0];;) {
        const { page } = (await database.read((sql) => sql.get<{ page: string }>(NEXT_PAGE, ...after)))!;
        const rows: [at: number, id: number, Spooled, BlockNote | null][] = JSON.parse(page);
        if (rows.length === 0) return;
        const [at, id] = rows.at(-1)!;
        after = [at, id];
        yield rows.map(([, , movement, note]) => annotate(movement, note ?? {}));
      }
    },
    [Symbol.asyncDispose]: () => database.close(),
  };
}

function annotate({ timestamp: _, listedAs, ...movement }: Spooled, { paidAs, ...note }: Partial<BlockNote>): Movement {
  const counterpartyName = movement.counterpartyName ?? paidAs ?? (listedAs && `${listedAs} (directory)`);
  return { ...movement, counterpartyName, ...note };
}

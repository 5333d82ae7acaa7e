import type { Hex } from "../protocol/hex.ts";
import type { Context } from "./context.ts";
import { textByHash } from "./queries.ts";
import { type Column, newest, sortable } from "./store.ts";

export const PAGE_SIZE = 250;

/** A page of lines. An empty one means that there is nothing until the next block, or until `wakeAt`. */
export type Page = { lines: string[]; done?: boolean; wakeAt?: number };
/** A stream's place in the ledger. Each call gives the next page, so a stream holds only one at a time. */
export type Feed = () => Promise<Page>;
export type HeightRange = { publicKey: Hex; from: number; to: number };

type Row = { sequence: number; json: string };
const linesOf = (rows: { json: string }[]) => rows.map(({ json }) => json);

export function hashFeed(context: Context, column: Column, hash: Hex): Feed {
  return async () => {
    const json = await textByHash(context, column, hash);
    return json ? { lines: [json], done: true } : { lines: [] };
  };
}

export function rangesFeed({ read }: Context, column: Column, ranges: HeightRange[]): Feed {
  const query = `SELECT wanted.key AS position, ${column} AS json FROM json_each(?) AS wanted CROSS JOIN blocks
    ON public_key = wanted.value ->> 0 AND height BETWEEN wanted.value ->> 1 AND wanted.value ->> 2
    ORDER BY position, height LIMIT ${PAGE_SIZE}`;
  return async () => {
    const wanted = ranges.map(({ publicKey, from, to }) => [publicKey, from, Math.min(to, from + PAGE_SIZE - 1)]);
    const rows = await read((sql) => sql.all<{ position: number; json: string }>(query, JSON.stringify(wanted)));
    for (const { position } of rows) ranges[position]!.from++;
    return { lines: linesOf(rows), done: ranges.every(({ from, to }) => from > to) };
  };
}

function sequenceFeed({ read }: Context, column: Column, after: number, filter = "TRUE", ...args: string[]): Feed {
  const query = `SELECT sequence, ${column} AS json FROM blocks WHERE sequence > ? AND ${filter}
    ORDER BY sequence LIMIT ${PAGE_SIZE}`;
  return async () => {
    const rows = await read((sql) => sql.all<Row>(query, after, ...args));
    after = rows.at(-1)?.sequence ?? after;
    return { lines: linesOf(rows) };
  };
}

/** Every block from now on. */
export async function networkFeed(context: Context, column: Column): Promise<Feed> {
  return sequenceFeed(context, column, await context.changes.refresh());
}

/** The state of each account, now and whenever it has moved on. */
export function accountsFeed(context: Context, publicKeys: Hex[]): Feed {
  const heads = `sequence IN (SELECT ${newest("sequence", "value")} FROM json_each(?))`;
  return sequenceFeed(context, "account_json", 0, heads, JSON.stringify(publicKeys));
}

const UNCLAIMED = `SELECT sequence, amount, timestamp, receivable_json AS json FROM blocks WHERE sequence IN (
  SELECT sequence FROM blocks INDEXED BY unclaimed WHERE unclaimed_by IN (SELECT value FROM json_each(?))
  AND unclaimed_by IS NOT NULL AND amount >= ?`;
const STORED_PAGE = `${UNCLAIMED} AND sequence <= ? AND (amount < ? OR (amount = ? AND sequence > ?))
  ORDER BY amount DESC, sequence LIMIT ${PAGE_SIZE}) ORDER BY amount DESC, sequence`;
const LIVE_PAGE = `${UNCLAIMED} AND sequence > ? ORDER BY sequence LIMIT ${PAGE_SIZE}) ORDER BY sequence`;
/** A node waits for this many future-dated receivables at once, and meanwhile sends nothing that is behind them. */
const MAX_HELD_BACK = 16;

type Unclaimed = Row & { amount: string; timestamp: number };

/** Unclaimed sends, each once and not before its date: first the stored ones, largest first, and then new ones. */
export async function receivablesFeed(context: Context, publicKeys: Hex[], minAmountRaw: bigint): Promise<Feed> {
  const select = (query: string, ...bounds: (string | number)[]) =>
    context.read((sql) => sql.all<Unclaimed>(query, JSON.stringify(publicKeys), sortable(minAmountRaw), ...bounds));
  let lastSequence = await context.changes.refresh();
  let stored: { amount: string; sequence: number } | undefined = { amount: "9".repeat(20), sequence: 0 };
  const nextRows = async () => {
    if (stored) {
      const rows = await select(STORED_PAGE, lastSequence, stored.amount, stored.amount, stored.sequence);
      stored = rows[PAGE_SIZE - 1];
      if (rows.length > 0) return rows;
    }
    const rows = await select(LIVE_PAGE, lastSequence);
    lastSequence = rows.at(-1)?.sequence ?? lastSequence;
    return rows;
  };
  let waiting: Unclaimed[] = [];
  return async () => {
    const fetched = waiting.length < MAX_HELD_BACK ? await nextRows() : [];
    const now = context.clock.now();
    const rows = [...waiting, ...fetched];
    const due: Unclaimed[] = [];
    waiting = [];
    for (const row of rows) (row.timestamp <= now && waiting.length < MAX_HELD_BACK ? due : waiting).push(row);
    const dates = waiting.slice(0, MAX_HELD_BACK).map(({ timestamp }) => timestamp);
    // After any rows there may be more, so the next page is due at once.
    const wakeAt = fetched.length > 0 ? 0 : dates.length > 0 ? Math.min(...dates) : undefined;
    return { lines: linesOf(due), wakeAt };
  };
}

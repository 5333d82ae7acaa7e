import { type InValue, LibsqlError, Sqlite3Client, type Transaction } from "@libsql/client/sqlite3";
import { resolve } from "node:path";
import { pause, systemClock } from "../core/clock.ts";
import type { ErrorCode } from "../core/error_codes.ts";
import { AttoError } from "../core/errors.ts";
import { cannotWrite } from "./private_file.ts";
import { ReusingPool } from "./reusing_pool.ts";
import { WalCheckpointer } from "./wal_checkpointer.ts";

/** Statements inside one transaction. */
export type Sql = {
  all<Row>(sql: string, ...args: InValue[]): Promise<Row[]>;
  /** `all`, for a SELECT on a busy path that seldom finds more than one row. */
  few?<Row>(sql: string, ...args: InValue[]): Promise<Row[]>;
  get<Row>(sql: string, ...args: InValue[]): Promise<Row | undefined>;
  /** Returns the number of rows changed. */
  run(sql: string, ...args: InValue[]): Promise<number>;
  /** Several statements, without arguments. */
  script(sql: string): Promise<void>;
};

/** SQLite, shared with other processes. Transactions take turns and do not nest: await nothing slow inside one. */
export type Database = {
  read<T>(body: (sql: Sql) => Promise<T>): Promise<T>;
  /** On disk when it resolves. `durable: false` skips that wait, for data that can be made again. */
  write<T>(body: (sql: Sql) => Promise<T>, options?: { durable?: boolean }): Promise<T>;
  /** Takes in the log that a killed process may have left, as every write does. */
  foldLogSoon(): void;
  close(): Promise<void>;
};

export const IN_MEMORY = ":memory:";
/** SQLite's own wait blocks the thread, so it is short, and the long wait is ours. */
const BLOCKING_WAIT_MS = 20;
const BUSY_LIMIT_MS = 10_000;
const CHECKPOINT = "PRAGMA wal_checkpoint(TRUNCATE)";

// The driver leaves a prepared statement that met a lock half-run, which fails the next commit. Scripts are always
// finalised, so locks are taken by script, and a statement never has to wait for one.
const BEGIN = {
  read: "SELECT 1 FROM sqlite_schema LIMIT 0",
  durable: "ROLLBACK; PRAGMA synchronous = FULL; BEGIN IMMEDIATE",
  disposable: "ROLLBACK; PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE",
};

/**
 * Names a file to SQLite, with the system's own file layer. The driver's default one takes a read that failed for one
 * that succeeded, and gives whatever its buffer held: a paid request can then look new.
 */
export function databaseUri(path: string): string {
  return `file:${encodeURIComponent(resolve(path))}?vfs=${Deno.build.os === "windows" ? "win32" : "unix"}`;
}

/** Opens the file, creating it for the current user alone. */
export async function openDatabase(path: string): Promise<Database> {
  const pool = new ReusingPool(path === IN_MEMORY ? path : databaseUri(path), BLOCKING_WAIT_MS);
  const client = new Sqlite3Client(pool, "number");
  await connect(client, path);
  let queue: Promise<unknown> = Promise.resolve();
  const inTurn = <T>(task: () => Promise<T>): Promise<T> => {
    const result = queue.then(task);
    queue = result.catch(() => {});
    return result;
  };
  const transact = <T>(begin: string, body: (sql: Sql) => Promise<T>) =>
    untilFree(() => inTurn(() => runTransaction(client, pool, begin, body)));
  const log = new WalCheckpointer(`${resolve(path)}-wal`, () => inTurn(() => client.executeMultiple(CHECKPOINT)));
  return {
    read: (body) => transact(BEGIN.read, body),
    write(body, { durable = true } = {}) {
      // Also before, for a close that comes while it is under way.
      log.soon();
      return transact(durable ? BEGIN.durable : BEGIN.disposable, body).finally(() => log.soon());
    },
    foldLogSoon: () => log.soon(),
    async close() {
      await queue;
      await log.close();
      await inTurn(() => Promise.resolve(client.close()));
    },
  };
}

async function connect(client: Sqlite3Client, path: string): Promise<void> {
  try {
    if (path !== IN_MEMORY) createPrivately(path);
    // On macOS only a full sync reaches the disk itself.
    await untilFree(() =>
      client.executeMultiple("PRAGMA journal_mode = WAL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON")
    );
  } catch (error) {
    client.close();
    // The driver reports a file that it cannot open with a plain Error.
    throw error instanceof AttoError || error instanceof LibsqlError ? error : cannotWrite(path, error);
  }
}

/** SQLite gives its side files the main file's mode. An existing file is not opened: closing it would drop locks. */
function createPrivately(path: string): void {
  try {
    Deno.openSync(path, { createNew: true, write: true, mode: 0o600 }).close();
  } catch (error) {
    if (!(error instanceof Deno.errors.AlreadyExists)) throw error;
  }
}

async function runTransaction<T>(
  client: Sqlite3Client,
  pool: ReusingPool,
  begin: string,
  body: (sql: Sql) => Promise<T>,
): Promise<T> {
  const transaction = await client.transaction("deferred");
  try {
    await transaction.executeMultiple(begin);
    const sql = statements(transaction, pool);
    const { schema_version } = (await sql.get<{ schema_version: number }>("PRAGMA schema_version"))!;
    // Running this script makes the connection read the new schema before anything is prepared.
    if (pool.followSchema(schema_version)) await sql.script(BEGIN.read);
    const result = await body(sql);
    await transaction.executeMultiple("COMMIT");
    return result;
  } finally {
    transaction.close();
  }
}

function statements(transaction: Transaction, pool: ReusingPool): Sql {
  const execute = (sql: string, args: InValue[], wantsOneRow = false) => {
    // The statement runs before `execute` returns, so no other can come between.
    pool.wantsOneRow = wantsOneRow;
    return transaction.execute({ sql, args }).catch((error) => {
      pool.forget();
      throw error;
    });
  };
  const inside: Sql = {
    all: async <Row>(sql: string, ...args: InValue[]) => (await execute(sql, args)).rows as Row[],
    few: (sql, ...args) => fewRows(inside, sql, args),
    get: async <Row>(sql: string, ...args: InValue[]) => (await execute(sql, args, true)).rows[0] as Row | undefined,
    run: async (sql, ...args) => (await execute(sql, args)).rowsAffected,
    script: (sql) => transaction.executeMultiple(sql),
  };
  return inside;
}

/** Each cursor leaks a little memory in the driver, so one is opened only if there is a second row. */
export async function fewRows<Row>(sql: Sql, select: string, args: InValue[]): Promise<Row[]> {
  const counting = `SELECT *, count(*) AS rows_found FROM (SELECT * FROM (${select}) LIMIT 2)`;
  const { rows_found, ...row } = (await sql.get<{ rows_found: number }>(counting, ...args))!;
  if (rows_found > 1) return await sql.all<Row>(select, ...args);
  return rows_found === 1 ? [row as Row] : [];
}

async function untilFree<T>(attempt: () => Promise<T>): Promise<T> {
  const giveUpAt = performance.now() + BUSY_LIMIT_MS;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof LibsqlError)) throw error;
      if (!error.code.startsWith("SQLITE_BUSY") || performance.now() > giveUpAt) throw explain(error);
      await pause(systemClock, 1);
    }
  }
}

function explain(cause: LibsqlError): Error {
  const failure = (code: ErrorCode, message: string) => new AttoError(code, message, { cause });
  if (cause.code.startsWith("SQLITE_BUSY")) {
    return failure("WALLET_BUSY", "Another process is holding the wallet's database. Resume or end it, then retry.");
  }
  if (/^SQLITE_(CORRUPT|NOTADB)/.test(cause.code)) {
    return failure("INVALID_STATE", "The wallet's database is damaged. Keep the files and run `atto-mcp doctor`.");
  }
  if (/^SQLITE_(FULL|IOERR|READONLY|CANTOPEN)/.test(cause.code)) {
    return failure("STORAGE_FAILED", "The wallet's database cannot be written. Check disk space and permissions.");
  }
  return cause;
}

import type Libsql from "libsql";
import { dirname, resolve } from "node:path";
import { delay, systemClock } from "../core/clock.ts";
import { AttoError } from "../core/errors.ts";
import { cannotWrite, probeDirectory, systemCode } from "./disk_problems.ts";
import { driver } from "./driver.ts";
import { preparedStatements, type Sql } from "./statements.ts";
import { WalCheckpointer } from "./wal_checkpointer.ts";

export type { Sql, SqlValue } from "./statements.ts";

/** SQLite, shared with other processes. Transactions run one at a time and do not nest: await nothing slow in one. */
export type Database = {
  read<T>(body: (sql: Sql) => Promise<T>): Promise<T>;
  /** On disk when it resolves. `durable: false` skips that wait, for data that can be made again. */
  write<T>(body: (sql: Sql) => Promise<T>, options?: { durable?: boolean }): Promise<T>;
  /** Checkpoints the log that a killed process may have left, as every write does. */
  foldLogSoon(): void;
  close(): Promise<void>;
};

/** SQLite's URI parameters for opening a file to read it, and a script to run before the first read. */
export type ReadOnlyMode = { parameters: string; setUp: string };

export const IN_MEMORY = ":memory:";
/** SQLite's own wait blocks the thread, so it is short, and the long wait is ours. */
const BLOCKING_WAIT_MS = 20;
export const BUSY_LIMIT_MS = 10_000;
const CHECKPOINT = "PRAGMA wal_checkpoint(TRUNCATE)";
/** Takes a read lock, and makes the connection load the schema if another process has changed it. */
const READ_SCHEMA = "SELECT 1 FROM sqlite_schema LIMIT 0";

// The driver leaves a prepared statement that met a lock half-run, which fails the next commit. Scripts are always
// finalised, so locks are taken by script, and a statement never has to wait for one.
const BEGIN = {
  read: `BEGIN; ${READ_SCHEMA}`,
  durable: "PRAGMA synchronous = FULL; BEGIN IMMEDIATE",
  disposable: "PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE",
};

/**
 * Names a file to SQLite, with the system's own file layer. The driver's default one takes a read that failed for one
 * that succeeded, and gives whatever its buffer held: a paid request can then look new.
 */
export function databaseUri(path: string): string {
  return `file:${encodeURIComponent(resolve(path))}?vfs=${Deno.build.os === "windows" ? "win32" : "unix"}`;
}

/** Opens the file, creating it for the current user alone, unless it is only to be read. */
export async function openDatabase(path: string, readOnly?: ReadOnlyMode): Promise<Database> {
  const connection = readOnly ? connectTo(path, BLOCKING_WAIT_MS, readOnly.parameters) : await connect(path);
  if (readOnly) connection.exec(readOnly.setUp);
  const { sql, forget } = preparedStatements(connection);
  let schemaVersion: number | undefined;
  let queue: Promise<unknown> = Promise.resolve();
  const enqueue = <T>(task: () => T | Promise<T>): Promise<T> => {
    const result = queue.then(task);
    queue = result.catch(() => {});
    return result;
  };
  const runTransaction = async <T>(begin: string, body: (sql: Sql) => Promise<T>) => {
    if (!connection.open) throw new Error("The database is closed");
    try {
      connection.exec(begin);
      const { schema_version } = (await sql.get<{ schema_version: number }>("PRAGMA schema_version"))!;
      if (schema_version !== schemaVersion) {
        forget();
        connection.exec(READ_SCHEMA);
        schemaVersion = schema_version;
      }
      const result = await body(sql);
      connection.exec("COMMIT");
      return result;
    } finally {
      if (connection.inTransaction) connection.exec("ROLLBACK");
    }
  };
  const transact = <T>(begin: string, body: (sql: Sql) => Promise<T>) =>
    untilFree(path, () => enqueue(() => runTransaction(begin, body)));
  const checkpoint = () => enqueue(() => void (connection.open && connection.exec(CHECKPOINT)));
  const log = new WalCheckpointer(`${resolve(path)}-wal`, checkpoint);
  return {
    read: (body) => transact(BEGIN.read, body),
    write(body, { durable = true } = {}) {
      // The checkpoint is also asked for before the write, in case the database is closed during it.
      log.soon();
      return transact(durable ? BEGIN.durable : BEGIN.disposable, body).finally(() => log.soon());
    },
    foldLogSoon: () => log.soon(),
    async close() {
      await queue;
      await log.close();
      await enqueue(() => {
        forget();
        connection.close();
      });
    },
  };
}

/** A bare connection, for a caller that only wants one of SQLite's locks. */
export function connectTo(path: string, blockingWaitMs: number, parameters = ""): Libsql.Database {
  return new (driver())(path === IN_MEMORY ? path : `${databaseUri(path)}${parameters}`, { timeout: blockingWaitMs });
}

/** Whether SQLite refused because another connection holds a lock. */
export function isBusy(error: unknown): boolean {
  return systemCode(error).startsWith("SQLITE_BUSY");
}

async function connect(path: string): Promise<Libsql.Database> {
  let connection: Libsql.Database;
  try {
    if (path !== IN_MEMORY) createPrivately(path);
    connection = connectTo(path, BLOCKING_WAIT_MS);
  } catch (error) {
    if (error instanceof AttoError) throw error;
    throw probeDirectory(dirname(path)) ?? cannotWrite(path, error);
  }
  // On macOS only a full sync reaches the disk itself.
  const settings = "PRAGMA journal_mode = WAL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON";
  try {
    return await untilFree(path, () => connection.exec(settings)).then(() => connection);
  } catch (error) {
    connection.close();
    throw error;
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

async function untilFree<T>(path: string, attempt: () => T | Promise<T>): Promise<T> {
  const giveUpAt = performance.now() + BUSY_LIMIT_MS;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (!systemCode(error).startsWith("SQLITE_")) throw error;
      if (!isBusy(error) || performance.now() > giveUpAt) throw explain(path, error);
      await delay(systemClock, 1);
    }
  }
}

function explain(path: string, cause: unknown): unknown {
  if (isBusy(cause)) {
    const message = "Another process is holding the wallet's database. Resume or end it, then retry.";
    return new AttoError("WALLET_BUSY", message, { cause });
  }
  if (/^SQLITE_(CORRUPT|NOTADB)/.test(systemCode(cause))) {
    const message = "The wallet's database is damaged. Keep the files and run `atto-mcp doctor`.";
    return new AttoError("INVALID_STATE", message, { cause });
  }
  if (!/^SQLITE_(FULL|IOERR|READONLY|CANTOPEN)/.test(systemCode(cause))) return cause;
  // SQLite's codes seldom tell a full disk from a read-only one, so the system is asked.
  return (path === IN_MEMORY ? null : probeDirectory(dirname(path))) ?? cannotWrite(path, cause);
}

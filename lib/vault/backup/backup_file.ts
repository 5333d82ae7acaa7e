import { gunzipSync, gzipSync } from "node:zlib";
import { AttoError, hasCode } from "../../core/errors.ts";
import type { Sql } from "../../storage/database.ts";
import { readSmallFile } from "../../storage/private_file.ts";
import { seal, unseal } from "../keys/sealed.ts";
import type { Profile } from "../db/profile_row.ts";
import { MIGRATIONS } from "../db/schema.ts";

// A backup is gzipped JSON inside the sealed format. It is built in memory, so nothing unencrypted touches the disk.

const KIND = "atto-mcp backup";
/** V8's longest string is a little longer. */
const MAX_BYTES = 500 * 1024 * 1024;

/** `rows` is a JSON array of arrays, which only SQLite parses. */
export type Table = { name: string; columns: string[]; rows: string };
export type Backup = { version: number; madeAt: number; phrase: string; profile: Profile; tables: Table[] };

export async function sealBackup(backup: Backup, passphrase: string): Promise<Uint8Array> {
  return await seal(gzipSync(JSON.stringify({ kind: KIND, ...backup })), passphrase);
}

export function readBackupFile(path: string): Uint8Array {
  let bytes: Uint8Array | null;
  try {
    bytes = readSmallFile(path, MAX_BYTES);
  } catch (cause) {
    const problem = cause instanceof RangeError ? "is not a regular file of at most 500 MiB" : "cannot be read";
    throw new AttoError("INVALID_INPUT", `${path} ${problem}. Check the path and its permissions.`, { cause });
  }
  if (bytes) return bytes;
  throw new AttoError("INVALID_INPUT", `There is no file at ${path}. Check the path.`);
}

export async function unsealBackup(sealed: Uint8Array, passphrase: string): Promise<Backup> {
  let backup: Backup & { kind?: string };
  try {
    backup = JSON.parse(gunzipSync(await unseal(sealed, passphrase), { maxOutputLength: MAX_BYTES }).toString());
  } catch (error) {
    // No cause is kept: a parser's message can quote what it read.
    throw hasCode(error, "WRONG_PASSPHRASE", "STATE_VERSION") ? error : notABackup();
  }
  if (backup?.kind !== KIND) throw notABackup();
  if (backup.version <= MIGRATIONS.length) return backup;
  throw new AttoError("STATE_VERSION", "A newer atto-mcp made this backup. Upgrade atto-mcp to restore it.");
}

export function notABackup(): AttoError {
  const message = "That file is damaged, or was not made by `atto-mcp wallet backup --to`. Use another copy, " +
    "or `atto-mcp wallet import` with the recovery phrase.";
  return new AttoError("INVALID_STATE", message);
}

/** Each table's columns. SQLite's counters come last, since filling the other tables moves them. */
async function layout(sql: Sql): Promise<Map<string, string[]>> {
  const tables = await sql.all<{ name: string; columns: string }>(
    `SELECT name, (SELECT group_concat(name) FROM pragma_table_info(tables.name)) AS columns
     FROM sqlite_schema AS tables WHERE type = 'table' ORDER BY name = 'sqlite_sequence', rowid`,
  );
  return new Map(tables.map(({ name, columns }) => [name, columns.split(",")]));
}

export async function dumpTables(sql: Sql): Promise<Table[]> {
  const tables: Table[] = [];
  for (const [name, columns] of await layout(sql)) {
    const all = await sql.get<{ rows: string }>(`SELECT json_group_array(json_array(${columns})) AS rows FROM ${name}`);
    tables.push({ name, columns, rows: all!.rows });
  }
  return tables;
}

/** Replaces everything in the database. */
export async function loadTables(sql: Sql, tables: Table[]): Promise<void> {
  await sql.script("PRAGMA defer_foreign_keys = ON");
  const known = await layout(sql);
  for (const name of known.keys()) await sql.run(`DELETE FROM ${name}`);
  for (const { name, columns, rows } of tables) {
    // Names from a file go into SQL only if they are the schema's own.
    if (!columns.every((column) => known.get(name)?.includes(column)) || !known.has(name)) throw notABackup();
    const values = columns.map((_, position) => `value ->> ${position}`);
    await sql.run(`DELETE FROM ${name}`);
    await sql.run(`INSERT INTO ${name} (${columns}) SELECT ${values} FROM json_each(?)`, rows);
  }
}

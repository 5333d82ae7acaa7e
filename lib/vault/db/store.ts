import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { AttoError } from "../../core/errors.ts";
import { type Database, IN_MEMORY, openDatabase, type Sql } from "../../storage/database.ts";
import { discard, writePrivateFile } from "../../storage/private_file.ts";
import { newProfile, type Profile, saveProfile } from "./profile_row.ts";
import { MIGRATIONS } from "./schema.ts";

export const DATABASE_FILE = "wallet.sqlite";
/** SQLite takes a missing or emptied file for a new database. This file says that it is not new. */
const HAS_WALLET_FILE = "has-wallet";

const HAS_WALLET_TEXT = `This profile has a wallet, so atto-mcp refuses to start afresh if ${DATABASE_FILE} is lost.\n`;

/** Opens a profile's database, creating it or bringing it up to the current format. */
export async function openStore(path: string, migrations = MIGRATIONS): Promise<Database> {
  const hadWallet = path !== IN_MEMORY && showsWallet(dirname(path));
  // Before SQLite sees it: it would delete the log, which may be all that is left.
  if (hadWallet && isBlank(path)) throw databaseLost();
  const database = await openDatabase(path);
  try {
    if (await database.read(formatVersion) !== migrations.length) {
      await database.write((sql) => migrate(sql, migrations, hadWallet));
    }
    return database;
  } catch (error) {
    await database.close();
    throw error;
  }
}

/** Whether the files beside the database show that it held a wallet. */
export function showsWallet(directory: string): boolean {
  if (existsSync(join(directory, HAS_WALLET_FILE))) return true;
  return existsSync(directory) && [...Deno.readDirSync(directory)].some(({ name }) => /^key-.+\.sealed$/.test(name));
}

/** Keeps `HAS_WALLET_FILE` in step with the profile. A reset may go on to delete the database. */
export function updateHasWalletFile(directory: string, { wallet, flags }: Profile): void {
  const path = join(directory, HAS_WALLET_FILE);
  const hasWallet = wallet !== null && wallet.store !== "play" && !flags.resetPending;
  if (hasWallet === existsSync(path)) return;
  if (hasWallet) writePrivateFile(path, new TextEncoder().encode(HAS_WALLET_TEXT));
  else discard(path);
}

export function isBlank(path: string): boolean {
  return !existsSync(path) || Deno.statSync(path).size === 0;
}

export function databaseLost(): AttoError {
  const message = `This profile had a wallet, but its database, ${DATABASE_FILE}, is missing or empty. Keep the ` +
    "files and run `atto-mcp doctor`.";
  return new AttoError("INVALID_STATE", message);
}

export function newerFormat(): AttoError {
  return new AttoError("STATE_VERSION", "A newer atto-mcp wrote this profile. Upgrade atto-mcp to open it.");
}

export async function formatVersion(sql: Sql): Promise<number> {
  return (await sql.get<{ user_version: number }>("PRAGMA user_version"))!.user_version;
}

/** Replaces every table by the empty ones of that format. It is one commit, which deleting the files could not be. */
export async function recreateTables(sql: Sql, version = MIGRATIONS.length): Promise<void> {
  const tables = await sql.all<{ name: string }>(
    "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite_%' ORDER BY rowid DESC",
  );
  await sql.script("PRAGMA defer_foreign_keys = ON");
  for (const { name } of tables) await sql.script(`DROP TABLE "${name.replaceAll('"', '""')}"`);
  await upgradeTables(sql, 0, MIGRATIONS.slice(0, version));
}

/** Takes the tables from that format to the last of the migrations. */
export async function upgradeTables(sql: Sql, version: number, migrations = MIGRATIONS): Promise<void> {
  for (const migration of migrations.slice(version)) await sql.script(migration);
  await sql.script(`PRAGMA user_version = ${migrations.length}`);
}

async function migrate(sql: Sql, migrations: readonly string[], hadWallet: boolean): Promise<void> {
  // Read again under the write lock: another process may have migrated meanwhile.
  const version = await formatVersion(sql);
  if (version > migrations.length) throw newerFormat();
  if (version < 0 || (version === 0 && await sql.get("SELECT 1 FROM sqlite_schema"))) {
    throw new AttoError("INVALID_STATE", "The wallet's database has lost its format version. Run `atto-mcp doctor`.");
  }
  if (version === 0 && hadWallet) throw databaseLost();
  await upgradeTables(sql, version, migrations);
  if (version === 0) await saveProfile(sql, newProfile());
}

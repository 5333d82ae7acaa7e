import { accessSync, constants, existsSync } from "node:fs";
import { join } from "node:path";
import { AttoError, type Failure, hasCode, toFailure } from "../../core/errors.ts";
import type { Sql } from "../../storage/database.ts";
import { cannotWrite, probeDirectory } from "../../storage/disk_problems.ts";
import { type Profile, readProfile } from "../db/profile_row.ts";
import { MIGRATIONS } from "../db/schema.ts";
import { DATABASE_FILE, databaseLost, isBlank, newerFormat, showsWallet } from "../db/store.ts";
import { readWithoutWriting } from "../db/read_only_db.ts";

/** Reads the profile's database without changing anything. Null if there is none yet. */
export async function readStoredProfile<T>(
  directory: string,
  body: (profile: Profile, sql: Sql) => T | Promise<T>,
): Promise<T | null> {
  const path = join(directory, DATABASE_FILE);
  requireAccess(directory);
  const hadWallet = showsWallet(directory);
  const found = isBlank(path) ? null : await readWithoutWriting(path, async (sql, version) => {
    if (version > MIGRATIONS.length) throw newerFormat();
    if (version > 0) return { value: await body(await readProfile(sql), sql) };
    if (await sql.get("SELECT 1 FROM attached.sqlite_schema")) throw damaged("has lost its format version");
    return null;
  });
  if (!found && hadWallet) throw databaseLost();
  return found ? found.value : null;
}

/** Why nothing can be written to this existing directory's profile. Null if it can. */
export function writeProblem(directory: string): AttoError | null {
  const path = join(directory, DATABASE_FILE);
  const problem = probeDirectory(directory);
  try {
    if (!problem && existsSync(path)) accessSync(path, constants.W_OK);
    return problem;
  } catch (cause) {
    return cannotWrite(path, cause);
  }
}

/** Why `readStoredProfile` failed. */
export function explainProfile(error: unknown): Failure {
  if (
    hasCode(
      error,
      "STATE_VERSION",
      "WALLET_BUSY",
      "PROFILE_ACCESS_DENIED",
      "PROFILE_STATE_INVALID",
      "NATIVE_MODULE_UNAVAILABLE",
    )
  ) {
    return toFailure(error);
  }
  if (!hasCode(error, "INVALID_STATE")) return toFailure(damaged("cannot be read"));
  return { code: "PROFILE_STATE_INVALID", message: error.message };
}

function damaged(what: string): AttoError {
  return new AttoError("PROFILE_STATE_INVALID", `The wallet's database ${what}.`);
}

/** Asks the system instead of trying: closing a database's file would drop this process's locks on it. */
function requireAccess(directory: string): void {
  const { R_OK, X_OK } = constants;
  const path = join(directory, DATABASE_FILE);
  try {
    if (!Deno.statSync(directory).isDirectory) throw new Deno.errors.NotADirectory();
    accessSync(directory, R_OK | X_OK);
    if (existsSync(path)) accessSync(path, R_OK);
  } catch (cause) {
    if (cause instanceof Deno.errors.NotFound) return;
    const message = "The profile is not a directory that this user can read, with all its files.";
    throw new AttoError("PROFILE_ACCESS_DENIED", message, { cause });
  }
}

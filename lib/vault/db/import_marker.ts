import { existsSync } from "node:fs";
import { join } from "node:path";
import { writePrivateFile } from "../../storage/private_file.ts";

/** The database of `@attocash/mcp` and `@attocash/cli`, "the original", which may share a profile's directory. */
export const ORIGINAL_STATE_FILE = "state.sqlite";
/** A file, not a row: it must outlive the database that a reset deletes. */
export const NEVER_IMPORT_FILE = "never-import";

const EXPLANATION = `While this file exists, atto-mcp ignores ${ORIGINAL_STATE_FILE} in this directory.\n`;

/** From now on the original's files here are ignored. It is on disk when this returns. */
export function markNeverImport(directory: string): void {
  writePrivateFile(join(directory, NEVER_IMPORT_FILE), new TextEncoder().encode(EXPLANATION));
}

export function isMarkedNeverImport(directory: string): boolean {
  return existsSync(join(directory, NEVER_IMPORT_FILE));
}

export function hasOriginal(directory: string): boolean {
  return existsSync(join(directory, ORIGINAL_STATE_FILE));
}

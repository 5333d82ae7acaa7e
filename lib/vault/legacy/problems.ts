import type { ErrorCode } from "../../core/error_codes.ts";
import { AttoError } from "../../core/errors.ts";
import { NEVER_IMPORT_FILE, ORIGINAL_STATE_FILE } from "../db/import_marker.ts";
import type { KeychainEntry } from "../keys/keychain.ts";

export const CANNOT_SEE_OURS = "@attocash/mcp and `atto` cannot see payments made here: their limits do not count " +
  "them, and they would pay the same request ID again. Stop using them on this directory.";

const GIVE_UP = `To go on without that program's data, create an empty file named ${NEVER_IMPORT_FILE} beside it.`;

function problem(code: ErrorCode, text: string, cause?: unknown): AttoError {
  return new AttoError(code, `Nothing was taken in from the @attocash/mcp profile in this directory. ${text}`, {
    cause,
  });
}

/** `what` is our own wording: the data may hold secrets, so none of it is quoted. */
export function damaged(what: string, cause?: unknown): AttoError {
  const text = `Its ${ORIGINAL_STATE_FILE} is damaged or unreadable: ${what}. Check its permissions, or restore it ` +
    `and its -wal file from a backup. ${GIVE_UP}`;
  return problem("INVALID_STATE", text, cause);
}

export function unknownVersion(version: number): AttoError {
  return problem("STATE_VERSION", `Its ${ORIGINAL_STATE_FILE} has the unknown format ${version}. Upgrade atto-mcp.`);
}

export function stillRunning(): AttoError {
  return problem("WALLET_BUSY", "That program is running on it. Close its MCP clients and commands, then start again.");
}

export function resetCutShort(): AttoError {
  const text = "A reset of it was cut short. Finish that with its own `atto wallet reset`, then start again.";
  return problem("WALLET_RESET_REQUIRED", text);
}

export function secretProblem(code: ErrorCode, what: string, { service, account }: KeychainEntry): AttoError {
  const text = `The keychain entry with service "${service}" and account ${account} ${what}. The entry is named ` +
    "after the directory's path: if it was moved or is spelled differently, use the old path. Otherwise put the " +
    "recovery phrase back in that entry, or import the phrase into another profile with --profile NAME.";
  return problem(code, text);
}

export function keychainProblem(cause: AttoError): AttoError {
  // The advice to use a key file instead is no help with a phrase that is already in the keychain.
  const text = `${cause.message.replace(/ On a server .*/, "")} It is tried again at the next start.`;
  return new AttoError(cause.code, problem(cause.code, text).message, cause);
}

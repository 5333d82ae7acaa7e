import type { Failure } from "../core/errors.ts";
import { aimHints } from "../core/hints.ts";
import { ownerArguments, programCommand } from "../core/owner_command.ts";
import { ownerMessage } from "../presenters/failures.ts";
import { COMMANDS } from "../tools/generated/commands.ts";
import type { Owner } from "../vault/owner_api.ts";

/** The text with each command that it suggests aimed at this wallet. */
export function aimed({ vault }: Owner, text: string): string {
  return aimHints(text, ownerArguments(vault.directory, []), programCommand());
}

export function inOwnersWords(owner: Owner, failure: Failure): string {
  return aimed(owner, ownerMessage(failure, COMMANDS));
}

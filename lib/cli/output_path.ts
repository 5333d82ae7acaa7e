import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { plainText } from "../core/plain_text.ts";
import { resolveTypedPath } from "../storage/profile_paths.ts";
import { usageError } from "./arguments.ts";

/** The file that a flag names for output, checked before any work is done or paid for. It may exist already. */
export function outputPath(typed: string, flag: string): string {
  const path = resolveTypedPath(typed, `--${flag}`);
  const refuse = (why: string) => usageError(`${plainText(path)} ${why}`, flag);
  if (!existsSync(dirname(path)) || !Deno.statSync(dirname(path)).isDirectory) {
    throw refuse("is in a folder that does not exist. Create it, or name another.");
  }
  if (existsSync(path) && !Deno.statSync(path).isFile) throw refuse(`is not a file. Give --${flag} a file's name.`);
  return path;
}

import { resolve } from "node:path";
import { isSameFile, ownCommandLine } from "../core/owner_command.ts";
import { PASSPHRASE_VARIABLE } from "../vault/owner_api.ts";
import { resolveTypedPath } from "../storage/profile_paths.ts";

export type Launch = { command: string; args: string[]; env?: Record<string, string> };

/** Folders named for a version, and the link that the package manager keeps pointed at the newest. */
const VERSIONED_FOLDERS: [RegExp, string][] = [
  [/^(.*)\/Cellar\/([^/]+)\/[^/]+\//, "$1/opt/$2/"], // Homebrew
  [/^(.*[\\/]apps[\\/][^\\/]+[\\/])[^\\/]+(?=[\\/])/i, "$1current"], // Scoop
];

/** What an MCP client must run to serve this profile. It needs no PATH and no working directory. */
export function serverLaunch(directory: string): Launch {
  return launchWith(["--data-dir", resolve(directory)]);
}

export function launchWith(flags: string[]): Launch {
  const [command, ...args] = ownCommandLine();
  return { command: lastingPath(command!), args: [...args, ...flags] };
}

/** The value that a client's entry gives a flag, as `--flag value` or `--flag=value`. */
export function flagIn(entry: { args?: unknown } | undefined, flag: string): string | undefined {
  return new RegExp(`(?:^|\n)${flag}[\n=](.+)`).exec([entry?.args].flat().join("\n"))?.[1];
}

/** Clients start servers without the user's variables, so the passphrase file's path has to go in the entry. */
export function passphraseEnvironment(): Pick<Launch, "env"> {
  const file = Deno.env.get(PASSPHRASE_VARIABLE);
  return file ? { env: { [PASSPHRASE_VARIABLE]: resolveTypedPath(file, PASSPHRASE_VARIABLE) } } : {};
}

/** The playground's entry names no directory, so a variable that moves it has to go along too. */
export function playgroundEnvironment(): Pick<Launch, "env"> {
  const XDG_DATA_HOME = Deno.env.get("XDG_DATA_HOME");
  return XDG_DATA_HOME ? { env: { XDG_DATA_HOME } } : {};
}

/** The name of this file that an upgrade by Homebrew or Scoop will keep. */
export function lastingPath(path: string): string {
  const candidates = VERSIONED_FOLDERS.map(([folder, link]) => path.replace(folder, link));
  return candidates.find((candidate) => candidate !== path && isSameFile(candidate, path)) ?? path;
}

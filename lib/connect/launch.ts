import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { PASSPHRASE_VARIABLE } from "../vault/keys/passphrase_variable.ts";
import { resolveTypedPath } from "../storage/profile_paths.ts";

export type Launch = { command: string; args: string[]; env?: Record<string, string> };

/** Folders named for a version, and the link that the package manager keeps pointed at the newest. */
const VERSIONED_FOLDERS: [RegExp, string][] = [
  [/^(.*)\/Cellar\/([^/]+)\/[^/]+\//, "$1/opt/$2/"], // Homebrew
  [/^(.*[\\/]apps[\\/][^\\/]+[\\/])[^\\/]+(?=[\\/])/i, "$1current"], // Scoop
];

/** What an MCP client must run to serve this profile. It needs no PATH and no working directory. */
export function serverLaunch(directory: string): Launch {
  const [command, ...args] = ownCommandLine();
  return { command: lastingPath(command!), args: [...args, "--data-dir", resolve(directory)] };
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

function ownCommandLine(): string[] {
  if (Deno.build.standalone) return [Deno.execPath()];
  // The npm launcher runs a copy of the source, which an upgrade replaces, and so names itself.
  const [node, launcher] = [Deno.env.get("ATTO_LAUNCHER_NODE"), Deno.env.get("ATTO_LAUNCHER")];
  if (node && launcher) return [node, launcher];
  const inRoot = (name: string) => fileURLToPath(new URL(`../../${name}`, import.meta.url));
  return [
    Deno.execPath(),
    "run",
    "--quiet",
    "--no-prompt",
    "-P=atto",
    "--config",
    inRoot("deno.json"),
    inRoot("main.ts"),
  ];
}

/** The name of this file that an upgrade by Homebrew or Scoop will keep. */
export function lastingPath(path: string): string {
  const candidates = VERSIONED_FOLDERS.map(([folder, link]) => path.replace(folder, link));
  return candidates.find((candidate) => candidate !== path && isSameFile(candidate, path)) ?? path;
}

function isSameFile(one: string, other: string): boolean {
  try {
    return Deno.realPathSync(one) === Deno.realPathSync(other);
  } catch {
    return false;
  }
}

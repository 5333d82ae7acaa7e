import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, posix, resolve, win32 } from "node:path";
import { AttoError } from "../core/errors.ts";
import { quoteForShell } from "../core/owner_command.ts";
import { adviceFor } from "./disk_problems.ts";
import { ensurePrivateDirectory, readSmallFile, writePrivateFile } from "./private_file.ts";

export type ProfileChoice = { dataDir?: string; profile?: string; playground?: boolean };
export type NamedProfile = { name: string; directory: string; isDefault: boolean };
type Host = { os: typeof Deno.build.os; home: string; variable(name: string): string | undefined };

/** The original's dedicated MCP directory is `profiles/mcp`, so named profiles sit beside it. */
const FIRST_PROFILE = "mcp";
const DEFAULT_FILE = "default-profile";
/** Files that show a wallet in a directory: ours, and the original's. */
const WALLET_SIGNS = ["has-wallet", "state.sqlite"];
const NAME = /^[a-z0-9][a-z0-9_-]{0,39}$/;
const WINDOWS_DEVICE = /^(con|prn|aux|nul|com\d|lpt\d)$/;
/** How shells and MCP clients spell the home directory at the start of a path. */
const HOME = /^(~|\$HOME|\$env:USERPROFILE|\$\{(env:)?(HOME|USERPROFILE|userHome)\}|%(HOME|USERPROFILE)%)(?=$|[\\/])/i;
/** A path up to the end of the first name in it that holds `${NAME}`, `$NAME` or `%NAME%`. */
const UP_TO_VARIABLE = /^.*?(\$\{[^}]+\}|\$[a-z_]|%[a-z_][\w()]{2,}%)[^\\/]*/i;
/** Where a snap or a Flatpak points its own programs, and every terminal that it opens, for their data. */
const SNAP_DATA = /\/snap\/[^/]+\/(x?\d+|current|common)\/\.local\/share$/;
const FLATPAK_DATA = /\/\.var\/app\/[^/]+\/data$/;

/** The absolute directory that the options choose. Nothing is created. */
export function resolveProfile({ dataDir, profile, playground }: ProfileChoice = {}): string {
  if ([dataDir !== undefined, profile !== undefined, playground].filter(Boolean).length > 1) {
    throw new AttoError("INVALID_INPUT", "Give only one of --data-dir, --profile and --playground.");
  }
  if (dataDir !== undefined) return resolveTypedPath(dataDir, "--data-dir");
  if (playground) return join(dataRoot(), "playground");
  return directoryOf(profile === undefined ? defaultName() : parseProfileName(profile));
}

/**
 * Makes a path absolute. No shell has expanded one in a client's configuration, so a leading `~` or `${HOME}` is
 * expanded here. Symlinks and case stay as typed, because the original files its secret under a hash of this spelling.
 * No error repeats the text, which could be a passphrase that was put in the wrong place.
 */
export function resolveTypedPath(text: string, source: string): string {
  const refuse = (why: string) => new AttoError("INVALID_INPUT", `${source} ${why}`);
  if (text.trim() === "" || text.includes("\0")) throw refuse("needs a path.");
  const spelled = text.replace(HOME, () => homedir());
  if (spelled.startsWith("~")) throw refuse("takes ~/ for your own home, but not ~name. Write the full path.");
  const path = resolve(spelled);
  if (isForbidden(path)) throw refuse(`cannot be used. ${adviceFor("unsupported-path")}`);
  // Any other variable may differ between a client and a terminal. A folder that really has such a name is fine.
  const literal = UP_TO_VARIABLE.exec(spelled)?.[0];
  if (literal !== undefined && !(/[\\/]/.test(literal) && existsSync(literal))) {
    throw refuse("holds a variable, such as ${NAME}, $NAME or %NAME%, that nothing has expanded. Write the full path.");
  }
  return path;
}

/** Short of every permission, which this program never has, Deno refuses UNC paths and those under /dev and /proc. */
function isForbidden(path: string): boolean {
  try {
    Deno.lstatSync(path);
    return false;
  } catch (error) {
    return error instanceof Deno.errors.NotCapable;
  }
}

/** The name of this directory's profile, if it is a named one that was never made. The first one need not exist. */
export function unknownProfileName(directory: string): string | undefined {
  const name = basename(directory);
  const isNamed = dirname(directory) === join(dataRoot(), "profiles") && name !== FIRST_PROFILE;
  return isNamed && !existsSync(directory) ? name : undefined;
}

export function profileNotFound(name: string): AttoError {
  const message = `There is no profile ${name}. Check its name, or make it with \`atto-mcp --profile ${name} setup\`.`;
  return new AttoError("PROFILE_NOT_FOUND", message);
}

/** Whether the directory belongs to a snap or Flatpak, which other terminals do not look in, and which may be deleted. */
export function isInAppFolder(directory: string): boolean {
  const base = directory.split("/atto-mcp/")[0]!;
  return SNAP_DATA.test(base) || FLATPAK_DATA.test(base);
}

/** In lower case, so that a name means one wallet whether or not the file system tells cases apart. */
export function parseProfileName(text: string): string {
  const name = text.trim().toLowerCase();
  if (isProfileName(name)) return name;
  throw new AttoError(
    "INVALID_INPUT",
    "A profile name is up to 40 letters, digits, - and _, starts with a letter or digit, and is not a Windows " +
      "device such as con. For a path, use --data-dir.",
  );
}

/** The flags that choose this profile again; none for the default. */
export function profileFlags({ dataDir, profile, playground }: ProfileChoice): string {
  const words = playground
    ? ["--playground"]
    : profile
    ? ["--profile", profile]
    : dataDir
    ? ["--data-dir", resolveProfile({ dataDir })]
    : [];
  return words.map((word) => quoteForShell(word)).join(" ");
}

/** The named profiles that exist, by name. */
export function listProfiles(): NamedProfile[] {
  const chosen = defaultName();
  return existingNames().flatMap((name) =>
    directoriesOf(name).map((directory) => ({ name, directory, isDefault: name === chosen }))
  );
}

/** The name of a profile that exists, or of the first one, which need not. */
export function requireProfile(text: string): string {
  const name = parseProfileName(text);
  if (name === FIRST_PROFILE || existsSync(directoryOf(name))) return name;
  throw profileNotFound(name);
}

/** Chooses the profile that is used when no option names one. */
export function setDefaultProfile(text: string): void {
  const name = requireProfile(text);
  ensurePrivateDirectory(dataRoot());
  writePrivateFile(join(dataRoot(), DEFAULT_FILE), new TextEncoder().encode(`${name}\n`));
}

/** Where `@attocash/mcp` and `@attocash/cli` keep their profiles. */
export function originalDirectories(
  { os, home, variable }: Host = { os: Deno.build.os, home: homedir(), variable: (name) => Deno.env.get(name) },
): { legacy: string; standardCli: string } {
  const under = (path: typeof posix, base: string, legacy = "Atto MCP", standardCli = "Atto CLI") => ({
    legacy: path.resolve(base, legacy),
    standardCli: path.resolve(base, standardCli),
  });
  if (os === "windows") return under(win32, variable("LOCALAPPDATA") || win32.join(home, "AppData/Local"));
  if (os === "darwin") return under(posix, posix.join(home, "Library/Application Support"));
  return under(posix, variable("XDG_DATA_HOME") || posix.join(home, ".local/share"), "atto-mcp", "atto-cli");
}

function isProfileName(name: string): boolean {
  return NAME.test(name) && !WINDOWS_DEVICE.test(name);
}

/** The folder of the named profiles. It is the same from every terminal, also one inside a snap or a Flatpak. */
function dataRoot(): string {
  if (["windows", "darwin"].includes(Deno.build.os)) return originalDirectories().legacy;
  const chosen = Deno.env.get("XDG_DATA_HOME");
  // The XDG specification says to ignore a relative one, which would name another folder in each working directory.
  const base = resolve(chosen?.startsWith("/") ? chosen : join(homedir(), ".local/share"));
  const outside = base.replace(SNAP_DATA, "/.local/share").replace(FLATPAK_DATA, "/.local/share");
  // A Flatpak that cannot see the real home is given an empty one in memory, where a wallet would be lost.
  return join(FLATPAK_DATA.test(base) && !existsSync(outside) ? base : outside, "atto-mcp");
}

/** `dataRoot`, and the folder that the environment names if that is another: profiles were made there before. */
function roots(): string[] {
  return [...new Set([dataRoot(), originalDirectories().legacy])];
}

/** Those that hold a wallet of that name, or else the one where it would be made. */
function directoriesOf(name: string): string[] {
  const candidates = roots().map((root) => join(root, "profiles", name));
  const used = candidates.filter((directory) => WALLET_SIGNS.some((file) => existsSync(join(directory, file))));
  const isLinked = used.length === 2 && Deno.realPathSync(used[0]!) === Deno.realPathSync(used[1]!);
  return used.length === 0 || isLinked ? [candidates[0]!] : used;
}

function directoryOf(name: string): string {
  const used = directoriesOf(name);
  if (used.length === 1) return used[0]!;
  const message = `Two wallets are named ${name}: ${used[0]}, and ${used[1]}, which only this terminal's ` +
    "environment points to. Say which one you mean with --data-dir.";
  throw new AttoError("PROFILE_CONFLICT", message);
}

function existingNames(): string[] {
  const folders = roots().map((root) => join(root, "profiles")).filter((folder) => existsSync(folder));
  const entries = folders.flatMap((folder) => [...Deno.readDirSync(folder)]);
  return [...new Set(entries.filter(({ isFile, name }) => !isFile && isProfileName(name)).map(({ name }) => name))]
    .sort();
}

function defaultName(): string {
  const paths = roots().map((root) => join(root, DEFAULT_FILE));
  const path = paths.find((each) => existsSync(each)) ?? paths[0]!;
  try {
    const bytes = readSmallFile(path, 256);
    return bytes ? parseProfileName(new TextDecoder().decode(bytes)) : FIRST_PROFILE;
  } catch (cause) {
    // Carrying on with another profile could spend from the wrong wallet.
    throw new AttoError("INVALID_STATE", `No profile name can be read from ${path}. Fix or delete that file.`, {
      cause,
    });
  }
}

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, posix, resolve, sep, win32 } from "node:path";
import { AttoError } from "../core/errors.ts";
import { quoteForShell } from "../core/owner_command.ts";
import { ensurePrivateDirectory, readSmallFile, writePrivateFile } from "./private_file.ts";

export type ProfileChoice = { dataDir?: string; profile?: string; playground?: boolean };
export type NamedProfile = { name: string; directory: string; isDefault: boolean };
type Host = { os: typeof Deno.build.os; home: string; variable(name: string): string | undefined };

/** The original's dedicated MCP directory is `profiles/mcp`, so named profiles sit beside it. */
const FIRST_PROFILE = "mcp";
const DEFAULT_FILE = "default-profile";
const NAME = /^[a-z0-9][a-z0-9_-]{0,39}$/;
const WINDOWS_DEVICE = /^(con|prn|aux|nul|com\d|lpt\d)$/;

/** The absolute directory that the options choose. Nothing is created. */
export function resolveProfile({ dataDir, profile, playground }: ProfileChoice = {}): string {
  if ([dataDir !== undefined, profile !== undefined, playground].filter(Boolean).length > 1) {
    throw new AttoError("INVALID_INPUT", "Give only one of --data-dir, --profile and --playground.");
  }
  if (dataDir !== undefined) return resolveTypedPath(dataDir, "--data-dir");
  if (playground) return join(originalDirectories().legacy, "playground");
  return directoryOf(profile === undefined ? defaultName() : parseProfileName(profile));
}

/**
 * Makes a path absolute, with the leading `~` that no shell has expanded in a client's configuration. Symlinks and
 * case stay as typed, because the original files its secret under a hash of this spelling.
 */
export function resolveTypedPath(text: string, source: string): string {
  if (text.trim() === "" || text.includes("\0")) throw new AttoError("INVALID_INPUT", `${source} needs a path.`);
  if (!text.startsWith("~")) return resolve(text);
  if ([undefined, "/", sep].includes(text[1])) return resolve(join(homedir(), text.slice(1)));
  throw new AttoError("INVALID_INPUT", `${source} takes ~/ for your own home, but not ~name. Write the full path.`);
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
  return existingNames().map((name) => ({ name, directory: directoryOf(name), isDefault: name === chosen }));
}

/** The name of a profile that exists, or of the first one, which need not. */
export function requireProfile(text: string): string {
  const name = parseProfileName(text);
  if (name === FIRST_PROFILE || existsSync(directoryOf(name))) return name;
  const message = `There is no profile ${name}. Check its name, or make it with \`atto-mcp --profile ${name} setup\`.`;
  throw new AttoError("PROFILE_NOT_FOUND", message);
}

/** Chooses the profile that is used when no option names one. */
export function setDefaultProfile(text: string): void {
  const name = requireProfile(text);
  const { legacy } = originalDirectories();
  ensurePrivateDirectory(legacy);
  writePrivateFile(join(legacy, DEFAULT_FILE), new TextEncoder().encode(`${name}\n`));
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

function directoryOf(name: string): string {
  return join(originalDirectories().legacy, "profiles", name);
}

function existingNames(): string[] {
  try {
    const entries = [...Deno.readDirSync(join(originalDirectories().legacy, "profiles"))];
    return entries.filter(({ isFile, name }) => !isFile && isProfileName(name)).map(({ name }) => name).sort();
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return [];
    throw error;
  }
}

function defaultName(): string {
  const path = join(originalDirectories().legacy, DEFAULT_FILE);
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

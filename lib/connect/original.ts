/** Finding what is left of @attocash/mcp: its entries in clients' files, and its command, which has our name. */
import { existsSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, delimiter, join, resolve } from "node:path";
import { originalDirectories } from "../storage/profile_paths.ts";
import type { Client } from "./clients.ts";
import { listEntries } from "./config_file.ts";
import { isTable, type Table } from "./format.ts";
import { flagIn } from "./launch.ts";

const PACKAGE = /@attocash[\\/]mcp(?![\w.-])/;
const COMMAND = "atto-mcp";
const MAX_SHIM_BYTES = 8192;

export type OriginalEntry = {
  /** With the format of the place in its file that holds the entry. */
  client: Client;
  name: string;
  /** As the entry spells it. The original's keychain entry is named after that spelling. */
  dataDir: string;
  /** The same, as a client would expand it. */
  directory: string;
};

/** The entries of these clients that run the original. */
export function findOriginalEntries(clients: Client[]): OriginalEntry[] {
  return clients.flatMap(listEntries).filter(({ entry }) => runsOriginal(entry)).map(({ client, name, entry }) => {
    const env = isTable(entry.env) ? entry.env : {};
    const variable = (key: string) => typeof env[key] === "string" ? env[key] : Deno.env.get(key);
    const home = variable("HOME") ?? homedir();
    const dataDir = flagIn({ args: wordsOf(entry) }, "--data-dir") ??
      join(originalDirectories({ os: Deno.build.os, home, variable }).legacy, "profiles", "mcp");
    const expanded = dataDir.replace(/^~(?=[\\/]|$)|\$\{userHome\}/, () => home)
      .replace(/\$\{(?:env:)?(\w+)\}/g, (whole, key) => variable(key) ?? whole);
    return { client, name, dataDir, directory: resolve(`${entry.cwd ?? ""}`, expanded) };
  });
}

/** The command and its arguments. One that is a line for a shell, as after `sh -c`, is split into its own words. */
function wordsOf({ command, args = [] }: Table): string[] {
  return [command, args].flat().map(String).flatMap((word) => {
    if (!PACKAGE.test(word) || !/\s--data-dir/.test(word)) return word;
    return word.match(/(?:"[^"]*"|'[^']*'|\S)+/g)!.map((part) => part.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
  });
}

function runsOriginal(entry: Table): boolean {
  const isItsCommand = (word: string) =>
    word === COMMAND ? originalCommand() !== undefined : basename(word).startsWith(COMMAND) && isOriginalProgram(word);
  return wordsOf(entry).some((word) => PACKAGE.test(word) || isItsCommand(word));
}

/** The file that typing `atto-mcp` runs, if that is the original's. */
export function originalCommand(): string | undefined {
  const first = (Deno.env.get("PATH") ?? "").split(delimiter).filter(Boolean)
    .flatMap((folder) => ["", ".exe", ".cmd"].map((ending) => join(folder, COMMAND + ending)))
    .find(isFile);
  return first && isOriginalProgram(first) ? first : undefined;
}

/** npm installs a command as a link into its package, or on Windows as a short script that names the package. */
function isOriginalProgram(path: string): boolean {
  if (!isFile(path)) return false;
  if (PACKAGE.test(realpathSync(path))) return true;
  return statSync(path).size <= MAX_SHIM_BYTES &&
    /node_modules[\\/]@attocash[\\/]mcp[\\/]/.test(Deno.readTextFileSync(path));
}

const isFile = (path: string) => existsSync(path) && statSync(path).isFile();

export function isSameDirectory(one: string, other: string): boolean {
  const real = (path: string) => existsSync(path) ? realpathSync(path) : path;
  return real(one) === real(other);
}

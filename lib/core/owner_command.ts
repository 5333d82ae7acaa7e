import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { plainText } from "./plain_text.ts";

export const SHELL = Deno.build.os === "windows" ? "powershell" : "posix";

export function quoteForShell(word: string, shell: typeof SHELL = SHELL): string {
  if (shell === "posix") return /^[\w@%+:,./=-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
  // PowerShell ends a quoted string at typographic quotes too, and reads some bare words as numbers.
  return /^-{0,2}[a-z][a-z-]*$/i.test(word) ? word : `'${word.replace(/['‘’‚‛]/g, "$&$&")}'`;
}

/** What starts this program again from any directory, with no PATH. */
export function ownCommandLine(): string[] {
  if (Deno.build.standalone) return [Deno.execPath()];
  // The npm launcher runs a copy of the source, which an upgrade replaces, and so names itself.
  const [node, launcher] = [Deno.env.get("ATTO_LAUNCHER_NODE"), Deno.env.get("ATTO_LAUNCHER")];
  return node && launcher ? [node, launcher] : sourceCommandLine();
}

/** Runs this very source. Its packages are installed already, so Deno need not ask the registry about them. */
export function sourceCommandLine(): string[] {
  const inRoot = (name: string) => fileURLToPath(new URL(`../../${name}`, import.meta.url));
  const flags = ["--quiet", "--no-prompt", "-P=atto", "--no-lock", "--node-modules-dir=manual"];
  return [Deno.execPath(), "run", ...flags, "--config", inRoot("deno.json"), inRoot("main.ts")];
}

export function isSameFile(one: string, other: string): boolean {
  try {
    return Deno.realPathSync(one) === Deno.realPathSync(other);
  } catch {
    return false;
  }
}

let program: string | undefined;

/** How the owner starts this program in a shell: `atto-mcp` if that name leads to it, and otherwise its full command. */
export function programCommand(): string {
  if (program) return program;
  const words = ownCommandLine();
  // The folder that npx puts on the PATH is there only for this run.
  const folders = (Deno.env.get("PATH") ?? "").split(delimiter).filter((folder) => !folder.includes("node_modules"));
  const name = SHELL === "posix" ? "atto-mcp" : "atto-mcp.exe";
  if (folders.some((folder) => isSameFile(join(folder, name), words.at(-1)!))) return program = "atto-mcp";
  return program = (SHELL === "posix" ? "" : "& ") + words.map((word) => quoteForShell(word)).join(" ");
}

/** What follows the program's name. The words may be an agent's, so none can become an option or shell syntax. */
export function ownerArguments(directory: string, words: string[], operand?: string): string {
  const tail = operand === undefined ? [] : operand.startsWith("-") ? ["--", operand] : [operand];
  // A terminal acts on control characters before any shell sees the quotes.
  return ["--data-dir", directory, ...[...words, ...tail].map(plainText)].map((word) => quoteForShell(word)).join(" ");
}

/** A line that the owner can paste. */
export function ownerCommand(directory: string, words: string[], operand?: string): string {
  return `${programCommand()} ${ownerArguments(directory, words, operand)}`;
}

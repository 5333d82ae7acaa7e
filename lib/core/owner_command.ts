import { plainText } from "./plain_text.ts";

export const SHELL = Deno.build.os === "windows" ? "powershell" : "posix";

export function quoteForShell(word: string, shell: typeof SHELL = SHELL): string {
  if (shell === "posix") return /^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
  // PowerShell ends a quoted string at typographic quotes too, and reads some bare words as numbers.
  return /^-{0,2}[a-z][a-z-]*$/i.test(word) ? word : `'${word.replace(/['‘’‚‛]/g, "$&$&")}'`;
}

/** A line that the owner can paste. The words may be an agent's, so none can become an option or shell syntax. */
export function ownerCommand(directory: string, words: string[], operand?: string): string {
  const tail = operand === undefined ? [] : operand.startsWith("-") ? ["--", operand] : [operand];
  // A terminal acts on control characters before any shell sees the quotes.
  return ["atto-mcp", "--data-dir", directory, ...[...words, ...tail].map(plainText)].map((word) => quoteForShell(word))
    .join(" ");
}

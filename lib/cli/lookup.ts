import { COMMANDS } from "../tools/generated/commands.ts";
import type { Command } from "./command.ts";
import { MODULES } from "./registry.ts";

/** The words of every command. Knowing them loads none. */
export const ALL_WORDS = [
  ...new Set([...MODULES.flatMap(([words]) => words), ...COMMANDS.map(({ words }) => words.join(" ")), "completions"]),
];

/** The commands that start with this word and have another. */
export function groupOf(word: string): string[] {
  return ALL_WORDS.filter((words) => words.startsWith(`${word} `));
}

/** The longest command that these words start with. */
export function matchWords(typed: string[]): string | undefined {
  if (typed[0]?.includes(" ")) return undefined;
  return [2, 1].map((count) => typed.slice(0, count).join(" ")).find((words) => ALL_WORDS.includes(words));
}

/** A hand-written command wins over the tool's of the same words. */
export async function loadCommand(words: string): Promise<Command> {
  if (words === "completions") {
    return (await import("./commands/completions.ts")).completionsCommand({
      allWords: ALL_WORDS,
      groupOf,
      loadCommand,
    });
  }
  const load = MODULES.find(([known]) => known.includes(words))?.[1];
  if (load) return (await load()).commands.find((command) => command.words === words)!;
  return (await import("./tool_command.ts")).toolCommand(words);
}

import { parseArgs } from "node:util";
import { AttoError } from "../core/errors.ts";
import type { ProfileChoice } from "../storage/profile_paths.ts";
import type { Command, Option } from "./command.ts";
import type { Arguments } from "./context.ts";
import { closest, didYouMean } from "./suggest.ts";

// No message here repeats a value or an operand: it could be a phrase or passphrase typed in the wrong place.

/** An unknown option is named only if it is spelled as flags are. */
const FLAG_SPELLING = /^--?[a-z][a-zA-Z_-]{0,24}$/;
/** The flags for which empty text is a real value. For any other it is most likely a shell variable that is not set. */
const MAY_BE_EMPTY = ["message", "message-hex", "reason", "memo", "search"];

export const GLOBAL_OPTIONS: Record<string, Option> = {
  "data-dir": { value: "DIR", help: "Use the profile in this directory" },
  profile: { value: "NAME", help: "Use the profile of this name" },
  playground: { help: "Use a wallet with play money, on a ledger of its own" },
  json: { help: 'Print one line: {"result": …} or {"error": …}' },
  help: { help: "Show help (also -h)" },
  version: { help: "Show the version" },
};

export const AGENT_OPTION: Option = { value: "NAME", help: "Use this agent's records, by its own IDs" };

export const SERVER_OPTIONS: Record<string, Option> = {
  agent: { value: "NAME", help: "With no command: serve as this agent, with its rights" },
  budget: { value: "NAME", help: "With no command: hold this server to one budget" },
  tools: { value: "core|all", help: "With no command: offer the core tools only, or all of them (default)" },
  "no-background": {
    help: "With no command: only answer calls. Leave automatic receiving, notifications and backups to another server",
  },
};

/** `flag` is given when the message names it. */
export function usageError(message: string, flag?: string): AttoError {
  return new AttoError("INVALID_INPUT", message, flag ? { details: { flag } } : {});
}

function tokenise(args: string[], options: Record<string, Option>) {
  const types = Object.entries(options).map(([name, { value }]) => [name, { type: value ? "string" : "boolean" }]);
  const known = { ...Object.fromEntries(types), help: { type: "boolean", short: "h" } };
  return parseArgs({ args, options: known, strict: false, tokens: true }).tokens;
}

/** Reads the command's words and the global flags before the command is known. It never fails. */
export function scanArguments(args: string[]): { words: string[]; choice: ProfileChoice; has(flag: string): boolean } {
  const tokens = tokenise(args, { ...GLOBAL_OPTIONS, ...SERVER_OPTIONS });
  const flag = (name: string) => tokens.filter((token) => token.kind === "option").find((token) => token.name === name);
  return {
    choice: { dataDir: flag("data-dir")?.value, profile: flag("profile")?.value, playground: !!flag("playground") },
    words: tokens.flatMap((token) => token.kind === "positional" ? [token.value] : []),
    has: (flag) =>
      tokens.some((token) =>
        token.kind === "option" && (token.rawName === `--${flag}` || (flag === "help" && args[token.index] === "-h") ||
          (!token.inlineValue && token.value === `--${flag}`))
      ),
  };
}

export function usageOf({ words, operands = [] }: Pick<Command, "words" | "operands">): string {
  return ["atto-mcp", words, ...operands].filter(Boolean).join(" ");
}

type Grammar = Pick<Command, "words" | "operands" | "options">;
type Flag = { name: string; index: number; value?: string; inlineValue?: boolean };

export function readArguments(args: string[], command: Grammar): Arguments {
  const known = { ...GLOBAL_OPTIONS, ...command.options };
  const options: Arguments["options"] = {};
  const positionals: string[] = [];
  for (const token of tokenise(args, known)) {
    if (token.kind === "positional") positionals.push(token.value);
    if (token.kind !== "option") continue;
    const { name, value } = readFlag(token, known, args, command);
    const earlier = options[name];
    if (known[name]!.multiple) options[name] = [...earlier as string[] ?? [], value as string];
    else if (earlier === undefined || (typeof value === "boolean" && earlier === value)) options[name] = value;
    else throw usageError(`--${name} is given more than once. Keep one.`);
  }
  const operands = positionals.slice(command.words.split(" ").filter(Boolean).length);
  requireOperands(operands.length, command);
  const { "data-dir": dataDir, profile, playground } = options as Record<string, string | undefined>;
  return { choice: { dataDir, profile, playground: !!playground }, json: !!options.json, operands, options };
}

function readFlag(flag: Flag, known: Record<string, Option>, args: string[], command: Grammar) {
  const isNegated = !Object.hasOwn(known, flag.name) && flag.name.startsWith("no-");
  const name = isNegated ? flag.name.slice("no-".length) : flag.name;
  const option = Object.hasOwn(known, name) ? known[name] : undefined;
  if (!option || (isNegated && !option.negatable)) {
    const typed = args[flag.index]!.replace(/^-+|=.*/gs, "");
    const hint = didYouMean(closest(typed, Object.keys(known)), "--") ||
      ` See \`${usageOf({ words: command.words })} --help\`; a value that starts with a dash goes after \`--\`.`;
    const [spelled] = args[flag.index]!.split("=");
    const which = FLAG_SPELLING.test(spelled!) ? spelled : `Argument ${flag.index + 1}`;
    throw usageError(`${which} is not an option of \`${usageOf({ words: command.words })}\`.${hint}`);
  }
  if (isNegated || !option.value) {
    if (flag.value !== undefined) throw usageError(`--${flag.name} takes no value.`);
    return { name, value: !isNegated };
  }
  const shell = option.value.endsWith("AMOUNT") ? " A shell takes $5 for a variable, and removes it." : "";
  if (flag.value === undefined || (!flag.inlineValue && /^-./.test(flag.value))) {
    throw usageError(`--${name} needs a value. If that starts with a dash, write --${name}=${option.value}.${shell}`);
  }
  if (flag.value.trim() === "" && !MAY_BE_EMPTY.includes(name)) {
    throw usageError(`--${name} is empty. Give it a value.${shell}`);
  }
  return { name, value: flag.value };
}

function requireOperands(count: number, command: Grammar): void {
  const { operands = [] } = command;
  const missing = operands.filter((operand) => !operand.startsWith("["))[count];
  if (missing) throw usageError(`${missing} is missing. Usage: ${usageOf(command)}`);
  if (count <= operands.length || /\.\.\.|…/.test(operands.at(-1) ?? "")) return;
  throw usageError(`There are too many arguments; put quotes round one that has spaces. Usage: ${usageOf(command)}`);
}

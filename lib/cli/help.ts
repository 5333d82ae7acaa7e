import { VERSION } from "../core/version.ts";
import { usageOf } from "./arguments.ts";
import type { Command, Option, Passage } from "./command.ts";
import { type Topic, TOPICS } from "./help_topics.ts";
import { bold } from "./layout.ts";
import { ALL_WORDS, groupOf, loadCommand } from "./lookup.ts";
import { prose } from "./review/prose.ts";

const WIDTH = 79;
const INDENT = "  ";
/** A longer term gets a line to itself, so that it does not squeeze every meaning beside it. */
const MAX_TERM_WIDTH = 24;

/** The first words of the commands under each heading. A test checks that every command has a place. */
const SECTIONS: Record<string, string[]> = {
  "Getting started": ["setup", "connect", "disconnect", "demo", "faucet", "doctor", "dashboard", "serve", "bridge"],
  Wallet: ["wallet", "address", "backups", "profiles"],
  Paying: [
    "send",
    "send-batch",
    "fetch",
    "withdraw",
    "preview",
    "journal",
    "spending",
    "pool",
    "labels",
    "quote",
    "terms",
  ],
  Receiving: ["receivables", "receive", "receive-all", "invoice", "facilitator"],
  "The owner's controls": [
    "limits",
    "agents",
    "approve",
    "reject",
    "freeze",
    "unfreeze",
    "resume",
    "lock",
    "unlock",
    "notify",
    "audit",
  ],
  "The chain": [
    "balances",
    "history",
    "export",
    "account",
    "transaction",
    "entry",
    "events",
    "watch",
    "representative",
    "metrics",
  ],
  More: ["message", "work", "call", "operations", "completions"],
};

const EXAMPLES = ["demo", "setup", "--playground balances", "send ADDRESS 1.5", "limits set --daily 20"];

export const OWNER_ONLY = "It is for the owner only, and needs a terminal.";

/** Each heading with the words of its commands. */
export function commandSections(): [title: string, commands: string[]][] {
  const commandsOf = (word: string) => [...ALL_WORDS.includes(word) ? [word] : [], ...groupOf(word)];
  return Object.entries(SECTIONS).map(([title, firstWords]) => [title, firstWords.flatMap(commandsOf)]);
}

/** Each flag as it is typed, with its help. */
export function flagRows(options: Record<string, Option> = {}): [flag: string, help: string][] {
  return Object.entries(options).map((
    [name, { help, value, negatable }],
  ) => [`--${negatable ? "[no-]" : ""}${name}${value ? ` ${value}` : ""}`, help]);
}

const indented = (text: string) => text.replace(/^(?=.)/gm, INDENT);
const section = (title: string, body: string) => body && `${bold(title)}\n${indented(body)}`;
const joined = (...parts: (string | undefined)[]) => parts.filter(Boolean).join("\n\n");
const examplesOf = (examples: string[]) => section("Examples", examples.map((line) => `atto-mcp ${line}`).join("\n"));

/** Two columns, of which the second wraps. They leave room to be indented. */
function columns(rows: [string, string][]): string {
  const widths = rows.map(([term]) => term.length).filter((width) => width <= MAX_TERM_WIDTH);
  const margin = " ".repeat(Math.max(INDENT.length, ...widths) + 2);
  return rows.map(([term, meaning]) => {
    const start = term.length <= MAX_TERM_WIDTH ? term.padEnd(margin.length) : `${term}\n${margin}`;
    return (start + prose(meaning, WIDTH - INDENT.length - margin.length).replaceAll("\n", `\n${margin}`)).trimEnd();
  }).join("\n");
}

function passageText(passage: Passage): string {
  if (typeof passage === "string") return prose(passage);
  return indented(columns(Object.entries(passage).map(([term, meaning]) => [term.replaceAll("`", ""), meaning])));
}

/** The first screen. It loads no command, so it names them without describing each. */
export function overview(): string {
  const rows = Object.entries(SECTIONS).map(([title, words]) => {
    const singles = prose(words.filter((word) => ALL_WORDS.includes(word)).join(", "), WIDTH - INDENT.length);
    const groups = words.filter((word) => groupOf(word).length > 0)
      .map((word): [string, string] => [word, groupOf(word).map((each) => each.split(" ")[1]).join(" | ")]);
    return section(title, [singles, columns(groups)].filter(Boolean).join("\n"));
  });
  return joined(
    prose(`atto-mcp ${VERSION}: an Atto wallet for AI agents, inside limits that only its owner can set.`),
    section(
      "Usage",
      "atto-mcp [OPTIONS]          Serve MCP on stdin and stdout\natto-mcp [OPTIONS] COMMAND  Run a command",
    ),
    ...rows,
    section("Options", columns(flagRows(TOPICS.flags!.options))),
    examplesOf(EXAMPLES),
    section(
      "More help",
      columns([
        ["atto-mcp COMMAND --help", "One command, or a group such as wallet"],
        ["atto-mcp help TOPIC", Object.keys(TOPICS).join(", ")],
      ]),
    ),
  );
}

export function topicHelp({ title, options, details }: Topic): string {
  return joined(bold(title), indented(columns(flagRows(options))), ...details.map(passageText));
}

export async function groupHelp(word: string): Promise<string> {
  const commands = await Promise.all(groupOf(word).map(loadCommand));
  return joined(
    section("Usage", `atto-mcp ${word} COMMAND [OPTIONS]`),
    section("Commands", columns(commands.map(({ words, summary }) => [words, summary]))),
    examplesOf(commands.flatMap(({ examples }) => examples.slice(0, 1))),
  );
}

export function commandHelp(command: Command): string {
  const { summary, ownerOnly, details = [], options, examples } = command;
  return joined(
    prose(ownerOnly ? `${summary}. ${OWNER_ONLY}` : `${summary}.`),
    section("Usage", `${usageOf(command)} [OPTIONS]`),
    ...[details].flat().map(passageText),
    section("Options", columns(flagRows(options))),
    examplesOf(examples),
    "Every command also takes --data-dir, --profile or --playground, and --json.",
  );
}

import { VERSION } from "../core/version.ts";
import { GLOBAL_OPTIONS, SERVER_OPTIONS, usageOf } from "./arguments.ts";
import type { Command, Option } from "./command.ts";
import { bold, table } from "./layout.ts";
import { ALL_WORDS, groupOf, loadCommand } from "./lookup.ts";

const WIDTH = 100;

/** By first word. A command that is in none is listed under the last. */
const SECTIONS: Record<string, string[]> = {
  "Getting started": ["setup", "connect", "disconnect", "demo", "faucet", "doctor", "dashboard", "serve"],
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

const section = (title: string, body: string) => body && `${bold(title)}\n${body.replace(/^/gm, "  ")}`;
const joined = (...parts: (string | undefined)[]) => parts.filter(Boolean).join("\n\n");
const examplesOf = (examples: string[]) => section("Examples", examples.map((line) => `atto-mcp ${line}`).join("\n"));

function wrap(text: string, width = WIDTH): string[] {
  return text.match(new RegExp(`\\S(.{0,${width - 2}}\\S)?(?=\\s|$)|\\S+`, "g")) ?? [""];
}

/** Two columns, of which the second wraps. */
function columns(rows: [string, string][]): string {
  const room = Math.max(40, WIDTH - 4 - Math.max(...rows.map(([first]) => first.length)));
  return table(rows.flatMap(([first, second]) => wrap(second, room).map((line, at) => [at ? "" : first, line])));
}

function optionsOf(options: Record<string, Option> = {}): string {
  return columns(
    Object.entries(options).map((
      [name, { help, value, negatable }],
    ) => [`--${negatable ? "[no-]" : ""}${name}${value ? ` ${value}` : ""}`, help]),
  );
}

/** The first screen. It loads no command, so it names them without describing each. */
export function overview(): string {
  const firstWords = [...new Set(ALL_WORDS.map((words) => words.split(" ")[0]!))];
  const unplaced = firstWords.filter((word) => !Object.values(SECTIONS).flat().includes(word));
  const rows = Object.entries({ ...SECTIONS, More: [...SECTIONS.More!, ...unplaced] }).map(([title, words]) => {
    const singles = words.filter((word) => ALL_WORDS.includes(word));
    const groups = words.filter((word) => groupOf(word).length > 0)
      .map((word): [string, string] => [word, groupOf(word).map((each) => each.split(" ")[1]).join(" | ")]);
    return section(title, [wrap(singles.join(", ")).join("\n"), columns(groups)].filter(Boolean).join("\n"));
  });
  return joined(
    `atto-mcp ${VERSION}: an Atto wallet for AI agents, inside limits that only its owner can set.`,
    section(
      "Usage",
      "atto-mcp [OPTIONS]          Serve MCP on stdin and stdout\natto-mcp [OPTIONS] COMMAND  Run a command",
    ),
    ...rows,
    section("Options", optionsOf({ ...GLOBAL_OPTIONS, ...SERVER_OPTIONS })),
    examplesOf(EXAMPLES),
    "`atto-mcp COMMAND --help` explains a command, and `atto-mcp wallet` a group of them.",
  );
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
  return joined(
    wrap(command.summary).join("\n"),
    command.details && wrap(command.details).join("\n"),
    section("Usage", `${usageOf(command)} [OPTIONS]`),
    section("Options", optionsOf(command.options)),
    examplesOf(command.examples),
    "Every command also takes --data-dir, --profile or --playground, and --json.",
  );
}

import { usageOf } from "../../lib/cli/arguments.ts";
import type { Command, Option, Passage } from "../../lib/cli/command.ts";
import { commandSections, flagRows, OWNER_ONLY } from "../../lib/cli/help.ts";
import { TOPICS } from "../../lib/cli/help_topics.ts";
import { loadCommand } from "../../lib/cli/lookup.ts";

const OPENING = "With no command, `atto-mcp` serves MCP on stdin and stdout. The program prints each part of this " +
  "page too: `atto-mcp COMMAND --help` for a command, and `atto-mcp help TOPIC` for the topics before them.";

/** docs/reference/commands.md. It loads the commands, so lib/tools/generated/ must be written before it is imported. */
export async function commandsPage(): Promise<string> {
  const [topics, sections] = [Object.values(TOPICS), commandSections()];
  const index = [
    `- Topics: ${topics.map(({ title }) => link(title)).join(", ")}`,
    ...sections.map(([title, commands]) => `- ${title}: ${commands.map(code).map(link).join(", ")}`),
  ];
  const parts = ["# Commands", OPENING, index.join("\n")];
  for (const { title, options, details } of topics) {
    parts.push(`## ${title}`, flagTable(options), ...details.map(passageText));
  }
  for (const [title, commands] of sections) {
    parts.push(`## ${title}`, ...(await Promise.all(commands.map(loadCommand))).flatMap(commandSection));
  }
  return parts.filter(Boolean).join("\n\n");
}

function commandSection(command: Command): string[] {
  const { words, summary, ownerOnly, details = [], options, examples } = command;
  return [
    `### ${words}`,
    code(usageOf(command)),
    ownerOnly ? `${summary}. ${OWNER_ONLY}` : `${summary}.`,
    ...[details].flat().map(passageText),
    flagTable(options),
    ["```sh", ...examples.map((example) => `atto-mcp ${example}`), "```"].join("\n"),
  ];
}

function passageText(passage: Passage): string {
  if (typeof passage === "string") return passage;
  return Object.entries(passage).map(([term, meaning]) => `- ${term}: ${meaning}`).join("\n");
}

function flagTable(options?: Record<string, Option>): string {
  const cell = (text: string) => text.replaceAll("|", "\\|");
  const rows = flagRows(options).map(([flag, help]) => `| ${cell(code(flag))} | ${cell(help)} |`);
  return rows.length > 0 ? ["| Flag | Meaning |", "| - | - |", ...rows].join("\n") : "";
}

const code = (text: string) => `\`${text}\``;
const link = (text: string) => `[${text}](#${text.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-")})`;

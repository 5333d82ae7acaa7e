import type { Failure } from "../core/errors.ts";
import { plainText } from "../core/plain_text.ts";
import { COMMANDS } from "../tools/generated/commands.ts";
import { red } from "./layout.ts";
import { specOf } from "./tool_input.ts";

const INVALID_INPUT = /^Invalid input for \w+: (.*)\. Nothing was done\. Fix it and call again\.$/s;
const ADVISED_TOOL = /(?<=\b(?:See|Use|with|or) )[a-z]+_[a-z]+\b/g;

/** Tools word their errors for a model. A person gets commands and flags in place of tools and fields. */
export function failureView({ code, message }: Failure, words = ""): string {
  const text = withFlags(message, words) ?? message.replace(ADVISED_TOOL, commandFor);
  return `${red(`${code}:`)} ${text.split("\n").map(plainText).join("\n")}`;
}

function withFlags(message: string, words: string): string | undefined {
  const faults = INVALID_INPUT.exec(message)?.[1];
  const spec = specOf(words);
  if (!faults || !spec) return undefined;
  const flags = new Map(spec.inputs.map(({ name, flag }) => [name, `--${flag}`]));
  return `${faults.replace(/\w+/g, (word) => flags.get(word) ?? word)}. See \`atto-mcp ${words} --help\`.`;
}

function commandFor(tool: string): string {
  const words = COMMANDS.find((command) => command.tool === tool)?.words;
  return words ? `\`atto-mcp ${words.join(" ")}\`` : tool;
}

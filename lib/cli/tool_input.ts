import type { Command as ToolCommand, CommandInput } from "../tools/command.ts";
import { COMMANDS } from "../tools/generated/commands.ts";
import { usageError } from "./arguments.ts";
import type { Command, Option } from "./command.ts";
import type { Arguments } from "./context.ts";

export type ToolInput = Record<string, unknown>;

const PLACEHOLDERS = {
  string: "TEXT",
  integer: "N",
  strings: "A,B",
  integers: "N,N",
  json: "JSON",
  boolean: undefined,
};
/** For text, a placeholder that says more than TEXT, by the input's name. */
const TEXT_PLACEHOLDERS: [RegExp, string][] = [
  [/^(address|destination|representative)$/, "ADDRESS"],
  [/^(id|requestId)$/, "ID"],
  [/^(budget|label|destinationLabel)$/, "NAME"],
  [/^(since|until)$/, "DATE"],
  [/^amount$/, "AMOUNT"],
  [/^hash$/, "HASH"],
  [/^url$/, "URL"],
  [/Height$|Raw$/, "N"],
];
/** With one of these flags, the operand is not expected: `labels set --index 1 Savings`. */
const STAND_INS: Record<string, string[]> = { address: ["index"], destination: ["to-index", "to-label"] };

/** The manifests leave these undescribed, since a model needs no help with them. */
const USUAL_HELP: Record<string, string> = {
  index: "The index of one of this wallet's addresses",
  address: "An atto:// address",
  addresses: "Addresses, with commas between them",
  destinationIndex: "Pay this wallet's own address at that index",
  destinationLabel: "Pay the address that has this name",
  budget: "The name of a budget",
  hash: "The block's hash",
  requestId: "The payment's request ID",
  status: "Only those with this status",
  unit: "The amount's unit",
  limit: "The most to return",
  cursor: "Where the last page ended",
  timeoutMs: "How long to wait for the node, in milliseconds",
  fromHeight: "The first height to include",
  toHeight: "The last height to include",
  minAmountRaw: "Leave out payments below this many RAW",
  refresh: "Fetch the public directory again",
  messageHex: "The message's bytes, in hexadecimal",
};

export function specOf(words: string): ToolCommand {
  return COMMANDS.find((command) => command.words.join(" ") === words)!;
}

/** All of a tool's command but what it does. */
export function grammarOf(
  spec: ToolCommand,
): Required<Omit<Command, "run" | "ownerOnly" | "createsProfile" | "stopMs">> {
  const flagOf = (name: string) => spec.inputs.find((input) => input.name === name)!.flag;
  return {
    words: spec.words.join(" "),
    summary: spec.title,
    details: spec.description,
    // Each can be given as a flag instead.
    operands: spec.arguments.map((name) => `[${flagOf(name).toUpperCase()}]`),
    options: Object.fromEntries(spec.inputs.map((input) => [input.flag, optionOf(input, spec)])),
    examples: [spec.example.replace(/^atto-mcp /, "")],
  };
}

function optionOf(input: CommandInput, spec: ToolCommand): Option {
  const { name, kind, choices, description = USUAL_HELP[name] } = input;
  const notes = [
    description,
    spec.arguments.includes(name) ? "Can be an operand" : input.required && "Required",
    input.default !== undefined && `Default ${input.default}`,
    input.nullable && "null removes this setting",
  ];
  return {
    help: notes.filter(Boolean).join(". "),
    value: choices?.join("|") ?? TEXT_PLACEHOLDERS.find(([names]) => names.test(name))?.[1] ?? PLACEHOLDERS[kind],
    ...((kind === "strings" || kind === "integers") && { multiple: true }),
    ...(kind === "boolean" && !input.required && { negatable: true }),
  };
}

/** The tool's input, from flags and operands. The tool validates it. */
export function inputOf(spec: ToolCommand, { options, operands }: Pick<Arguments, "options" | "operands">): ToolInput {
  const given = { ...options };
  const flags = spec.arguments.map((name) => spec.inputs.find((input) => input.name === name)!.flag);
  const open = flags.filter((flag) => given[flag] === undefined);
  if (operands.length > open.length) {
    throw usageError(`--${flags.find((flag) => !open.includes(flag))} is also given as an operand. Keep one.`);
  }
  const hasStandIn = (flag: string) => STAND_INS[flag]?.some((other) => given[other] !== undefined);
  const slots = operands.length < open.length ? open.filter((flag) => !hasStandIn(flag)) : open;
  operands.forEach((operand, at) => given[slots[at]!] = operand);
  return Object.fromEntries(
    spec.inputs.filter(({ flag }) => given[flag] !== undefined)
      .map((input) => [input.name, valueOf(input, given[input.flag]!)]),
  );
}

function valueOf({ flag, kind, choices, nullable }: CommandInput, given: string | string[] | boolean): unknown {
  if (typeof given === "boolean") return given;
  const text = [given].flat().join(",");
  if (nullable && text === "null") return null;
  const items = () => text.split(/[\s,]+/).filter(Boolean);
  switch (kind) {
    case "integer":
      return wholeNumber(text, flag);
    case "integers":
      return items().map((item) => wholeNumber(item, flag));
    case "strings":
      return items();
    case "json":
      return parseJson(text, flag);
    default:
      return choices?.find((choice) => choice.toLowerCase() === text.trim().toLowerCase()) ?? text;
  }
}

export function wholeNumber(text: string, flag: string): number {
  if (/^\d{1,15}$/.test(text.trim())) return Number(text);
  throw usageError(`--${flag} takes a whole number, in digits only.`, flag);
}

export function parseJson(text: string, flag: string): unknown {
  try {
    return JSON.parse(text.trim());
  } catch {
    throw usageError(
      `--${flag} is not valid JSON. Names and text need double quotes, which the shell must keep.`,
      flag,
    );
  }
}

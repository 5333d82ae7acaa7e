import { AttoError } from "../../core/errors.ts";
import { isToolName, type ToolName, TOOLS } from "../../tools/generated/catalogue.ts";
import { usageError } from "../arguments.ts";
import type { Command, Output } from "../command.ts";
import type { Context } from "../context.ts";
import { bold, facts, table } from "../layout.ts";
import { closest, didYouMean } from "../suggest.ts";
import { parseJson } from "../tool_input.ts";
import { indentedJson, outputOf } from "../views/result.ts";
import { paragraphs } from "../views/values.ts";

const MAX_INPUT_BYTES = 1 << 20;

export const commands: Command[] = [{
  words: "call",
  summary: "Call any tool, always with an agent's rights",
  details: "The watch tools need a running server, and give `SESSION_REQUIRED` here.",
  operands: ["TOOL"],
  options: { input: { value: "JSON", help: "The tool's input, or - to read it from stdin. Default {}" } },
  examples: ["call wallet_status", `--json call balances_get --input '{"index": 0}'`],
  async run(context) {
    context.readsAsAgent = true;
    const name = toolNamed(context.operands[0]!);
    if (TOOLS[name].session) {
      throw new AttoError("SESSION_REQUIRED", "That tool needs a running MCP server. Here, use `atto-mcp watch`.");
    }
    const text = context.text("input") ?? "{}";
    return outputOf(name, await context.call(name, parseJson(text === "-" ? await readStdin() : text, "input")));
  },
}, {
  words: "operations",
  summary: "List the tools, or show one with its input schema",
  operands: ["[TOOL]"],
  examples: ["operations", "operations send"],
  run: operations,
}];

function toolNamed(text: string): ToolName {
  if (isToolName(text)) return text;
  const hint = didYouMean(closest(text, Object.keys(TOOLS)));
  throw new AttoError("UNKNOWN_OPERATION", `There is no such tool.${hint} \`atto-mcp operations\` lists them.`);
}

async function readStdin(): Promise<string> {
  const chunks: Uint8Array<ArrayBuffer>[] = [];
  let sizeBytes = 0;
  for await (const chunk of Deno.stdin.readable) {
    if ((sizeBytes += chunk.length) > MAX_INPUT_BYTES) throw usageError("The input is over 1 MiB.");
    chunks.push(chunk);
  }
  return await new Blob(chunks).text();
}

async function operations({ operands: [typed] }: Context): Promise<Output> {
  const { LISTED_TOOLS } = await import("../listing.ts");
  const tools = LISTED_TOOLS.map(({ name, title, description, inputSchema, annotations }) => (
    { name, title, description, access: TOOLS[name as ToolName].access, annotations, inputSchema }
  ));
  if (typed === undefined) {
    const rows = tools.map(({ name, access, title }) => [name, access, title]);
    return { result: tools, text: table(rows, { header: ["Tool", "Needs access", "What it does"] }) };
  }
  const tool = tools.find(({ name }) => name === toolNamed(typed))!;
  const text = paragraphs(
    `${bold(tool.title)}\n${tool.description}`,
    facts({ Tool: tool.name, "Needs access": tool.access }),
    indentedJson(tool.inputSchema),
  );
  return { result: tool, text };
}

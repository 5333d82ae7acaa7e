import { inputSchema, outputSchema } from "./json_schema.ts";
import { HINTS, type Manifests, type Tool } from "./manifests.ts";
import { type Field, fieldsOf, type Type } from "./type_language.ts";

/** All that an MCP client may list, ready to send. */
export function listingJson({ instructions, tools, types, resources, prompts }: Manifests): string {
  const listed = tools.filter((tool) => tool.listed).map((tool) => ({
    name: tool.name,
    title: tool.title,
    description: [tool.description, ...ruleSentences(tool)].join(" "),
    inputSchema: inputSchema(listedInput(tool)),
    outputSchema: outputSchema(tool, types.get("Err")!),
    annotations: Object.fromEntries(HINTS.map((hint) => [`${hint}Hint`, tool.hints.includes(hint)])),
  }));
  return JSON.stringify({
    instructions,
    tools: listed,
    unlisted: tools.filter((tool) => !tool.listed).map(({ name, input }) => ({
      name,
      inputSchema: inputSchema(input),
    })),
    resources: named(resources),
    prompts: named(prompts).map((prompt) => ({ ...prompt, arguments: named(prompt.arguments) })),
  });
}

/** A tool's input with what the MCP server itself takes, for a result that it splits into pages. */
export function listedInput({ input, paging }: Tool): Type {
  if (paging.by !== "server") return input;
  const cursor: Field = { name: "cursor", type: { kind: "string", name: "Cursor" }, optional: true };
  const brief: Field = { name: "brief", type: { kind: "bool" }, optional: true };
  const hasLimit = fieldsOf(input).some(({ name }) => name === "limit");
  return { kind: "struct", fields: [...fieldsOf(input), cursor, ...(hasLimit ? [] : [brief])] };
}

/** A schema's root cannot hold a choice between fields, so the description states it. */
export function ruleSentences({ rules }: Tool): string[] {
  return rules.map((rule) => {
    if ("exactlyOne" in rule) return `Give one of ${rule.exactlyOne.join(", ")}.`;
    if ("atMostOne" in rule) return `At most one of ${rule.atMostOne.join(", ")}.`;
    if ("atLeastOne" in rule) return "Give at least one.";
    return `Never ${Object.entries(rule.never).map((pair) => pair.join("=")).join(" with ")}.`;
  });
}

function named<T>(entries: Record<string, T>): ({ name: string } & T)[] {
  return Object.entries(entries).map(([name, entry]) => ({ name, ...entry }));
}

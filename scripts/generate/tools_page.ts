import { commandOf } from "./commands.ts";
import { listedInput, ruleSentences } from "./listing.ts";
import type { Manifests, Tool } from "./manifests.ts";
import { code } from "./markdown.ts";
import { type Field, fieldsOf, type Type } from "./type_language.ts";

/** What follows the opening of docs/reference/tools.md. */
export function toolsPage(manifests: Manifests): string {
  const { tools, types, errorGroups, groupNotes, resources, resourceNotes, prompts } = manifests;
  const groups = Map.groupBy(tools, (tool) => tool.group);
  const links = (members: Tool[]) => members.map(({ name }) => `[${code(name)}](#${name})`).join(", ");
  return [
    "## Index",
    [...groups].map(([title, members]) => `- ${title}: ${links(members)}`).join("\n"),
    ...[...groups].flatMap((
      [title, members],
    ) => [`## ${title}`, groupNotes.get(title), ...members.flatMap(toolSection)]),
    "## Resources",
    resourceNotes,
    ...Object.values(resources).map(({ uri, description, tool, input, events }) =>
      `- ${code(uri)}: ${description} It holds the reply of ${code(`${tool} ${JSON.stringify(input)}`)}. ` +
      `Subscribers are told after ${events.map(code).join(", ")}.`
    ),
    "## Prompts",
    ...Object.entries(prompts).map(([name, prompt]) => {
      const names = Object.entries(prompt.arguments).map(([key, given]) => given.default ? `${key}?` : key);
      return `- ${code(`${name}(${names.join(", ")})`)}: ${prompt.description}`;
    }),
    "## Error groups",
    "A name in italics in a tool's list of [errors](errors.md) stands for all of these codes.",
    ...Object.entries(errorGroups).map(([name, errors]) => `- _${name}_: ${errorList(errors)}`),
    "## Types",
    block([...types].map(([name, type]) => `${name}: ${expanded(type)}`)),
  ].join("\n\n");
}

function toolSection(tool: Tool): string[] {
  const example = commandOf(tool)?.example;
  const facts = [
    `- Access: ${code(tool.access)}${tool.session ? "; needs a running server" : ""}`,
    tool.sets.length && `- In the tool set ${tool.sets.map(code).join(", ")}`,
    tool.hints.length && `- Hints: ${tool.hints.join(", ")}`,
    tool.errors.length && `- Errors: ${errorList(tool.errors)}`,
    example && `- Terminal: ${code(example)}`,
  ];
  const input = fieldsOf(listedInput(tool)).length ? expanded(listedInput(tool)) : "{}";
  return [
    `### ${tool.name}`,
    [tool.description, ...ruleSentences(tool)].join(" "),
    tool.notes,
    block([`input: ${input}`, `result: ${tool.result.name ?? expanded(tool.result)}`]),
    facts.filter(Boolean).join("\n"),
  ];
}

function expanded(type: Type): string {
  if (type.kind !== "struct") return definition(type);
  const line = (field: Field) => `  ${member(field)}${field.description ? `  # ${field.description}` : ""}\n`;
  return `{\n${type.fields.map(line).join("")}}`;
}

function member(field: Field): string {
  const fallback = field.default === undefined ? "" : ` = ${JSON.stringify(field.default)}`;
  return `${field.name}${field.optional ? "?" : ""}: ${reference(field.type)}${fallback}`;
}

function reference(type: Type): string {
  return type.name ?? definition(type);
}

function definition(type: Type): string {
  const range = "min" in type ? `${type.min}..${type.max ?? ""}` : "";
  const rule = type.rule ? ` @${type.rule}` : "";
  switch (type.kind) {
    case "enum":
      return type.values.map((value) => `"${value}"`).join(" | ");
    case "union":
      return type.options.map(reference).join(" | ");
    case "struct":
      return `{ ${type.fields.map(member).join(", ")} }`;
    case "map":
      return `map(${reference(type.value)})${rule}`;
    case "array":
      return `${reference(type.item)}[${range}]${rule}`;
    default:
      return `${type.kind}${range && `(${range})`}${rule}`;
  }
}

function errorList(errors: string[]): string {
  return errors.map((error) => error === error.toUpperCase() ? code(error) : `_${error}_`).join(", ");
}

const block = (lines: string[]) => ["```text", ...lines, "```"].join("\n");

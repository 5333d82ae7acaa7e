import type { Command, CommandInput } from "../../lib/tools/command.ts";
import type { Manifests, Tool } from "./manifests.ts";
import { type Field, fieldsOf, isRequiredInput, type Type, withoutNull } from "./type_language.ts";
import { literal } from "./typescript.ts";

export function commandsModule({ tools }: Manifests): string {
  return `import type { Command } from "../command.ts";

    export const COMMANDS: Command[] = ${literal(tools.flatMap((tool) => commandOf(tool) ?? []))};`;
}

export function commandOf({ name, title, input, command }: Tool): Command | undefined {
  return command && {
    tool: name as Command["tool"],
    words: command.words.split(" "),
    title: command.summary ?? title,
    description: command.details ?? "",
    arguments: command.arguments,
    inputs: fieldsOf(input).map((field) => inputOf(field, command.flags[field.name], command.help[field.name])),
    example: `atto-mcp ${command.words} ${command.example}`.trim(),
  };
}

function inputOf(field: Field, flag?: string, help?: string): CommandInput {
  const type = withoutNull(field.type);
  return {
    name: field.name,
    flag: flag ?? field.name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`),
    kind: kindOf(type),
    required: isRequiredInput(field) || undefined,
    nullable: type !== field.type || undefined,
    choices: type.kind === "enum" ? type.values : undefined,
    default: field.default,
    description: help ?? field.description,
  };
}

function kindOf(type: Type): CommandInput["kind"] {
  if (type.kind === "string" || type.kind === "enum") return "string";
  if (type.kind === "bool" || type.kind === "true") return "boolean";
  if (type.kind === "integer") return "integer";
  if (type.kind === "array" && ["string", "enum"].includes(type.item.kind)) return "strings";
  return type.kind === "array" && type.item.kind === "integer" ? "integers" : "json";
}

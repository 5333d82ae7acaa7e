import type { Manifests, Tool } from "./manifests.ts";
import type { Field, Type } from "./type_language.ts";

const SCALARS = {
  string: "string",
  integer: "number",
  number: "number",
  bool: "boolean",
  true: "true",
  null: "null",
  object: "Record<string, unknown>",
  any: "unknown",
};

const ENFORCED = [
  "access",
  "capabilities",
  "names",
  "listsNames",
  "duringReset",
  "session",
  "sets",
  "ignoresInput",
  "throttled",
  "admitted",
  "payment",
  "permit",
  "paging",
] as const;

export function shapesModule({ types, tools }: Manifests): string {
  // On the wire a code is any string, so that new ones break no client. Our own code knows them all.
  const declared = [...types].filter(([name]) => name !== "ErrorCode");
  return `import type { ErrorCode } from "../../core/error_codes.ts";

    ${declared.map(([name, type]) => `export type ${name} = ${definition(type)};`).join("\n")}

    /** What each handler is given: validated, with defaults filled in. */
    export type Inputs = {${perTool(tools, (tool) => reference(tool.input))}};

    /** What each handler returns. The runtime adds the name fields. */
    export type Results = {${perTool(tools, (tool) => reference(tool.result))}};`;
}

export function catalogueModule({ tools }: Manifests): string {
  const entry = (tool: Tool) => literal(Object.fromEntries(ENFORCED.map((key) => [key, tool[key]])));
  return `/** What the runtime enforces for each tool. */
    export const TOOLS = {${perTool(tools, entry)}} as const;

    export type ToolName = keyof typeof TOOLS;

    export function isToolName(name: string): name is ToolName {
      return Object.hasOwn(TOOLS, name);
    }`;
}

export function bindingsModule({ tools }: Manifests): string {
  const loader = (tool: Tool) => {
    const [module, name] = tool.handler.split("#");
    return `async () => (await import("../handlers/${module}.ts")).${name}`;
  };
  return `import type { Handler, ToolName } from "../types.ts";

    /** Loads a tool's handler on first use. */
    export const BINDINGS: { [Name in ToolName]: () => Promise<Handler<Name>> } = {${perTool(tools, loader)}};`;
}

export function perTool(tools: Tool[], write: (tool: Tool) => string): string {
  return tools.map((tool) => `\n${tool.name}: ${write(tool)},`).join("");
}

/** JSON with its keys unquoted. A quote inside a string is escaped, so only keys match. */
export function literal(value: unknown): string {
  return JSON.stringify(value).replace(/([{,])"(\w+)":/g, "$1$2:");
}

function reference(type: Type): string {
  return type.name ?? definition(type);
}

function definition(type: Type): string {
  switch (type.kind) {
    case "enum":
      return type.values.map(literal).join(" | ");
    case "array":
      return `(${reference(type.item)})[]`;
    case "map":
      return `Record<string, ${reference(type.value)}>`;
    case "union":
      return type.options.map(reference).join(" | ");
    case "struct":
      return type.fields.length ? `{${type.fields.map(member).join("")}}` : "Record<string, never>";
    default:
      return SCALARS[type.kind];
  }
}

function member({ name, optional, type, description }: Field): string {
  return `${description ? `\n/** ${description} */\n` : ""}${name}${optional ? "?" : ""}: ${reference(type)};`;
}

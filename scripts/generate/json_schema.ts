import type { Tool } from "./manifests.ts";
import { childrenOf, type Field, isRequiredInput, type Type } from "./type_language.ts";

type Schema = Record<string, unknown>;
type Convert = (type: Type) => Schema;

// Every byte of an input schema is read by a model. Bounds that no sensible call meets are left to the validator.
const LARGEST_STATED_BOUND = 100_000;
const LONGEST_STATED_TEXT = 1000;

export function inputSchema(type: Type): Schema {
  return { ...partSchema(type), additionalProperties: false };
}

function partSchema(type: Type): Schema {
  if (type.kind === "struct") return structure(type.fields, inputProperty);
  const schema = outline(type, partSchema);
  if (type.kind === "array") return { ...schema, maxItems: type.max };
  return type.kind === "integer" && type.min! > 1 ? { ...schema, minimum: type.min } : schema;
}

/** Objects stay open, so that a client's validation never hides the outcome of a payment over an added field. */
export function outputSchema(tool: Tool, failure: Type): Schema {
  const repeated = repeatedStructs([tool.result, failure]);
  const convert: Convert = (type) =>
    type.name && repeated.has(type.name) ? { $ref: `#/$defs/${type.name}` } : outline(type, convert);
  const definitions = [...repeated].map(([name, type]) => [name, outline(type, convert)]);
  return {
    type: "object",
    properties: {
      result: convert(tool.names === "none" ? tool.result : withNames(tool.result)),
      error: convert(failure),
    },
    $defs: definitions.length ? Object.fromEntries(definitions) : undefined,
  };
}

function outline(type: Type, convert: Convert): Schema {
  switch (type.kind) {
    case "any":
      return {};
    case "bool":
      return { type: "boolean" };
    case "true":
      return { type: "boolean", const: true };
    case "enum":
      return { type: "string", enum: type.values };
    case "array":
      return { type: "array", items: convert(type.item) };
    case "map":
      return { type: "object", additionalProperties: convert(type.value) };
    case "union":
      return { anyOf: type.options.map(convert) };
    case "struct":
      return structure(type.fields, (field) => convert(field.type));
    default:
      return { type: type.kind };
  }
}

function structure(fields: Field[], property: (field: Field) => Schema): Schema {
  const required = fields.filter(isRequiredInput).map((field) => field.name);
  const properties = Object.fromEntries(fields.map((field) => [field.name, property(field)]));
  return { type: "object", properties, required: required.length ? required : undefined };
}

/** Some clients strip `default` and `maximum` from a schema, so the description states them instead. */
function inputProperty({ name, type, default: fallback, description }: Field): Schema {
  const given = type.kind === "union" ? type.options[0]! : type;
  const largest = given.kind === "integer" && given.max! <= LARGEST_STATED_BOUND && given.max;
  // Without a limit, a page is as long as fits in a result.
  const stated = name === "limit" ? undefined : fallback;
  const isProse = type.kind === "string" && type.min === 0 && type.max! <= LONGEST_STATED_TEXT;
  const most = isProse ? `${type.max} characters` : largest;
  const notes = [description, stated !== undefined && `Default ${stated}`, most && `Max ${most}`];
  // A client can tell from this bound that no call outlasts its timeout.
  const bounds = name === "waitMs" && { minimum: 0, maximum: largest };
  return { ...partSchema(type), ...bounds, description: notes.filter(Boolean).join(". ") || undefined };
}

function withNames(type: Type): Type {
  if (type.kind === "array") return { kind: "array", item: withNames(type.item) };
  if (type.kind === "union") return { kind: "union", options: type.options.map(withNames) };
  if (type.kind !== "struct") return type;
  const field = (name: string): Field => ({ name, type: { kind: "object" }, optional: true });
  return { kind: "struct", fields: [...type.fields, field("addressLabels"), field("globalDirectory")] };
}

function repeatedStructs(roots: Type[]): Map<string, Type> {
  const seen = new Set<string>();
  const repeated = new Map<string, Type>();
  const walk = (type: Type): void => {
    if (type.kind === "struct" && type.name) {
      if (seen.has(type.name)) return void repeated.set(type.name, type);
      seen.add(type.name);
    }
    childrenOf(type).forEach(walk);
  };
  roots.forEach(walk);
  return repeated;
}

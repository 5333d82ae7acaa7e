/** Undoes what MCP clients do to a model's arguments, as far as the tool's schema shows that nothing is lost. */
import { type ToolName, TOOLS } from "./generated/catalogue.ts";
import listing from "./generated/listing.json" with { type: "json" };

type Fields = Record<string, unknown>;
type Schema = {
  type?: string;
  enum?: string[];
  /** A type, and then null. */
  anyOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema | false;
};

/** Gemini CLI adds the first to every call, and n8n the second. */
const INJECTED_FIELDS = ["wait_for_previous", "toolCallId"];
/** A double keeps any decimal of this many digits. */
const EXACT_DIGITS = 15;

const schemaOf = (name: ToolName) =>
  [...listing.tools, ...listing.unlisted].find((tool) => tool.name === name)!.inputSchema as Schema;
const own = <T>(record: Record<string, T> = {}, key: string) => Object.hasOwn(record, key) ? record[key] : undefined;

export function isRecord(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/**
 * Drops injected fields, and gives each value the type that its field has. Whatever does not convert is left for the
 * validator to refuse.
 *
 * @example convertArguments("journal_list", { limit: "5", toolCallId: "a" }) // { limit: 5 }
 */
export function convertArguments(name: ToolName, input: unknown): unknown {
  const given = typeof input === "string" && input !== "" ? parseExactly(input) : input;
  if (TOOLS[name].ignoresInput || isPlaceholder(given)) return {};
  if (!isRecord(given)) return input;
  const fields = Object.entries(given).filter(([key]) => !INJECTED_FIELDS.includes(key));
  return convert(Object.fromEntries(fields), schemaOf(name));
}

function convert(value: unknown, schema: Schema | false | undefined): unknown {
  if (!schema) return value;
  if (schema.anyOf) return convert(value, schema.anyOf[0]);
  // A fraction, or an integer past 2^53, may already have been rounded.
  if (schema.type === "string" && Number.isSafeInteger(value)) return `${value}`;
  if (typeof value === "string") return fromText(value, schema);
  if (Array.isArray(value)) return schema.items ? value.map((item) => convert(item, schema.items)) : value;
  if (!isRecord(value) || !(schema.properties ?? schema.additionalProperties)) return value;
  const schemaAt = (key: string) => own(schema.properties, key) ?? schema.additionalProperties;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, convert(item, schemaAt(key))]));
}

function fromText(text: string, schema: Schema): unknown {
  const word = text.trim().toLowerCase();
  switch (schema.type) {
    case "string":
      return schema.enum?.find((choice) => choice.toLowerCase() === word) ?? text;
    case "integer":
      return /^-?\d{1,16}(\.0+)?$/.test(word) ? Number(word) : text;
    case "boolean":
      return word === "true" || word === "false" ? word === "true" : text;
    default: {
      const parsed = parseExactly(text);
      // "[]" and "null" stay text, so that they are only ever read as omitted.
      return typeof parsed !== "object" || isPlaceholder(parsed, schema) ? text : convert(parsed, schema);
    }
  }
}

/** The text itself if it is not JSON, or holds a number that parsing would round. */
function parseExactly(text: string): unknown {
  try {
    return JSON.parse(text, (_key, value, context?: { source: string }) => {
      const isRounded = typeof value === "number" && !Number.isSafeInteger(value) &&
        (!Number.isFinite(value) || context!.source.replace(/\D/g, "").length > EXACT_DIGITS);
      if (isRounded) throw new RangeError("The number would be rounded");
      return value;
    });
  } catch {
    return text;
  }
}

/** Leaves out each optional field that holds only a placeholder. */
export function withoutPlaceholders(name: ToolName, input: unknown): unknown {
  if (!isRecord(input)) return input;
  const { properties, required = [] } = schemaOf(name);
  return Object.fromEntries(
    Object.entries(input).filter(([key, value]) => {
      const schema = own(properties, key);
      if (!schema || required.includes(key)) return true;
      return !isPlaceholder(
        typeof value === "string" && schema.type !== "string" ? parseExactly(value) : value,
        schema,
      );
    }),
  );
}

/** Null, "", [], {}, or an object that has all its declared fields and only those values in them. */
export function isPlaceholder(value: unknown, schema: Schema = {}): boolean {
  if (Array.isArray(value)) return value.length === 0;
  if (!isRecord(value)) return (value ?? "") === "";
  const members = Object.entries((schema.anyOf?.[0] ?? schema).properties ?? {});
  const count = Object.keys(value).length;
  return count === 0 ||
    (count === members.length && members.every(([key, member]) => key in value && isPlaceholder(value[key], member)));
}

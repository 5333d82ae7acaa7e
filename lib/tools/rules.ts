/** The checks that manifests name: `@rule` on a type, and `rules` between a tool's inputs. */
// The same entry point as the MCP SDK uses: with two, an esbuild bundle runs the SDK before zod is initialised.
import * as z from "zod/v4";
import { labelFault } from "../core/plain_text.ts";

const MAX_MESSAGE_BYTES = 65_536;
export const BUDGETS = { maxCount: 100, maxNameLength: 64 };
export const METADATA = { maxBytes: 4096, maxValues: 256, maxDepth: 5, maxKeyLength: 128 };

type JsonObject = Record<string, unknown>;
type Check = z.core.$ZodCheck<JsonObject>;

const byteLength = (text: string) => new TextEncoder().encode(text).length;
const within = (length: number, max: number) => length >= 1 && length <= max;
const isContainer = (value: unknown): value is JsonObject => typeof value === "object" && value !== null;

/** Passed on untouched: a record would copy it and silently lose a `__proto__` key. */
export function jsonObject(): z.ZodType<JsonObject> {
  return z.custom<JsonObject>((value) => isContainer(value) && !Array.isArray(value), "must be an object");
}

/** Handlers get it in upper case. */
export function hex(text: z.ZodString): z.ZodString {
  const isHex = (value: string) => value.length % 2 === 0 && /^[0-9a-f]*$/i.test(value);
  return text.refine(isHex, "must be whole bytes in hexadecimal").toUpperCase();
}

export function digits(text: z.ZodString): z.ZodString {
  return text.refine((value) => /^\d+$/.test(value), "must be digits only");
}

export function url(text: z.ZodString): z.ZodString {
  return text.trim().refine((value) => {
    const parsed = /^https?:\/\/[^?#\s\p{Cc}]+$/iu.test(value) && URL.parse(value);
    return parsed && !parsed.username && !parsed.password;
  }, "must be an http or https URL with no user, query or fragment");
}

/** Handlers get it trimmed. */
export function label(text: z.ZodString): z.ZodString {
  return text.superRefine((value, context) => {
    const message = labelFault(value);
    if (message) context.addIssue({ code: "custom", message });
  }).trim();
}

/** Encoding would replace half a surrogate pair, and so sign another message than the one given. */
export function messageBytes(text: z.ZodString): z.ZodString {
  return text
    .refine((value) => value.isWellFormed(), "must be well-formed Unicode; give other bytes as messageHex")
    .refine((value) => byteLength(value) <= MAX_MESSAGE_BYTES, `must have at most ${MAX_MESSAGE_BYTES} UTF-8 bytes`);
}

export function unique<T>(list: z.ZodType<T[]>): z.ZodType<T[]> {
  return list.refine((items) => new Set(items).size === items.length, "must have no item twice");
}

export function budgetNames<T extends JsonObject>(budgets: z.ZodType<T>): z.ZodType<T> {
  const { maxCount, maxNameLength } = BUDGETS;
  return budgets.refine((value) => {
    const names = Object.keys(value);
    return names.length <= maxCount && names.every((name) => within(name.length, maxNameLength));
  }, `must have at most ${maxCount} names of 1 to ${maxNameLength} characters`);
}

export function metadata(object: z.ZodType<JsonObject>): z.ZodType<JsonObject> {
  return object.superRefine((value, context) => {
    const message = metadataFault(value);
    if (message) context.addIssue({ code: "custom", message });
  });
}

/** Level by level, so that no nesting can exhaust the stack; only what is small enough gets serialised. */
function metadataFault(root: JsonObject): string | undefined {
  const { maxBytes, maxValues, maxDepth, maxKeyLength } = METADATA;
  let count = 0;
  let level: unknown[] = [root];
  for (let depth = 0; level.length > 0; depth++) {
    count += level.length;
    if (count > maxValues) return `must have at most ${maxValues} values`;
    if (depth > maxDepth) return `must nest at most ${maxDepth} levels`;
    level = level.filter(isContainer).flatMap((container) => Object.values(container));
  }
  if (!Object.keys(root).every((key) => within(key.length, maxKeyLength))) {
    return `must have keys of 1 to ${maxKeyLength} characters`;
  }
  if (byteLength(JSON.stringify(root)) > maxBytes) return `must have at most ${maxBytes} bytes as JSON`;
}

function between(fields: string[], message: string, holds: (input: JsonObject) => boolean): Check {
  return z.refine<JsonObject>(holds, { message, params: { fields } });
}

/** A switch that is off selects nothing. */
function countChosen(fields: string[], input: JsonObject): number {
  return fields.filter((field) => input[field] !== undefined && input[field] !== false).length;
}

export function exactlyOne(fields: string[]): Check {
  return between(fields, `give exactly one of ${fields.join(", ")}`, (input) => countChosen(fields, input) === 1);
}

export function atMostOne(fields: string[]): Check {
  return between(fields, `give at most one of ${fields.join(", ")}`, (input) => countChosen(fields, input) <= 1);
}

export function atLeastOne(fields: string[]): Check {
  const message = `give at least one of ${fields.join(", ")}`;
  return between(fields, message, (input) => fields.some((field) => input[field] !== undefined));
}

export function never(values: JsonObject): Check {
  const fields = Object.keys(values);
  const message = `${fields.map((field) => `${field}=${values[field]}`).join(" and ")} do not go together`;
  return between(fields, message, (input) => fields.some((field) => input[field] !== values[field]));
}

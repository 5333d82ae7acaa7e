import type { z } from "zod/v4";
import { AttoError } from "../core/errors.ts";
import { convertArguments, withoutPlaceholders } from "./arguments.ts";
import type { ToolName } from "./generated/catalogue.ts";
import type { Inputs } from "./generated/shapes.ts";
import { VALIDATORS } from "./generated/validators.ts";

const MAX_REPORTED_FAULTS = 8;
const KINDS: Record<string, string> = {
  string: "a string, in quotes",
  int: "a whole number",
  number: "a whole number, without quotes",
  boolean: "true or false",
  array: "a list",
};

type Fault = { fields: string[]; text: string };

const built = new Map<ToolName, z.ZodType>();

/**
 * The input with its defaults filled in, or INVALID_INPUT. The error names fields and rules but never a value, which
 * could be a secret pasted in the wrong place.
 *
 * Some values are both placeholders and meaningful: `recipientAllowlist: null` lifts the allowlist. A client that fills
 * unused fields fills all of them, which makes its call invalid as it stands. So a valid call is taken at its word, and
 * in any other, every placeholder is read as omitted, the meaningful ones included.
 *
 * @example validateInput("journal_list", {}) // { limit: 50 }
 */
export function validateInput<Name extends ToolName>(name: Name, input: unknown): Inputs[Name] {
  if (!built.has(name)) built.set(name, VALIDATORS[name]());
  const parse = (given: unknown) => built.get(name)!.safeParse(given, { error: brokenRule });
  const converted = convertArguments(name, input);
  const literal = parse(converted);
  const parsed = literal.success ? literal : parse(withoutPlaceholders(name, converted));
  if (parsed.success) return parsed.data as Inputs[Name];
  // Leaving out a placeholder that was meant, such as an empty message, would add a fault that is not the caller's.
  const [issues] = [parsed.error.issues, literal.error!.issues].sort((one, other) => one.length - other.length);
  const faults = issues!.slice(0, MAX_REPORTED_FAULTS).map(toFault);
  const details = {
    fields: [...new Set(faults.flatMap(({ fields }) => fields))],
    faults: faults.map(({ text }) => text),
  };
  const message = `Invalid input for ${name}: ${details.faults.join("; ")}. Nothing was done. Fix it and call again.`;
  throw new AttoError("INVALID_INPUT", message, { details });
}

function toFault(issue: z.core.$ZodIssue): Fault {
  if (issue.code === "custom" && issue.params?.fields) return { fields: issue.params.fields, text: issue.message };
  const paths = issue.code === "unrecognized_keys"
    ? issue.keys.slice(0, MAX_REPORTED_FAULTS).map((key) => [...issue.path, key])
    : [issue.path];
  const fields = paths.map((path) => path.map(showKey).join(".") || "input");
  return { fields, text: `${fields.join(", ")} ${issue.message}` };
}

/** Keys are the caller's text too, so only one that looks like a field's name is repeated. */
function showKey(key: PropertyKey): string {
  return /^[\w-]{1,32}$/.test(String(key)) ? String(key) : "?";
}

function brokenRule(issue: z.core.$ZodRawIssue): string {
  if (issue.input === undefined) return "is required";
  switch (issue.code) {
    case "invalid_type":
      return `must be ${KINDS[issue.expected] ?? "an object"}${issue.input === null ? ", not null" : ""}`;
    case "invalid_value":
      return `must be ${issue.values.join(" or ")}`;
    case "too_small":
      return bound(issue.origin, `at least ${issue.minimum}`);
    case "too_big":
      return bound(issue.origin, `at most ${issue.maximum}`);
    case "unrecognized_keys":
      return `is not known here (known: ${Object.keys((issue.inst as z.ZodObject).shape).join(", ") || "none"})`;
    default:
      return "is not valid";
  }
}

function bound(origin: string, limit: string): string {
  return origin === "string" || origin === "array" ? `must have a length of ${limit}` : `must be ${limit}`;
}

import { parse } from "yaml";
import { z } from "zod";
import type { Paging } from "../../lib/tools/paging.ts";
import { childrenOf, fieldsOf, type Lookup, parseType, type Source, type Type } from "./type_language.ts";

export const HINTS = ["readOnly", "destructive", "idempotent", "openWorld"] as const;

const source: z.ZodType<Source> = z.lazy(() => z.union([z.string(), z.literal(true), sources]));
const sources = z.record(z.string(), source);
const words = z.array(z.string());
const flag = z.boolean().default(false);

const toolEntry = z.strictObject({
  title: z.string(),
  description: z.string(),
  notes: z.string().default(""),
  hints: z.array(z.enum(HINTS)).default([]),
  access: z.enum(["read-only", "receive", "spend"]),
  capabilities: z.array(
    z.enum(["vault", "node", "signer", "listing", "market", "directory", "watches", "receiver", "doctor", "buyer"]),
  ),
  handler: z.string().regex(/^\w+#\w+$/),
  names: z.enum(["none", "cached", "fetch"]),
  duringReset: flag,
  session: flag,
  sets: z.array(z.enum(["core"])).default([]),
  ignoresInput: flag,
  throttled: z.boolean().default(true),
  admitted: z.boolean().default(true),
  payment: flag,
  listed: z.boolean().default(true),
  listsNames: flag,
  permit: z.enum(["represent", "receive", "invoice"]).nullable().default(null),
  paging: z.literal("none").optional(),
  pageSize: z.int().default(25),
  input: sources.default({}),
  rules: z.array(z.union([
    z.strictObject({ exactlyOne: words }),
    z.strictObject({ atMostOne: words }),
    z.strictObject({ atLeastOne: words }),
    z.strictObject({ never: z.record(z.string(), z.union([z.string(), z.boolean()])) }),
  ])).default([]),
  result: source,
  errors: words.default([]),
  command: z.strictObject({
    words: z.string(),
    arguments: words.default([]),
    flags: z.record(z.string(), z.string()).default({}),
    example: z.string().default(""),
    summary: z.string().optional(),
    details: z.string().optional(),
    help: z.record(z.string(), z.string()).default({}),
  }).optional(),
});
const groupFile = z.strictObject({
  title: z.string(),
  notes: z.string().default(""),
  types: sources.default({}),
  tools: z.record(z.string(), toolEntry),
});
const described = { title: z.string(), description: z.string() };
const promptArgument = z.strictObject({ description: z.string(), default: z.string().optional() });
const serverFile = z.strictObject({
  groups: words,
  instructions: z.string(),
  resourceNotes: z.string(),
  resources: z.record(
    z.string(),
    z.strictObject({
      uri: z.string(),
      ...described,
      tool: z.string(),
      input: z.record(z.string(), z.unknown()),
      events: words,
    }),
  ),
  prompts: z.record(
    z.string(),
    z.strictObject({ ...described, arguments: z.record(z.string(), promptArgument), template: z.string() }),
  ),
});

type ToolEntry = z.output<typeof toolEntry>;
export type Tool = Omit<ToolEntry, "input" | "result" | "paging" | "pageSize"> & {
  name: string;
  group: string;
  input: Type;
  result: Type;
  paging: Paging;
};
export type Manifests = z.output<typeof serverFile> & {
  tools: Tool[];
  types: Map<string, Type>;
  errorGroups: Record<string, string[]>;
  /** By the title of the group. */
  groupNotes: Map<string, string>;
};

export function readManifest(path: string): string {
  return Deno.readTextFileSync(new URL(`../../manifests/${path}`, import.meta.url));
}

export function readYaml<T>(path: string, schema: z.ZodType<T>): T {
  const parsed = schema.safeParse(parse(readManifest(path)));
  if (!parsed.success) throw new Error(`manifests/${path}:\n${z.prettifyError(parsed.error)}`);
  return parsed.data;
}

export function readManifests(): Manifests {
  const server = readYaml("server.yaml", serverFile);
  const groups = server.groups.map((group) => readYaml(`tools/${group}.yaml`, groupFile));
  const declared = merge([readYaml("types.yaml", sources), ...groups.map((group) => group.types)]);
  const lookup: Lookup = (name) => {
    if (!declared.has(name)) throw new Error(`No manifest declares the type ${name}.`);
    return parseType(declared.get(name)!, lookup);
  };
  merge(groups.map((group) => group.tools));
  return {
    ...server,
    errorGroups: readYaml("error_groups.yaml", z.record(z.string(), words)),
    groupNotes: new Map(groups.map(({ title, notes }) => [title, notes])),
    types: new Map([...declared.keys()].map((name) => [name, lookup(name)])),
    tools: groups.flatMap(({ title, tools }) =>
      Object.entries(tools).map(([name, entry]) => toTool(name, title, entry, lookup))
    ),
  };
}

function merge<T>(records: Record<string, T>[]): Map<string, T> {
  const merged = new Map<string, T>();
  for (const [name, value] of records.flatMap((record) => Object.entries(record))) {
    if (merged.has(name)) throw new Error(`${name} is declared twice.`);
    merged.set(name, value);
  }
  return merged;
}

function toTool(name: string, group: string, entry: ToolEntry, lookup: Lookup): Tool {
  const input = parseType(entry.input, lookup);
  const ruled = entry.rules.flatMap((rule) => "never" in rule ? Object.keys(rule.never) : Object.values(rule).flat());
  for (
    const field of [
      ...ruled,
      ...entry.command?.arguments ?? [],
      ...Object.keys({ ...entry.command?.flags, ...entry.command?.help }),
    ]
  ) {
    if (!fieldsOf(input).some((known) => known.name === field)) throw new Error(`${name} has no input "${field}".`);
  }
  const result = parseType(entry.result, lookup);
  return { ...entry, name, group, input, result, paging: pagingOf(entry, input, result) };
}

/** A destructive tool takes no cursor, so that reading on can never be mistaken for doing it again. */
function pagingOf({ paging, pageSize, hints }: ToolEntry, input: Type, result: Type): Paging {
  const takes = (name: string) => fieldsOf(input).some((field) => field.name === name);
  if (takes("cursor") && paging !== "none") {
    const list = fieldsOf(result).find(({ type }) => type.kind === "array")!.name;
    return { by: "tool", list, first: { limit: pageSize, ...(takes("brief") && { brief: true }) } };
  }
  const hasList = (type: Type): boolean => type.kind === "array" || childrenOf(type).some(hasList);
  return { by: paging !== "none" && !hints.includes("destructive") && hasList(result) ? "server" : "none" };
}

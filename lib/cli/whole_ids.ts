import { completeId } from "../vault/owner_api.ts";
import type { Context } from "./context.ts";

/** The commands that look an ID up, with the flag that can stand in for their operand. */
const LOOKUPS: Record<string, { kind: "payment" | "invoice"; flag: string }> = {
  "journal show": { kind: "payment", flag: "request-id" },
  "journal cancel": { kind: "payment", flag: "request-id" },
  "invoice show": { kind: "invoice", flag: "id" },
  "invoice cancel": { kind: "invoice", flag: "id" },
};

const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;
const MIN_RANDOM_PREFIX = 4;

/** Replaces the start of an ID, among the command's arguments, by the whole ID. */
export async function completeIds(context: Context, words: string): Promise<void> {
  const lookup = LOOKUPS[words];
  const typed = lookup && (context.operands[0] ?? context.text(lookup.flag));
  if (!lookup || !typed) return;
  // A script that asks about order-1 must not be told about order-12, so it may shorten only a random ID.
  const isRandomPrefix = typed.length >= MIN_RANDOM_PREFIX && /^[\da-f][\da-f-]*$/.test(typed);
  if (!context.isTerminal && !isRandomPrefix) return;
  const id = await completeId(await context.reader(), lookup.kind, typed);
  if (!context.isTerminal && !UUID.test(id)) return;
  if (context.operands.length > 0) context.operands[0] = id;
  else context.options[lookup.flag] = id;
}

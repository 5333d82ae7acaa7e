import type { Unit } from "../../protocol/amount.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../core/clock.ts";
import { hasCode } from "../../core/errors.ts";
import { parsePeriod } from "../../core/period.ts";
import { type Cap, checkedCap, type Label, type Policy } from "../../vault/owner_api.ts";
import { usageError } from "../arguments.ts";
import { recipientReader } from "./recipients.ts";

// Limits as a person types them, in a flag or at a prompt.

const SPAN_MS: Record<string, number> = { s: 1000, m: MINUTE_MS, h: HOUR_MS, d: DAY_MS, w: 7 * DAY_MS };
const SPAN = /^(\d{1,6}) ?(s|secs?|seconds?|m|mins?|minutes?|h|hours?|d|days?|w|weeks?)$/i;
const MAX_INDEXES = 100;

export const isNone = (text: string) => /^(none|never)$/i.test(text.trim());

export function parseCap(text: string, unit: Unit = "ATTO"): Cap | null {
  return isNone(text) ? null : checkedCap({ amount: text, unit });
}

/** Replaces the windows of the lengths given, in days, and keeps the others. */
export function withWindows({ rolling }: Policy, caps: Record<number, Cap | null | undefined>): Policy["rolling"] {
  const given = Object.entries(caps).flatMap(([days, cap]) => cap ? [{ ...cap, days: Number(days) }] : []);
  return [...given, ...rolling.filter(({ days }) => caps[days] === undefined)];
}

/** @example parseIndexes("0, 2-4", "--indexes") // [0, 2, 3, 4] */
export function parseIndexes(text: string, source: string): number[] {
  const indexes = items(text).flatMap((item) => {
    // No leading zeros, since 1,000 would then be read as 1 and 0.
    const range = /^(0|[1-9]\d{0,9})(?:-(0|[1-9]\d{0,9}))?$/.exec(item);
    const first = Number(range?.[1]);
    const count = Number(range?.[2] ?? first) - first + 1;
    if (!(count >= 1 && count <= MAX_INDEXES)) {
      throw usageError(`${source} takes up to ${MAX_INDEXES} indexes, such as 0,1,1000 or 0-4.`);
    }
    return Array.from({ length: count }, (_, offset) => first + offset);
  });
  if (indexes.length === 0) throw usageError(`${source} needs indexes, such as 0,1,2.`);
  return [...new Set(indexes)];
}

/** Null allows anyone. */
export function parseRecipients(text: string, labels: Label[] = []): string[] | null {
  if (/^any(one)?$/i.test(text.trim())) return null;
  if (/^nobody$/i.test(text.trim())) return [];
  if (isNone(text) || items(text).length === 0) {
    throw usageError("That could mean no list or no recipient. Write `any` to allow anyone, or `nobody`.");
  }
  return text.split(/[,\n]/).filter((entry) => entry.trim()).flatMap(recipientReader(labels));
}

/** A span from now, such as 7d, or a time. A date means the end of that day in UTC. */
export function parseExpiry(text: string, now: number): number | null {
  if (isNone(text)) return null;
  const span = SPAN.exec(text.trim());
  const at = span ? now + Number(span[1]) * SPAN_MS[span[2]![0]!.toLowerCase()]! : parseInstant(text);
  if (at > now) return at;
  throw usageError("The expiry must be in the future. To end access now, use --access read-only.");
}

function parseInstant(text: string): number {
  try {
    return parsePeriod({ until: text }).beforeMs! - 1;
  } catch (error) {
    if (!hasCode(error, "INVALID_INPUT")) throw error;
    throw usageError("An expiry is a span such as 30m, 12h, 7d or 2w, a date such as 2027-01-31, or never.");
  }
}

function items(text: string): string[] {
  return text.split(/[\s,]+/).filter(Boolean);
}

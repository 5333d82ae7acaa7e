import { DAY_MS } from "./clock.ts";
import { AttoError } from "./errors.ts";

const INSTANT = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?) ?(Z|[+-]\d\d:?\d\d)?)?$/i;

/**
 * A period with both ends included, as from `sinceMs` and before `beforeMs`. A date stands for its whole day. Without
 * an offset, both dates and times are UTC.
 *
 * @example parsePeriod({ since: "2027-01-02", until: "2027-01-02" }) // that one day
 */
export function parsePeriod(
  { since, until }: { since?: string; until?: string },
): { sinceMs?: number; beforeMs?: number } {
  const sinceMs = since === undefined ? undefined : parseSpan(since, "since").startMs;
  const beforeMs = until === undefined ? undefined : parseSpan(until, "until").endMs;
  if ((sinceMs ?? -Infinity) < (beforeMs ?? Infinity)) return { sinceMs, beforeMs };
  throw new AttoError("INVALID_INPUT", "since is later than until.", { details: { fields: ["since", "until"] } });
}

function parseSpan(text: string, field: string): { startMs: number; endMs: number } {
  const [, day, time, offset = "Z"] = INSTANT.exec(text.trim()) ?? [];
  const startMs = Date.parse(`${day}T${time ?? "00:00"}${offset.toUpperCase()}`);
  // Date.parse turns 30 February into 2 March.
  if (!Number.isNaN(startMs) && new Date(day!).toISOString().startsWith(day!)) {
    return { startMs, endMs: startMs + (time ? 1 : DAY_MS) };
  }
  const message = `${field} is a real date such as 2027-01-31, or an instant such as 2027-01-31T09:00:00Z.`;
  throw new AttoError("INVALID_INPUT", message, { details: { fields: [field] } });
}

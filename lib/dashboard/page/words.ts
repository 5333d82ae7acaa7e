import type { Amount } from "../../protocol/amount.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../core/clock.ts";

/** Exact. Thousands are set apart by a thin space, since a comma reads as a decimal point to half the world. */
export function figure({ atto }: Amount): string {
  return atto.replace(/^\d{5,}/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, "\u202f"));
}

export function inAtto(amount: Amount): string {
  return `${figure(amount)}\u00a0ATTO`;
}

/** For drawing only. */
export function percent(part: Amount, whole: Amount): number {
  return whole.raw === "0" ? 0 : Math.min(100, 100 * Number(part.raw) / Number(whole.raw));
}

export function count(number: number, noun: string, plural = `${noun}s`): string {
  return `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;
}

export function shortAddress(address: string): string {
  return `${address.slice(0, 15)}…${address.slice(-6)}`;
}

export const dayOf = new Intl.DateTimeFormat(undefined, { day: "numeric", month: "short" }).format;
export const dateOf = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" }).format;
export const timeOf = new Intl.DateTimeFormat(undefined, { timeStyle: "short" }).format;
export const momentOf = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "long" }).format;

/** Presenters give times in UTC, for a terminal that may be anywhere. */
export function inLocalTime(text: string): string {
  return text.replace(
    /(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d) UTC/g,
    (_, day, time) => momentOf(Date.parse(`${day}T${time}Z`)),
  );
}

/** @example fromNow(now - 300_000, now) // "5 min ago" */
export function fromNow(at: number, now: number): string {
  const gapMs = Math.abs(at - now);
  if (gapMs < MINUTE_MS) return at > now + 5000 ? "in under a minute" : "just now";
  const gap = gapMs < HOUR_MS
    ? `${Math.round(gapMs / MINUTE_MS)} min`
    : gapMs < 2 * DAY_MS
    ? `${Math.round(gapMs / HOUR_MS)} h`
    : `${Math.round(gapMs / DAY_MS)} days`;
  return at > now ? `in ${gap}` : `${gap} ago`;
}

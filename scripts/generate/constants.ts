import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../lib/core/clock.ts";

const REFERENCE = /(lib\/[\w/]+\.ts)#(\w+)(?:\.(\w+))?/g;

/** Replaces each `lib/path.ts#NAME` or `lib/path.ts#NAME.field` with that exported number, in the unit its name implies. */
export async function withConstants(text: string, root: URL): Promise<string> {
  const values = new Map<string, string>();
  for (const [reference, path, name, field] of text.matchAll(REFERENCE)) {
    const exported = (await import(new URL(path!, root).href))[name!];
    const value = field ? exported?.[field] : exported;
    if (typeof value !== "number" && typeof value !== "bigint") {
      throw new Error(`The manifests name ${reference}, which is not an exported number.`);
    }
    values.set(reference, inWords(`${name}.${field ?? ""}`, Number(value)));
  }
  return text.replace(REFERENCE, (reference) => values.get(reference)!);
}

function inWords(name: string, value: number): string {
  if (/_MS\.|Ms$|Timeout$/.test(name)) return duration(value);
  return /_BYTES\.|Bytes$|HeaderSize$/.test(name) ? size(value) : digits(value);
}

function duration(ms: number): string {
  const counted = (unitMs: number, unit: string) => `${digits(ms / unitMs)} ${unit}${ms === unitMs ? "" : "s"}`;
  // A single day reads better as 24 hours, which no one takes for a calendar day.
  if (ms % DAY_MS === 0 && ms > DAY_MS) return counted(DAY_MS, "day");
  if (ms % HOUR_MS === 0) return counted(HOUR_MS, "hour");
  if (ms % MINUTE_MS === 0) return counted(MINUTE_MS, "minute");
  return ms >= 1000 ? counted(1000, "second") : `${ms} ms`;
}

function size(bytes: number): string {
  if (bytes % 2 ** 20 === 0) return `${bytes / 2 ** 20} MiB`;
  return bytes % 1024 === 0 ? `${bytes / 1024} KiB` : `${digits(bytes)} bytes`;
}

const digits = (value: number) => value.toLocaleString("en-US");

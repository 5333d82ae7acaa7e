import type { ErrorCode } from "../core/error_codes.ts";
import { AttoError } from "../core/errors.ts";

export type Unit = "ATTO" | "RAW";
export type Amount = { raw: string; atto: string };

const ATTO_DECIMALS = 9;
export const RAW_PER_ATTO = 1_000_000_000n;
export const MAX_RAW = 18_000_000_000n * RAW_PER_ATTO;

/** Splits decimal text into its digits before and after the dot, or says why it is not a plain decimal. */
export function splitDecimal(text: string, code: ErrorCode = "INVALID_AMOUNT"): { whole: string; fraction: string } {
  const match = /^(\d{1,80})(?:\.(\d{1,80}))?$/.exec(text.trim());
  if (match) return { whole: match[1]!, fraction: match[2] ?? "" };
  throw new AttoError(
    code,
    text.includes(",")
      ? "A comma in an amount is ambiguous: it could group thousands or start the decimals. Write 1000 or 1.5."
      : "An amount is digits with an optional dot and decimals, such as 12 or 0.5: no sign, exponent or unit.",
  );
}

/**
 * Reads an amount exactly. Nothing is rounded; zero is allowed.
 *
 * @example parseAmount("1.25", "ATTO") // 1250000000n
 */
export function parseAmount(text: string, unit: Unit): bigint {
  const { whole, fraction } = splitDecimal(text);
  const decimals = unit === "ATTO" ? ATTO_DECIMALS : 0;
  const significant = fraction.replace(/0+$/, "");
  if (significant.length > decimals) {
    throw new AttoError("INVALID_AMOUNT", `The amount is finer than 1 RAW: ${unit} takes ${decimals} decimals.`);
  }
  const raw = BigInt(whole + significant.padEnd(decimals, "0"));
  if (raw > MAX_RAW) throw new AttoError("INVALID_AMOUNT", "The amount is above the supply of 18000000000 ATTO.");
  return raw;
}

export function parsePositiveAmount(text: string, unit: Unit): bigint {
  const raw = parseAmount(text, unit);
  if (raw === 0n) throw new AttoError("INVALID_AMOUNT", "The amount must be more than zero.");
  return raw;
}

/** @example formatAtto(1250000000n) // "1.25" */
export function formatAtto(raw: bigint): string {
  const fraction = (raw % RAW_PER_ATTO).toString().padStart(ATTO_DECIMALS, "0").replace(/0+$/, "");
  return `${raw / RAW_PER_ATTO}${fraction && "."}${fraction}`;
}

export function toAmount(raw: bigint): Amount {
  return { raw: raw.toString(), atto: formatAtto(raw) };
}

export function sum(amounts: Iterable<bigint>): bigint {
  let total = 0n;
  for (const amount of amounts) total += amount;
  return total;
}

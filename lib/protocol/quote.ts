import { type Amount, MAX_RAW, RAW_PER_ATTO, splitDecimal } from "./amount.ts";
import { HOUR_MS } from "../core/clock.ts";
import { AttoError } from "../core/errors.ts";

/** A USD amount in ATTO at one day's reference price. `usd` and `priceUsd` keep the text that they came as. */
export type Quote = {
  usd: string;
  priceUsd: string;
  priceDate: string;
  source: string;
  fetchedAt: string;
  amount: Amount;
  informational: true;
};

/** What 1 ATTO cost in USD on one day, in UTC. */
export type Price = { priceUsd: string; priceDate: string; play?: true };

export const PLAY_PRICE_USD = "0.01";

const DIGITS = 40;
export const PRICE_LIFE_MS = 72 * HOUR_MS;

export const dayOf = (at: number) => new Date(at).toISOString().slice(0, 10);
export const isPriceFigure = (text: string) => /^\d{1,40}(\.\d{1,40})?$/.test(text) && /[1-9]/.test(text);

/** Date.parse alone would take 30 February for 2 March. */
export function isDay(text: string): boolean {
  return /^\d{4}-\d\d-\d\d$/.test(text) && !Number.isNaN(Date.parse(text)) && dayOf(Date.parse(text)) === text;
}

export function requireCurrent(price: Price | undefined, now: number): asserts price is Price {
  const advice = "Try later, or state the amount in ATTO.";
  if (!price || !isDay(price.priceDate) || !isPriceFigure(price.priceUsd)) {
    throw new AttoError("INVALID_PRICE", `The market data has no single, well-formed USD price. ${advice}`);
  }
  const ageMs = now - Date.parse(price.priceDate);
  if (ageMs < 0) throw new AttoError("PRICE_FUTURE", `The USD price is dated in the future. ${advice}`);
  if (ageMs > PRICE_LIFE_MS) throw new AttoError("PRICE_STALE", `The USD price is over 72 hours old. ${advice}`);
}

/** A positive decimal, times 10^40. */
export function parseScaled(text: string, code: "INVALID_USD_AMOUNT" | "INVALID_PRICE"): bigint {
  const { whole, fraction } = splitDecimal(text, code);
  const scaled = BigInt(whole + fraction.padEnd(DIGITS, "0"));
  if (scaled > 0n && whole.length <= DIGITS && fraction.length <= DIGITS) return scaled;
  throw new AttoError(code, `A USD figure is above zero, with at most ${DIGITS} digits on each side of the dot.`);
}

/**
 * Rounds down, in exact integers.
 *
 * @example usdToRaw("1", "0.00003594") // 27824151363383n
 */
export function usdToRaw(usd: string, priceUsd: string): bigint {
  const raw = parseScaled(usd, "INVALID_USD_AMOUNT") * RAW_PER_ATTO / parseScaled(priceUsd, "INVALID_PRICE");
  if (raw > 0n && raw <= MAX_RAW) return raw;
  throw new AttoError("INVALID_USD_AMOUNT", "At this price that is less than 1 RAW, or more than the whole supply.");
}

/** Exact, since a product of two decimals needs no rounding. The price is scaled by 10^40, and RAW by 10^9. */
export function rawToUsd(raw: bigint, priceUsd: string): string {
  const decimals = DIGITS + 9;
  const digits = `${raw * parseScaled(priceUsd, "INVALID_PRICE")}`.padStart(decimals + 1, "0");
  return `${digits.slice(0, -decimals)}.${digits.slice(-decimals)}`.replace(/\.?0*$/, "");
}

import { type Amount, MAX_RAW, RAW_PER_ATTO, splitDecimal } from "./amount.ts";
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

const DIGITS = 40;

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

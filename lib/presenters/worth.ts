// What an amount is worth in dollars, in the same words wherever the owner reads it.

import { formatAtto } from "../protocol/amount.ts";
import { type Price, rawToUsd } from "../protocol/quote.ts";

/**
 * Rounded half up to cents, or to two significant digits where cents would hide them.
 *
 * @example dollars(10_000_000_000n, { priceUsd: "0.00003594", priceDate }) // "$0.00036"
 */
export function dollars(raw: bigint | string, { priceUsd }: Price): string {
  const [whole, fraction = ""] = rawToUsd(BigInt(raw), priceUsd).split(".") as [string, string?];
  const decimals = whole === "0" ? Math.max(2, fraction.search(/[1-9]/) + 2) : 2;
  const rounded = (BigInt(whole + fraction.padEnd(decimals + 1, "0").slice(0, decimals + 1)) + 5n) / 10n;
  const digits = `${rounded}`.padStart(decimals + 1, "0");
  const grouped = digits.slice(0, -decimals).replace(/\B(?=(\d{3})+$)/g, ",");
  return `$${grouped}.${digits.slice(-decimals).replace(/(?<=\d\d)0+$/, "")}`;
}

const source = ({ priceDate, play }: Price) => play ? "the play price" : `the price of ${priceDate}`;

/** @example describeWorth(raw, price) // "about $0.00036 at the price of 2027-01-01" */
export function describeWorth(raw: bigint | string, price: Price): string {
  return `about ${dollars(raw, price)} at ${source(price)}`;
}

/** An amount that stands alone, with its worth if there is a price. */
export function withWorth(raw: bigint | string, price?: Price): string {
  return `${formatAtto(BigInt(raw))} ATTO${price ? ` (${describeWorth(raw, price)})` : ""}`;
}

/** One of several amounts, below which `describePrice` gives the date once. */
export function withDollars(raw: bigint | string, price?: Price): string {
  return `${formatAtto(BigInt(raw))} ATTO${price && BigInt(raw) > 0n ? ` ≈ ${dollars(raw, price)}` : ""}`;
}

export function describePrice(price: Price): string {
  return `Dollar figures are approximate, at ${source(price)}: $${price.priceUsd} for 1 ATTO.`;
}

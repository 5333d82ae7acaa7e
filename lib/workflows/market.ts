import { fetchMetrics, type Metrics } from "../network/market.ts";
import type { Endpoint } from "../network/node.ts";
import { toAmount } from "../protocol/amount.ts";
import { HOUR_MS } from "../core/clock.ts";
import { AttoError } from "../core/errors.ts";
import { parseScaled, type Quote, usdToRaw } from "../protocol/quote.ts";

const PRICE_LIFE_MS = 72 * HOUR_MS;

export type Market = {
  metrics(signal: AbortSignal): Promise<Metrics>;
  quote(usd: string, signal: AbortSignal): Promise<Quote>;
  /** What an amount is worth in USD. */
  worth(raw: bigint, signal: AbortSignal): Promise<Quote>;
};

export function createMarket(service: Endpoint): Market {
  const price = async (signal: AbortSignal) => {
    const { metrics, source, fetchedAt } = await fetchMetrics(service, signal);
    const { value: priceUsd, date: priceDate } = currentPrice(metrics, service.clock.now());
    return { priceUsd, priceDate, source, fetchedAt };
  };
  return {
    metrics: (signal) => fetchMetrics(service, signal),
    async quote(usd, signal) {
      parseScaled(usd, "INVALID_USD_AMOUNT");
      const found = await price(signal);
      return { usd, ...found, amount: toAmount(usdToRaw(usd, found.priceUsd)), informational: true };
    },
    async worth(raw, signal) {
      const found = await price(signal);
      return { usd: rawToUsd(raw, found.priceUsd), ...found, amount: toAmount(raw), informational: true };
    },
  };
}

/** Exact, since a product of two decimals needs no rounding. The price is scaled by 10^40, and RAW by 10^9. */
function rawToUsd(raw: bigint, priceUsd: string): string {
  const decimals = 49;
  const digits = `${raw * parseScaled(priceUsd, "INVALID_PRICE")}`.padStart(decimals + 1, "0");
  return `${digits.slice(0, -decimals)}.${digits.slice(-decimals)}`.replace(/\.?0*$/, "");
}

function currentPrice(metrics: Metrics["metrics"], now: number): { value: string; date: string } {
  const [price, another] = metrics.filter(({ name }) => name === "price.usd");
  const datedAt = /^\d{4}-\d\d-\d\d$/.test(price?.date ?? "") ? Date.parse(price!.date) : NaN;
  const isRealDay = !Number.isNaN(datedAt) && new Date(datedAt).toISOString().startsWith(price!.date);
  const advice = "Try later, or state the amount in ATTO.";
  if (!price || another || !isRealDay || !/^\d{1,40}(\.\d{1,40})?$/.test(price.value)) {
    throw new AttoError("INVALID_PRICE", `The market data has no single, well-formed USD price. ${advice}`);
  }
  if (datedAt > now) throw new AttoError("PRICE_FUTURE", `The USD price is dated in the future. ${advice}`);
  if (now - datedAt > PRICE_LIFE_MS) {
    throw new AttoError("PRICE_STALE", `The USD price is over 72 hours old. ${advice}`);
  }
  return price;
}

import { DAY_MS, deadline, HOUR_MS } from "../core/clock.ts";
import { fetchMetrics, type Metrics } from "../network/market.ts";
import type { Endpoint } from "../network/node.ts";
import { toAmount } from "../protocol/amount.ts";
import { dayOf, parseScaled, type Price, type Quote, rawToUsd, requireCurrent, usdToRaw } from "../protocol/quote.ts";
import type { AgentApi } from "../vault/agent_api.ts";

export const PRICE_REFRESH_MS = HOUR_MS;
/** How long a balance waits for a price. */
export const PATIENCE_MS = 1000;
const PLAY_SOURCE = "http://playground.invalid";

export type Market = {
  metrics(signal: AbortSignal): Promise<Metrics>;
  quote(usd: string, signal: AbortSignal): Promise<Quote>;
  /** What an amount is worth in USD. */
  worth(raw: bigint, signal: AbortSignal): Promise<Quote>;
  /** The price to show beside an amount. It never fails, and asks the service at most once an hour. */
  shownPrice(signal: AbortSignal): Promise<Price | undefined>;
};

/** `keeper` is for a wallet, whose vault keeps each price that is seen. */
export function createMarket(
  service: Endpoint,
  keeper?: { vault: Pick<AgentApi, "readPrice" | "savePrice">; isLive: boolean },
): Market {
  const { clock } = service;
  let askedAt = -Infinity;
  const keep = async ({ metrics }: Metrics): Promise<Price> => {
    const [found, another] = metrics.filter(({ name }) => name === "price.usd");
    const price = found && !another ? { priceUsd: found.value, priceDate: found.date } : undefined;
    requireCurrent(price, clock.now());
    // A full disk is no reason to refuse a quote.
    if (keeper?.isLive) await keeper.vault.savePrice(price).catch(() => {});
    return price;
  };
  const price = async (signal: AbortSignal) => {
    const { play, ...kept } = await keeper?.vault.readPrice().catch(() => undefined) ?? {} as Price;
    if (play) return { ...kept, source: PLAY_SOURCE, fetchedAt: new Date(clock.now()).toISOString() };
    const fetched = await fetchMetrics(service, signal);
    return { ...await keep(fetched), source: fetched.source, fetchedAt: fetched.fetchedAt };
  };
  const metrics = async (signal: AbortSignal) => {
    askedAt = clock.elapsed();
    const fetched = await fetchMetrics(service, signal);
    await keep(fetched).catch(() => {});
    return fetched;
  };
  return {
    metrics,
    async quote(usd, signal) {
      parseScaled(usd, "INVALID_USD_AMOUNT");
      const found = await price(signal);
      return { usd, ...found, amount: toAmount(usdToRaw(usd, found.priceUsd)), informational: true };
    },
    async worth(raw, signal) {
      const found = await price(signal);
      return { usd: rawToUsd(raw, found.priceUsd), ...found, amount: toAmount(raw), informational: true };
    },
    async shownPrice(signal) {
      const read = () => keeper?.vault.readPrice().catch(() => undefined);
      const kept = await read();
      const isRecent = kept !== undefined && kept.priceDate >= dayOf(clock.now() - DAY_MS);
      if (isRecent || !keeper?.isLive || clock.elapsed() - askedAt < PRICE_REFRESH_MS) return kept;
      using limit = deadline(clock, PATIENCE_MS, signal);
      return await metrics(limit.signal).then(read, () => kept);
    },
  };
}

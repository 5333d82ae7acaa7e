// The dollar price of each day. It comes from a sandbox, so it is only ever shown: no limit or ruling reads it.

import { DAY_MS } from "../../core/clock.ts";
import { AttoError } from "../../core/errors.ts";
import { dayOf, PLAY_PRICE_USD, type Price, requireCurrent } from "../../protocol/quote.ts";
import type { Sql } from "../../storage/database.ts";
import type { Profile } from "./profile_row.ts";

/** An older price says too little of what an amount is worth now. */
export const SHOWN_FOR_MS = 7 * DAY_MS;

type Reading = { sql: Sql; profile: Profile; now: number };

const isPlayground = ({ wallet }: Profile) => wallet?.store === "play";
const isLive = (profile: Profile) => profile.settings.network === "LIVE" && !isPlayground(profile);

export function requirePricedNetwork({ profile }: Pick<Reading, "profile">): void {
  if (isLive(profile) || isPlayground(profile)) return;
  const message = "Only ATTO on LIVE and in the playground has a dollar price. State the amount in ATTO or RAW.";
  throw new AttoError("USD_NETWORK", message);
}

/** Only a current price is taken, so a sandbox can add one row a day, and cannot change an old one. */
export async function savePrice({ sql, profile, now }: Reading, price: Price): Promise<void> {
  requireCurrent(price, now);
  if (isLive(profile)) await sql.run("REPLACE INTO prices VALUES (?, ?)", price.priceDate, price.priceUsd);
}

/** The price that was seen last, unless it is old. It asks nobody. */
export async function readPrice({ sql, profile, now }: Reading): Promise<Price | undefined> {
  if (isPlayground(profile)) return { priceUsd: PLAY_PRICE_USD, priceDate: dayOf(now), play: true };
  if (!isLive(profile)) return undefined;
  const row = await sql.get<{ day: string; usd: string }>(
    "SELECT day, usd FROM prices WHERE day BETWEEN ? AND ? ORDER BY rowid DESC LIMIT 1",
    dayOf(now - SHOWN_FOR_MS),
    dayOf(now),
  );
  return row && { priceUsd: row.usd, priceDate: row.day };
}

/** Gives the price of any day on which one was seen. */
export async function readDailyPrices({ sql, profile }: Reading): Promise<(day: string) => string | undefined> {
  if (isPlayground(profile)) return () => PLAY_PRICE_USD;
  const rows = isLive(profile) ? await sql.all<{ day: string; usd: string }>("SELECT day, usd FROM prices") : [];
  const prices = new Map(rows.map(({ day, usd }) => [day, usd]));
  return (day) => prices.get(day);
}

import type { Random } from "./random.ts";

/** Work gets twice as hard at this instant. */
const NEW_YEAR = Date.UTC(2026, 0, 1);
const SOME_DAY = Date.UTC(2025, 5, 1);

export type Setting = ReturnType<typeof drawSetting>;

/** Each run has a few kinds of trouble and lacks the rest, which reaches further than a little of everything. */
export function drawSetting(random: Random) {
  const overNewYear = random.chance(0.15);
  const copy = random.chance(0.25) ? random.pick(["put back", "put back", "live"]) : undefined;
  const walk = random.chance(0.3)
    ? random.pick(["cap", "expiry", "pace", "asking", "budget", "pool", "gathering"])
    : undefined;
  const named = random.chance(0.3) ? random.pick(["own", "own", "ceiling"]) : undefined;
  // Faults would cut most of a walk's chains of events short.
  const rate = (...rates: number[]) => random.pick(rates) / (walk ? 5 : 1);
  return {
    /** The run is a walk, with this one tight rule, instead of a storm. */
    walk,
    /** There are several agents. A walk's tight rule is in their own grants, or in the wallet's. */
    named,
    overNewYear,
    startsAt: overNewYear ? NEW_YEAR - random.between(1, 20_000) : SOME_DAY,
    maxSkewMs: random.pick([0, 0, 1500, 90_000]),
    networkFaultRate: rate(0, 0.05, 0.15, 0.3),
    crashRate: rate(0, 0, 0.03, 0.1),
    diskFaultRate: rate(0, 0, 0.04),
    stallRate: random.pick([0.05, 0.3]),
    /** Payments are large, so that most need funds from several accounts. */
    gathers: random.chance(0.2),
    invoices: !copy && !named && random.chance(0.3),
    /** The owner wants to be asked about every payment, and is at hand. */
    asks: random.chance(0.15),
    /** The node also tells the lies that no signature can expose. */
    perjury: !copy && random.chance(0.15),
    /** The profile's folder is copied. The copy takes the original's place later, or runs beside it. */
    copy,
    /** The copy has the original's home, and so its high-water mark. */
    keepsMark: !!copy && random.chance(0.5),
    /** How many times another wallet uses the phrase. */
    otherWallet: random.pick([0, 0, 3, 8]),
    /** The owner has turned off the pause for sends that were made elsewhere. */
    sharedPhrase: random.chance(0.4),
    /** Only one of the two ever jumps in a run: nothing could tell the time if both were wrong together. */
    wrongClock: random.chance(walk ? 0.6 : 0.2) ? random.pick(["ours", "ours", "node"]) : undefined,
    /** Most of the agents' payments are purchases, from sellers of every conduct. */
    buys: random.chance(0.25),
    /** Agents also pay lists with `send_batch`. */
    batches: random.chance(0.2),
  };
}

import { type Clock, hasJumped, MINUTE_MS, type Moment } from "./clock.ts";

// Either our clock or the node's can be wrong, and two clocks cannot show which. The true time lies between them, so
// each rule takes the reading that allows less.

/** Clocks that differ by no more than this are both taken to be right. */
export const CLOCK_TOLERANCE_MS = MINUTE_MS;
const READING_LIFE_MS = 10 * MINUTE_MS;
/** Short, so that a node's clock stops counting as wrong as soon as it is put right. */
const DISPUTED_READING_LIFE_MS = 2000;

export type NodeClockReading = { nodeNow: number; takenAt: Moment };

export type Times = {
  /** Our own clock, which dates what is recorded. */
  now: number;
  /** Absent unless the node's clock has been read lately. Nothing is signed without it. */
  nodeNow?: number;
  /** The true time is no earlier. Rolling limits measure from this, so that a fast clock refills nothing. */
  earliest: number;
  /** The true time is no later. Expiry is judged by this, so that a slow clock revives nothing. */
  latest: number;
};

/** `floor` is a time that both clocks have reached before. It stands in for the node's clock when that is unknown. */
export function timesOf(clock: Clock, reading: NodeClockReading | undefined, floor = 0): Times {
  const now = clock.now();
  const nodeNow = reading && nodeNowFrom(clock, reading);
  if (nodeNow === undefined) return { now, earliest: now, latest: Math.max(now, floor) };
  return { now, nodeNow, earliest: Math.min(now, nodeNow), latest: Math.max(now, nodeNow) };
}

function nodeNowFrom(clock: Clock, { nodeNow, takenAt }: NodeClockReading): number | undefined {
  const sinceMs = Math.round(clock.elapsed() - takenAt.elapsed);
  const lifeMs = Math.abs(nodeNow - takenAt.now) > CLOCK_TOLERANCE_MS ? DISPUTED_READING_LIFE_MS : READING_LIFE_MS;
  return sinceMs < lifeMs && !hasJumped(clock, takenAt) ? nodeNow + sinceMs : undefined;
}

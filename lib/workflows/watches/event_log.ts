import { AttoError } from "../../core/errors.ts";
import type { Checkpoint } from "../../vault/db/notes.ts";
import type { Arrival } from "./feeds.ts";

export const MAX_EVENTS = 1000;
const GAP = { type: "gap", reason: "disconnected", replayable: false };

/** A watch's latest events, numbered from 1. */
export class EventLog {
  latestCursor = 0;
  readonly #kept: (Arrival & { text?: string })[] = [];
  readonly #texts = new Set<string | undefined>();
  /** The heights of the events that are no longer kept. */
  readonly #dropped: Checkpoint = {};

  get oldestCursor(): number {
    return this.latestCursor - this.#kept.length + 1;
  }

  /** False for a repeat: a node sends what it has stored again on each connection. */
  add(arrival: Arrival): boolean {
    const text = arrival.reached || arrival.data === GAP ? undefined : JSON.stringify(arrival.data);
    if (text !== undefined && this.#texts.has(text)) return false;
    this.#texts.add(text);
    this.latestCursor++;
    if (this.#kept.push({ ...arrival, text }) > MAX_EVENTS) {
      const oldest = this.#kept.shift()!;
      this.#texts.delete(oldest.text);
      Object.assign(this.#dropped, oldest.reached);
    }
    return true;
  }

  addGap(): void {
    this.add({ data: GAP });
  }

  requireReached(cursor: number): void {
    if (cursor <= this.latestCursor) return;
    const message = `The watch's latest event is number ${this.latestCursor}. Pass its last nextCursor, or 0.`;
    throw new AttoError("INVALID_WATCH_CURSOR", message);
  }

  /** Empty if the event at the cursor is long gone, since acknowledging too little only repeats events. */
  heightsUpTo(cursor: number): Checkpoint {
    const count = cursor - this.oldestCursor + 1;
    if (count < 0) return {};
    return Object.assign({}, this.#dropped, ...this.#kept.slice(0, count).map(({ reached }) => reached));
  }

  page(cursor: number, limit: number) {
    const { oldestCursor, latestCursor } = this;
    const first = Math.max(cursor + 1, oldestCursor);
    const events = this.#kept.slice(first - oldestCursor, first - oldestCursor + limit)
      .map(({ data }, offset) => ({ cursor: first + offset, data }));
    const gapDetected = first > cursor + 1 || events.some(({ data }) => data === GAP);
    return { events, nextCursor: events.at(-1)?.cursor ?? cursor, gapDetected, oldestCursor, latestCursor };
  }
}

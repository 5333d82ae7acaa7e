import { type Clock, hasJumped, momentOf } from "../../core/clock.ts";
import { type NodeClockReading, timesOf } from "../../core/two_clocks.ts";
import type { Reader } from "../read_accounts.ts";

/** Reads the node's clock for the vault, which dates blocks by it and checks our own clock against it. */
export class NodeTime {
  #reading?: NodeClockReading;
  #measuring?: Promise<void>;

  constructor(private readonly reader: () => Reader, private readonly clock: Clock) {}

  /** Whether the vault still has a reading that it will use. */
  get isKnown(): boolean {
    return this.now !== undefined;
  }

  get now(): number | undefined {
    return timesOf(this.clock, this.#reading).nodeNow;
  }

  /** Callers share one request, so none of them can cancel it. */
  measure(): Promise<void> {
    return this.#measuring ??= this.#measure().finally(() => this.#measuring = undefined);
  }

  /** The next signature then waits for a new reading. */
  forget(): void {
    this.#reading = undefined;
  }

  async #measure(): Promise<void> {
    const { node, vault, clock } = this.reader();
    const askedAt = momentOf(clock);
    const offsetMs = await node.clockOffsetMs();
    // The offset is from our clock as it was when we asked.
    if (hasJumped(clock, askedAt)) return await this.#measure();
    const reading = { nodeNow: Math.round(clock.now() + offsetMs), takenAt: momentOf(clock) };
    await vault.noteNodeClock(reading.nodeNow);
    this.#reading = reading;
  }
}

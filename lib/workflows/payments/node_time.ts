import type { Node } from "../../network/node.ts";
import { type Clock, MINUTE_MS } from "../../core/clock.ts";

const OFFSET_LIFE_MS = 10 * MINUTE_MS;

/** How far the node's clock is from ours. Blocks are dated by the node's, or it would refuse them. */
export class NodeTime {
  readonly #node: () => Node;
  readonly #clock: Clock;
  #known?: { offsetMs: number; at: number };
  #measuring?: Promise<number>;

  constructor(node: () => Node, clock: Clock) {
    this.#node = node;
    this.#clock = clock;
  }

  /** Undefined when it has to be measured. */
  get offsetMs(): number | undefined {
    const known = this.#known;
    return known && Math.abs(this.#clock.now() - known.at) < OFFSET_LIFE_MS ? known.offsetMs : undefined;
  }

  /** Callers share one request, so none of them can cancel it. */
  measure(): Promise<number> {
    return this.#measuring ??= this.#node().clockOffsetMs()
      .then((offsetMs) => (this.#known = { offsetMs, at: this.#clock.now() }).offsetMs)
      .finally(() => this.#measuring = undefined);
  }

  forget(): void {
    this.#known = undefined;
  }
}

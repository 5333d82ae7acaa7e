import { Backoff } from "../core/backoff.ts";
import { type Clock, delay, MINUTE_MS } from "../core/clock.ts";
import { type Failure, toFailure } from "../core/errors.ts";
import { Notifier } from "../core/notifier.ts";
import type { Fetch, Node } from "../network/node.ts";
import { trimBase } from "../network/http.ts";
import type { LocalSearches } from "../work/types.ts";

/** A node that has said nothing for this long is asked, since a quiet stream looks just like a dead one. */
const SILENCE_MS = MINUTE_MS;
/** A fault is given this long to pass before the node is asked. */
const SETTLE_MS = 2000;
const LONGEST_WAIT_MS = 10_000;

type Report = (service: "node" | "work", failure: Failure | null) => Promise<unknown>;

/**
 * Tells the vault whether the node and proof of work are working. A failed request only raises a doubt about the node,
 * since it may have been the request's own fault. Asking the node for the time settles it.
 */
export class ServiceMonitor {
  readonly #doubts: Notifier;
  #answers = 0;
  #isKnownUp = false;
  #isWatching = false;

  constructor(private readonly clock: Clock, private readonly send: Report) {
    this.#doubts = new Notifier(clock);
  }

  /** The same `fetch`, which also notes how requests to this node end. */
  observing(fetch: Fetch, nodeUrl: string): Fetch {
    return async (request) => {
      const { pathname } = new URL(request.url);
      if (!request.url.startsWith(`${trimBase(nodeUrl)}/`) || pathname.endsWith("/works")) return await fetch(request);
      try {
        const response = await fetch(request);
        if (response.ok) this.#answered();
        else if (response.status !== 404 && response.status !== 429) this.#doubts.notify();
        return response;
      } catch (error) {
        // We end every stream by aborting it, so that is no reason to doubt the node.
        if (!request.signal.aborted || !pathname.endsWith("/stream")) this.#doubts.notify();
        throw error;
      }
    };
  }

  /** Passes on the outcome of a search for work. One that was called off, or told to wait, says nothing. */
  async work<Work>(search: Promise<Work>, signal?: AbortSignal): Promise<Work> {
    try {
      const work = await search;
      if (work !== null) this.#report("work", null);
      return work;
    } catch (error) {
      const failure = toFailure(error);
      if (!signal?.aborted && !isThrottled(failure)) this.#report("work", failure);
      throw error;
    }
  }

  /** While a work server is in use as well, a search here that succeeds must not pass for that server's recovery. */
  localWork(local: LocalSearches, isOnlySource: () => boolean): LocalSearches {
    return {
      find: (...args) => isOnlySource() ? this.work(local.find(...args)) : local.find(...args),
      setBackground: (...args) => local.setBackground(...args),
      cancel: (id) => local.cancel(id),
      expectedMs: (order) => local.expectedMs(order),
    };
  }

  async watchNode(node: () => Node, signal: AbortSignal): Promise<void> {
    this.#isWatching = true;
    while (!signal.aborted) {
      const [{ version }, before] = [this.#doubts, this.#answers];
      await this.#doubts.wait(SILENCE_MS, signal);
      if (this.#doubts.version === version && this.#answers > before) continue;
      const answers = this.#answers;
      await delay(this.clock, SETTLE_MS, signal);
      if (this.#answers === answers) await this.#askUntilAnswered(node, signal);
    }
  }

  async #askUntilAnswered(node: () => Node, signal: AbortSignal): Promise<void> {
    const backoff = new Backoff(LONGEST_WAIT_MS);
    const before = this.#answers;
    for (let failures = 1; !signal.aborted && this.#answers === before; failures++) {
      const failure = await node().clockOffsetMs(signal).then(() => null, toFailure);
      if (signal.aborted || this.#answers !== before || !failure) return;
      // A node that has no clock to ask, or that asks us to slow down, is there.
      if (isThrottled(failure) || failure.details?.httpStatus === 404) return this.#answered();
      if (failures > 1) {
        this.#isKnownUp = false;
        this.#report("node", failure);
      }
      await backoff.wait(this.clock, signal);
    }
  }

  #answered(): void {
    this.#answers++;
    if (this.#isKnownUp || !this.#isWatching) return;
    this.#isKnownUp = true;
    this.#report("node", null);
  }

  #report(...report: Parameters<Report>): void {
    this.send(...report).catch(() => {});
  }
}

function isThrottled({ details }: Failure): boolean {
  return details?.httpStatus === 429;
}

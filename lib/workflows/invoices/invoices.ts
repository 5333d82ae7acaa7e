import { deadline, MINUTE_MS } from "../../core/clock.ts";
import { type Failure, toFailure } from "../../core/errors.ts";
import type { Invoice } from "../../vault/invoices/queries.ts";
import type { ReceiveEvent } from "../receiving/auto_receive.ts";
import { Backoff } from "../../core/backoff.ts";
import { Notifier } from "../../core/notifier.ts";
import { KeyedMutex } from "../../core/keyed_mutex.ts";
import type { Signer } from "../payments/signer.ts";
import { Collector } from "./collector.ts";
import { pollInvoices } from "./poll_invoices.ts";

/** Streams for invoices that someone is asking about. Further askers take turns. */
export const ASKING_CONNECTIONS = 6;
const FIRST_LOOK_MS = 600;
const LATER_LOOK_MS = 3000;
/** How long past its wait a call stays for a payment that is being received. */
const PATIENCE_MS = 10_000;
/** How often to check whether another process has changed the invoice. */
const POLL_MS = 250;

export type Enquiry = {
  id: string;
  waitMs: number;
  /** The process ends after this call, so what was found must be forwarded before the answer. */
  finishes: boolean;
};

/** `problem` is why the status may be behind, or the funds not forwarded. */
export type Answer = { invoice: Invoice; problem?: Failure };

const isPaid = ({ status }: Invoice) => status === "paid" || status === "overpaid";

/** Watches invoices for payments: in the background, and for callers who ask. */
export class Invoices {
  readonly #collector: Collector;
  readonly #news: Notifier;
  readonly #connections = new KeyedMutex();
  #askers = 0;

  constructor(private readonly signer: Signer, closed: AbortSignal, onEvent: (event: ReceiveEvent) => void) {
    this.#collector = new Collector(signer, closed, onEvent);
    this.#news = new Notifier(signer.parts.clock);
  }

  async pollInvoices(batchSize: number, signal: AbortSignal): Promise<void> {
    const pollings = (["open", "closed"] as const).map((kind) => ({ kind, batchSize, news: this.#news }));
    await Promise.all(pollings.map((polling) => pollInvoices(this.signer, this.#collector, polling, signal)));
  }

  noticeNew(): void {
    this.#news.notify();
  }

  /** Looks at the node at least once, then waits for the status to change unless it is paid. */
  async enquire({ id, waitMs, finishes }: Enquiry, signal: AbortSignal): Promise<Answer> {
    const { vault, clock } = this.signer.parts;
    const collector = this.#collector;
    const first = await vault.getInvoice(id);
    const { index } = first;
    const askedAt = clock.now();
    const until = askedAt + (isPaid(first) ? 0 : waitMs);
    const looks: Looks = { count: 0 };
    using stop = deadline(clock, MINUTE_MS, signal);
    this.#keepLooking(index, looks, () => clock.now() < until, stop.signal);
    for (;;) {
      const version = collector.notifier.version;
      const [isWorking, isClaiming] = [collector.isWorkingOn(index), collector.isClaiming(index)];
      const invoice = await vault.getInvoice(id);
      const hasChanged = invoice.status !== first.status;
      const isOver = looks.count > 0 && clock.now() >= until;
      // Payments that were found together are reported together, but a flood of dust must not hold up the answer.
      const mayLeaveWork = (hasChanged && !isClaiming) || clock.now() >= until + PATIENCE_MS;
      const isReady = isWorking ? mayLeaveWork && !finishes : hasChanged || isOver;
      if (isReady || signal.aborted) {
        const problem = looks.failure ?? collector.problemSince(index, askedAt);
        return { invoice, ...(problem && { problem }) };
      }
      await collector.notifier.wait(POLL_MS, signal, version);
    }
  }

  async #keepLooking(index: number, looks: Looks, goesOn: () => boolean, signal: AbortSignal): Promise<void> {
    const { vault, clock } = this.signer.parts;
    const backoff = new Backoff();
    do {
      const lane = await this.#connections.enter(this.#shortestLane(), signal);
      if (!lane) return;
      const quietMs = looks.count === 0 ? FIRST_LOOK_MS : LATER_LOOK_MS;
      looks.failure = await vault.watchedInvoice(index)
        .then((watched) => this.#collector.look([watched], { quietMs }, signal))
        .then(() => undefined, toFailure);
      lane.leave();
      looks.count++;
      this.#collector.notifier.notify();
      if (looks.failure) await backoff.wait(clock, signal);
    } while (goesOn() && !signal.aborted);
  }

  #shortestLane(): number {
    for (let lane = 0; lane < ASKING_CONNECTIONS; lane++) if (!this.#connections.isTaken(lane)) return lane;
    return this.#askers++ % ASKING_CONNECTIONS;
  }
}

/** One caller's looks at the node so far. */
type Looks = { count: number; failure?: Failure };

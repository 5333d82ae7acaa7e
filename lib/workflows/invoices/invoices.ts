// Answers callers who ask about invoices, and says when an answer may be behind the node.

import { Backoff } from "../../core/backoff.ts";
import { deadline, MINUTE_MS } from "../../core/clock.ts";
import { type Failure, toFailure } from "../../core/errors.ts";
import { KeyedMutex } from "../../core/keyed_mutex.ts";
import { Notifier } from "../../core/notifier.ts";
import { inBatches } from "../../network/batches.ts";
import type { InvoiceOrder } from "../../vault/invoices/create.ts";
import type { Invoice, InvoiceQuery } from "../../vault/invoices/queries.ts";
import type { Signer, Task } from "../payments/signer.ts";
import { BELIEVED_QUIET_MS, checkAddresses } from "../receiving/check.ts";
import type { Receiver } from "../receiving/receiver.ts";
import { InvoiceMaker } from "./create.ts";

/** Streams for callers who are asking. With the listener's four and the one for new invoices, that makes eight. */
const ASKING_STREAMS = 3;
const FIRST_QUIET_MS = 600;
const LATER_QUIET_MS = 2000;
/** How long past its wait a call stays for a payment that is being received. */
const PATIENCE_MS = 10_000;
/** How often to see whether another process has changed the invoice. */
const POLL_MS = 250;

/** `problem` is why the status may be behind, or the funds not forwarded. */
export type Answer = { invoice: Invoice; problem?: Failure };

export type InvoiceParts = {
  signer: Signer;
  receiver: Receiver;
  closed: AbortSignal;
  /** False in a process that ends after one call, which must finish what it finds before it answers. */
  stays(): boolean;
};

/** One caller's looks at the node so far. */
type Looks = { count: number; isLooking: boolean; failure?: Failure };

const isPaid = ({ status }: Invoice) => status === "paid" || status === "overpaid";

export class Invoices {
  readonly #maker: InvoiceMaker;
  readonly #streams = new KeyedMutex();
  /** Notified when a caller has to queue for a stream. */
  readonly #demand: Notifier;
  #queued = 0;
  #askers = 0;

  constructor(private readonly parts: InvoiceParts) {
    this.#maker = new InvoiceMaker(parts.closed);
    this.#demand = new Notifier(parts.signer.parts.clock);
  }

  async create(order: InvoiceOrder, task: Task): Promise<Answer> {
    const { signer, receiver, stays } = this.parts;
    const { invoice, place } = await this.#maker.create(signer.reader, order, task);
    if (place?.unopenedMarker && !stays()) {
      await receiver.start(place.unopenedMarker);
      while (receiver.stageOf(place.unopenedMarker) && !task.signal.aborted) {
        await receiver.notifier.wait(POLL_MS, task.signal);
      }
    }
    if (!place?.scanGap) return { invoice };
    const message = "So many invoices in a row are unpaid that a recovery from the phrase would need " +
      `\`wallet recover --gap ${place.scanGap}\`. Any funds in the pool, even 1 raw, end that within minutes.`;
    return { invoice, problem: { code: "INVOICE_LIMIT", message } };
  }

  /** First asks the node about the newest invoices whose status cannot be told without it. */
  async list(query: InvoiceQuery, signal: AbortSignal) {
    const { signer: { reader, parts: { vault, clock } }, receiver: { record }, stays } = this.parts;
    const { batchSize } = reader.node;
    const doubtful = await vault.watchTargets({ kind: "doubtful", count: ASKING_STREAMS * batchSize });
    // With no listener in this process, the newest open invoices fill the streams that are left.
    const [skip, count] = [doubtful.map(({ index }) => index), ASKING_STREAMS * batchSize - doubtful.length];
    const likely = stays() || count === 0 ? [] : await vault.watchTargets({ kind: "likeliest", count, skip });
    using limit = deadline(clock, BELIEVED_QUIET_MS + PATIENCE_MS, signal);
    const failures = await Promise.all(
      inBatches([...doubtful, ...likely.filter(({ invoice }) => invoice)], batchSize).map((targets) =>
        this.#withStream(limit.signal, () => {
          const quietMs = targets.some(({ invoice }) => invoice?.awaitsExpiry) ? BELIEVED_QUIET_MS : FIRST_QUIET_MS;
          return checkAddresses(reader, { targets, quietMs, verifies: true, record }, limit.signal);
        })
      ),
    );
    const problem = failures.find(Boolean) ?? await vault.listenerProblem();
    return { ...await vault.listInvoices(query), ...(problem && { problem }) };
  }

  /** Looks at the node at least once, then waits for the status to change unless it is paid. */
  async enquire(id: string, waitMs: number, signal: AbortSignal): Promise<Answer> {
    const { signer: { parts: { vault, clock } }, receiver, stays } = this.parts;
    const first = await vault.getInvoice(id);
    const { index } = first;
    const until = clock.elapsed() + (isPaid(first) ? 0 : waitMs);
    const looks: Looks = { count: 0, isLooking: true };
    using stop = deadline(clock, MINUTE_MS, signal);
    receiver.forgive(index);
    this.#keepLooking(first, looks, until, stop.signal);
    for (;;) {
      const { version } = receiver.notifier;
      const { count, isLooking } = looks;
      await receiver.start(index);
      const stage = receiver.stageOf(index);
      const invoice = await vault.getInvoice(id);
      const hasChanged = invoice.status !== first.status;
      const isLate = clock.elapsed() >= until + PATIENCE_MS;
      const isOver = count > 0 && !isLooking && clock.elapsed() >= until;
      // Payments that were found together are reported together, but a flood of dust must not hold up the answer.
      const isReady = stage
        ? stays() && (isLate || hasChanged && stage === "forwarding")
        : hasChanged || isOver || isLate;
      if (isReady || signal.aborted) {
        const problem = looks.failure ?? receiver.failure(index);
        return { invoice, ...(problem && { problem }) };
      }
      await receiver.notifier.wait(POLL_MS, signal, version);
    }
  }

  async #keepLooking({ index, expiresAt }: Invoice, looks: Looks, until: number, signal: AbortSignal): Promise<void> {
    const { signer: { reader, parts: { vault, clock } }, receiver: { record, notifier } } = this.parts;
    const backoff = new Backoff();
    const noteLook = (failure?: Failure) => {
      Object.assign(looks, { count: looks.count + 1, isLooking: false, failure });
      notifier.notify();
    };
    // The stream stays open until the wait is over, the invoice expires, or another caller needs it.
    const linger = async (connected: AbortSignal) => {
      noteLook();
      const toExpiryMs = (expiresAt ?? Infinity) - clock.now();
      const forMs = Math.min(until - clock.elapsed(), toExpiryMs > 0 ? toExpiryMs + POLL_MS : Infinity);
      if (this.#queued === 0 && forMs > 0) await this.#demand.wait(forMs, connected);
    };
    do {
      const startedAt = clock.elapsed();
      const failure = await this.#withStream(signal, async () => {
        const targets = await vault.watchTargets({ kind: index, count: 1 });
        const decidesExpiry = targets[0]!.invoice!.awaitsExpiry;
        const quietMs = decidesExpiry ? BELIEVED_QUIET_MS : looks.count === 0 ? FIRST_QUIET_MS : LATER_QUIET_MS;
        looks.isLooking ||= decidesExpiry;
        await checkAddresses(reader, { targets, quietMs, verifies: true, record, linger }, signal);
      });
      if (failure) noteLook(failure);
      if (failure || clock.elapsed() - startedAt < FIRST_QUIET_MS) await backoff.wait(clock, signal);
    } while (clock.elapsed() < until && !signal.aborted);
  }

  /** Runs a check once a stream is free, and gives its failure. */
  async #withStream(signal: AbortSignal, check: () => Promise<void>): Promise<Failure | undefined> {
    const free = Array.from({ length: ASKING_STREAMS }, (_, key) => key).find((key) => !this.#streams.isTaken(key));
    this.#queued++;
    if (free === undefined) this.#demand.notify();
    const guard = await this.#streams.enter(free ?? this.#askers++ % ASKING_STREAMS, signal);
    this.#queued--;
    if (guard) return await check().then(() => undefined, toFailure).finally(guard.leave);
  }
}

import { deadline, HOUR_MS } from "../../core/clock.ts";
import { type Failure, hasCode, toFailure } from "../../core/errors.ts";
import type { Hex } from "../../protocol/hex.ts";
import type { Receivable } from "../../protocol/records.ts";
import type { Watched } from "../../vault/invoices/watching.ts";
import { aboutPayment, type ReceiveEvent } from "../receiving/auto_receive.ts";
import { Notifier } from "../../core/notifier.ts";
import { isAboutOnePayment, ReceiveQueue } from "../receiving/receive_queue.ts";
import type { Signer } from "../payments/signer.ts";
import { type PendingScan, scanPending } from "../receiving/scan_pending.ts";
import { forwardFunds } from "./forward_funds.ts";

const CONCURRENT_INVOICES = 4;
/** Then the funds are forwarded, and another invoice gets its turn. */
const CLAIMS_PER_TURN = 10;
/** Long enough for work on a slow machine. */
const TURN_LIMIT_MS = HOUR_MS;
const MAX_DUE = 1000;
const MAX_PROBLEMS = 100;

/** Receives and forwards what surveys find. Whatever fails or does not fit is found again by a later one. */
export class Collector {
  /** Rung when a turn has made its claims, and when it ends. */
  readonly notifier: Notifier;
  /** Why and when an invoice's last turn failed, by index. */
  readonly #problems = new Map<number, { failure: Failure; at: number }>();
  readonly #queue = new ReceiveQueue<Receivable & { index: number }>();
  /** Indexes whose accounts have moved since their books were closed. */
  readonly #due = new Set<number>();
  readonly #busy = new Set<number>();
  readonly #claiming = new Set<number>();
  #turns = 0;

  constructor(
    private readonly signer: Signer,
    private readonly closed: AbortSignal,
    private readonly onEvent: (event: ReceiveEvent) => void,
  ) {
    this.notifier = new Notifier(signer.parts.clock);
  }

  problemSince(index: number, since: number): Failure | undefined {
    const problem = this.#problems.get(index);
    return problem && problem.at >= since ? problem.failure : undefined;
  }

  isWorkingOn(index: number): boolean {
    return this.#busy.has(index) || this.#due.has(index) || !!this.#queue.largest((item) => item.index === index);
  }

  isClaiming(index: number): boolean {
    return this.#claiming.has(index);
  }

  /** Asks the node about these invoices, and starts on what it finds. */
  async look(invoices: Watched[], timing: Pick<PendingScan, "quietMs" | "linger">, signal: AbortSignal): Promise<void> {
    const byKey = new Map<Hex, Watched>(invoices.map((invoice) => [invoice.publicKey, invoice]));
    await scanPending(this.signer.reader, {
      ...timing,
      publicKeys: [...byKey.keys()],
      onAccounts: (opened) => {
        for (const { index, publicKey, settledHeight } of invoices) {
          const hasMoved = (opened.get(publicKey)?.height ?? 0n) !== settledHeight;
          if (hasMoved && !this.#busy.has(index) && this.#due.size < MAX_DUE) this.#due.add(index);
        }
        this.#pump();
      },
      onPending: (item) => {
        const { index, minAmountRaw } = byKey.get(item.receiverPublicKey)!;
        if (item.amount >= minAmountRaw && this.#queue.add({ ...item, index })) this.#pump();
      },
    }, signal);
  }

  #pump(): void {
    while (this.#busy.size < CONCURRENT_INVOICES && !this.closed.aborted) {
      const paid = this.#queue.largest(({ index }) => !this.#busy.has(index))?.index;
      const [due] = this.#due;
      // By turns, so that neither kind of work can starve the other.
      const index = this.#turns % 2 === 0 ? paid ?? due : due ?? paid;
      if (index === undefined) return;
      this.#turns++;
      this.#due.delete(index);
      this.#busy.add(index);
      this.#takeTurn(index).finally(() => {
        this.#busy.delete(index);
        this.#pump();
        this.notifier.notify();
      });
    }
  }

  async #takeTurn(index: number): Promise<void> {
    using limit = deadline(this.signer.parts.clock, TURN_LIMIT_MS, this.closed);
    const task = { signal: limit.signal, deadline: limit.signal, background: true } as const;
    let problem: Failure | undefined;
    const fail = (error: unknown) => void (problem ??= toFailure(error));
    this.#claiming.add(index);
    for (let count = 0; count < CLAIMS_PER_TURN; count++) {
      const receivable = this.#queue.take((item) => item.index === index);
      if (!receivable) break;
      try {
        const { hash } = await this.signer.run("receive", { index, receivable, automatic: true }, task);
        this.onEvent({ event: "received", ...aboutPayment(index, receivable), hash });
      } catch (error) {
        if (!hasCode(error, "RECEIVABLE_BELOW_MINIMUM")) fail(error);
        if (!isAboutOnePayment(error)) this.#queue.drop(receivable.receiverPublicKey);
      } finally {
        this.#queue.finish(receivable);
      }
    }
    this.#claiming.delete(index);
    this.notifier.notify();
    // Also after a failure: a claim is refused when another copy of the wallet has made it.
    await forwardFunds(this.signer, index, task).catch(fail);
    this.#problems.delete(index);
    if (problem) this.#problems.set(index, { failure: problem, at: this.signer.parts.clock.now() });
    if (this.#problems.size > MAX_PROBLEMS) this.#problems.delete(this.#problems.keys().next().value!);
  }
}

import { effectiveBatchSize } from "../network/batches.ts";
import { MINUTE_MS, pause } from "../core/clock.ts";
import { type Failure, toFailure } from "../core/errors.ts";
import type { Situation } from "../vault/profile/status.ts";
import { AutoReceive, type ReceiveEvent } from "./receiving/auto_receive.ts";
import { Notifier } from "../core/notifier.ts";
import { Invoices } from "./invoices/invoices.ts";
import type { Signer } from "./payments/signer.ts";

const POLL_MS = 250;
const WARM_EVERY_MS = 5 * MINUTE_MS;
const LOOK_EVERY_MS = 15_000;

/** Something that runs for as long as its key stays the same, and not at all while that is null. */
export type Duty = {
  key(situation: Situation): unknown;
  run(situation: Situation, signal: AbortSignal): Promise<void>;
};

export type ReceiverStatus = { running: boolean; lastError: Failure | null };

export function wantsAutoReceive({ access, autoReceive, active, halted }: Situation): boolean {
  return access !== "read-only" && autoReceive && active.length > 0 && !halted;
}

/** What a process does by itself while it stays: receiving, invoices, warming up, and looking at unsettled payments. */
export class Background {
  readonly #notifier: Notifier;
  #started = false;
  #onEvent: (event: ReceiveEvent) => void = () => {};
  #invoices?: Promise<Invoices>;
  #lastError: Failure | null = null;

  constructor(
    private readonly signer: Signer,
    private readonly closed: AbortSignal,
    private readonly adopt: (settings: Situation["settings"]) => void,
  ) {
    this.#notifier = new Notifier(signer.parts.clock);
  }

  async status(): Promise<ReceiverStatus> {
    return {
      running: this.#started && wantsAutoReceive(await this.signer.parts.vault.situation()),
      lastError: this.#lastError,
    };
  }

  /** False in a process that ends after one call. */
  get stays(): boolean {
    return this.#started;
  }

  invoices(): Promise<Invoices> {
    return this.#invoices ??= Promise.resolve(new Invoices(this.signer, this.closed, (event) => this.#onEvent(event)));
  }

  /** Looks at the situation now instead of at the next poll. */
  nudge(): void {
    this.#notifier.notify();
  }

  start(onEvent = this.#onEvent): void {
    if (this.#started) return;
    this.#onEvent = onEvent;
    this.#started = this.signer.worksAhead = true;
    this.#supervise([this.#receiving(), ...this.#invoicing(), this.#keepingWarm(), this.#looking()]);
  }

  async #supervise(duties: Duty[]): Promise<void> {
    const running = new Map<Duty, { key: string; stop: AbortController }>();
    while (!this.closed.aborted) {
      const situation = await this.signer.parts.vault.situation().catch((error) =>
        void (this.#lastError = toFailure(error))
      );
      if (situation) this.adopt(situation.settings);
      for (const duty of duties) {
        const key = JSON.stringify(situation ? duty.key(situation) : null);
        if (running.get(duty)?.key === key) continue;
        running.get(duty)?.stop.abort();
        const stop = new AbortController();
        running.set(duty, { key, stop });
        if (key !== "null") duty.run(situation!, stop.signal).catch((error) => this.#lastError = toFailure(error));
      }
      await this.#notifier.wait(POLL_MS, this.closed);
    }
    for (const { stop } of running.values()) stop.abort();
  }

  #receiving(): Duty {
    const note = (event: ReceiveEvent) => {
      if (event.event === "received") this.#lastError = null;
      else if (event.event !== "skipped") this.#lastError = event.error ?? this.#lastError;
      this.#onEvent(event);
    };
    return {
      key: (now) => wantsAutoReceive(now) ? [now.active, now.settings] : null,
      run: ({ active, settings }, signal) => {
        const indexes = new Map(active.map(({ publicKey, index }) => [publicKey, index]));
        const batchSize = effectiveBatchSize(settings.nodeUrl, settings.nodeBatchSize);
        const subscription = { indexes, batchSize, minAmountRaw: BigInt(settings.minReceiveRaw), onEvent: note };
        return new AutoReceive(this.signer, subscription, signal).run();
      },
    };
  }

  #invoicing(): Duty[] {
    const polling: Duty = {
      key: ({ newestInvoice, access, halted, settings }) =>
        newestInvoice > 0 && access !== "read-only" && !halted ? settings : null,
      run: async ({ settings }, signal) =>
        await (await this.invoices()).pollInvoices(
          effectiveBatchSize(settings.nodeUrl, settings.nodeBatchSize),
          signal,
        ),
    };
    const noticing: Duty = {
      key: ({ newestInvoice }) => newestInvoice || null,
      run: async () => (await this.invoices()).noticeNew(),
    };
    return [noticing, polling];
  }

  #keepingWarm(): Duty {
    return {
      key: ({ access, halted, pool }) => access === "spend" && !halted ? pool : null,
      run: (_situation, signal) => this.#every(WARM_EVERY_MS, signal, () => this.signer.warmUp(signal)),
    };
  }

  #looking(): Duty {
    return {
      key: () => "always",
      run: (_situation, signal) => this.#every(LOOK_EVERY_MS, signal, () => this.signer.look(signal)),
    };
  }

  /** Failures are not reported: the call that needs the result meets them again, and says so. */
  async #every(periodMs: number, signal: AbortSignal, chore: () => Promise<void>): Promise<void> {
    while (!signal.aborted) {
      await chore().catch(() => {});
      await pause(this.signer.parts.clock, periodMs, signal);
    }
  }
}

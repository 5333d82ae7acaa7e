import { delay, MINUTE_MS } from "../core/clock.ts";
import { type Failure, toFailure } from "../core/errors.ts";
import { Notifier } from "../core/notifier.ts";
import type { Hex } from "../protocol/hex.ts";
import type { Account } from "../protocol/records.ts";
import type { Situation } from "../vault/profile/status.ts";
import { sweepPurchases } from "./buying/voiding.ts";
import { Invoices } from "./invoices/invoices.ts";
import { type Market, PRICE_REFRESH_MS } from "./market.ts";
import { ApprovedPayer } from "./payments/approved.ts";
import type { Signer } from "./payments/signer.ts";
import { listen } from "./receiving/listener.ts";
import { type PendingFunds, readPendingFunds } from "./receiving/pending_funds.ts";
import { type ReceiveEvent, Receiver } from "./receiving/receiver.ts";
import type { ServiceMonitor } from "./service_monitor.ts";

const POLL_MS = 250;
const RESTART_MS = 1000;
const WARM_EVERY_MS = 5 * MINUTE_MS;
const LOOK_EVERY_MS = 15_000;

/** Something that runs for as long as its key stays the same, and not at all while that is null. */
type Duty = {
  key(situation: Situation): unknown;
  run(situation: Situation, signal: AbortSignal): Promise<void>;
};

export type ReceiverStatus = { running: boolean; lastError: Failure | null };

const maySign = ({ access, halted }: Situation) => access !== "read-only" && !halted;
const wantsAutoReceive = (now: Situation) => maySign(now) && now.autoReceive && now.active.length > 0;

/** What a process does by itself while it stays: listening, receiving, warming up, and settling abandoned payments. */
export class Background {
  readonly invoices: Invoices;
  readonly #receiver: Receiver;
  readonly #nudges: Notifier;
  readonly #addressChanges: Notifier;
  #started = false;
  #servesOthers = false;
  /** A wallet that receives nothing by itself listens only once somebody has shown an interest. */
  #isPendingWanted = false;
  #vaultFailure?: Failure;

  constructor(
    private readonly signer: Signer,
    private readonly closed: AbortSignal,
    private readonly adopt: (settings: Situation["settings"]) => void,
    private readonly monitor: ServiceMonitor,
    private readonly market: Market,
  ) {
    this.#receiver = new Receiver(signer, closed);
    this.invoices = new Invoices({ signer, receiver: this.#receiver, closed, stays: () => this.#started });
    this.#nudges = new Notifier(signer.parts.clock);
    this.#addressChanges = new Notifier(signer.parts.clock);
  }

  async status(): Promise<ReceiverStatus> {
    const { vault } = this.signer.parts;
    const now = await vault.situation();
    const running = this.#started && wantsAutoReceive(now);
    const cannotListen = running || now.newestInvoice > 0 ? await vault.listenerProblem() : null;
    return { running, lastError: this.#vaultFailure ?? this.#receiver.failure() ?? cannotListen };
  }

  /** What has been sent to these addresses of ours and not yet received. */
  pending(publicKeys: Hex[], signal: AbortSignal, accounts?: Promise<Map<Hex, Account>>): Promise<PendingFunds> {
    if (!this.#isPendingWanted && publicKeys.length > 0) {
      this.#isPendingWanted = true;
      this.nudge();
    }
    return readPendingFunds(this.signer.reader, { publicKeys, accounts, record: this.#receiver.record }, signal);
  }

  /** Looks at the situation now instead of at the next poll. */
  nudge(): void {
    this.#nudges.notify();
  }

  /** For an agent's sandbox in the service. The sandbox that called `startForAll` does the background work. */
  relyOnAnother(): void {
    this.#started = this.signer.worksAhead = true;
  }

  /** Also does what only the other sandboxes would know to ask for: listening for funds, and warming up to pay. */
  startForAll(): void {
    this.#servesOthers = this.#isPendingWanted = true;
    this.start();
  }

  start(onEvent?: (event: ReceiveEvent) => void): void {
    if (this.#started) return;
    this.#started = this.signer.worksAhead = true;
    const { signer } = this;
    const receiver = this.#receiver;
    const payer = new ApprovedPayer(signer, this.closed);
    if (onEvent) receiver.onEvent = onEvent;
    this.#supervise([{
      // Until there is a wallet, the owner has chosen no node.
      key: ({ active }) => active.length > 0 || null,
      run: (_now, signal) => this.monitor.watchNode(signer.parts.node, signal),
    }, {
      key: ({ newestInvoice, active }) => [newestInvoice, active.map(({ index }) => index)],
      run: () => Promise.resolve(this.#addressChanges.notify()),
    }, {
      key: (now) =>
        wantsAutoReceive(now) || now.newestInvoice > 0 || this.#isPendingWanted ? [now.settings.nodeBatchSize] : null,
      run: (_now, signal) => {
        const { record, onEvent } = receiver;
        const parts = { reader: signer.reader, changes: this.#addressChanges };
        return this.#every(RESTART_MS, signal, () => listen({ ...parts, record, onEvent }, signal));
      },
    }, {
      key: (now) => wantsAutoReceive(now) || maySign(now) && now.newestInvoice > 0 || null,
      run: (_now, signal) => this.#every(RESTART_MS, signal, () => receiver.run(signal)),
    }, {
      key: (now) => maySign(now) && (now.access === "spend" || this.#servesOthers) ? now.pool : null,
      run: (_now, signal) => this.#every(WARM_EVERY_MS, signal, () => signer.warmUp(signal)),
    }, {
      key: ({ approved }) => approved.payable.length > 0 || approved.needsClock ? approved : null,
      run: ({ approved }, signal) => this.#every(RESTART_MS, signal, () => payer.attend(approved)),
    }, {
      key: ({ active, settings }) => active.length > 0 && settings.network === "LIVE" || null,
      run: (_now, signal) => this.#every(PRICE_REFRESH_MS, signal, () => this.market.metrics(signal)),
    }, {
      key: () => "always",
      run: (_now, signal) => this.#every(LOOK_EVERY_MS, signal, () => signer.look(signal)),
    }, {
      key: () => "always",
      run: (_now, signal) => sweepPurchases(signer, signal),
    }]);
  }

  async #supervise(duties: Duty[]): Promise<void> {
    const running = new Map<Duty, { key: string; stop: AbortController }>();
    while (!this.closed.aborted) {
      const { version } = this.#nudges;
      const situation = await this.signer.parts.vault.situation()
        .catch((error) => void (this.#vaultFailure = toFailure(error)));
      if (situation) {
        this.#vaultFailure = undefined;
        this.adopt(situation.settings);
      }
      for (const duty of duties) {
        const key = JSON.stringify(situation ? duty.key(situation) : null);
        if (running.get(duty)?.key === key) continue;
        running.get(duty)?.stop.abort();
        const stop = new AbortController();
        running.set(duty, { key, stop });
        if (key !== "null") duty.run(situation!, stop.signal);
      }
      await this.#nudges.wait(POLL_MS, this.closed, version);
    }
    for (const { stop } of running.values()) stop.abort();
  }

  /** Failures are not reported here: the call that needs the result meets them again, and says so. */
  async #every(periodMs: number, signal: AbortSignal, chore: () => Promise<unknown>): Promise<void> {
    while (!signal.aborted) {
      await chore().catch(() => {});
      await delay(this.signer.parts.clock, periodMs, signal);
    }
  }
}

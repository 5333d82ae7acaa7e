import { Backoff } from "../../core/backoff.ts";
import { type Deadline, deadline, HOUR_MS, pause } from "../../core/clock.ts";
import type { ErrorCode } from "../../core/error_codes.ts";
import { type Failure, hasCode, toFailure } from "../../core/errors.ts";
import { inBatches } from "../../network/batches.ts";
import { toAddress } from "../../protocol/address.ts";
import { type Amount, toAmount } from "../../protocol/amount.ts";
import type { Hex } from "../../protocol/hex.ts";
import type { Receivable } from "../../protocol/records.ts";
import type { Signer } from "../payments/signer.ts";
import { isAboutOnePayment, ReceiveQueue } from "./receive_queue.ts";

const CONCURRENT_ACCOUNTS = 4;
const RETRY_MS = 10_000;
/** Long enough for work on a slow machine. */
const RECEIVE_LIMIT_MS = HOUR_MS;
/** A connection can die without a word, and a quiet one looks the same. */
const CONNECTION_LIFE_MS = 10 * 60_000;
/** Now and then the account is left idle for longer than other processes take to notice. */
const YIELD = { every: 8, forMs: 40 };
const SKIPPED: ErrorCode[] = ["ADDRESS_INACTIVE", "AUTO_RECEIVE_DISABLED", "RECEIVABLE_BELOW_MINIMUM"];

export type ReceiveEvent =
  | { event: "reconnecting"; delayMs: number; error?: Failure }
  | {
    event: "pending" | "receiving" | "received" | "retry" | "skipped";
    index: number;
    address: string;
    sendHash: Hex;
    amount: Amount;
    /** Of the block that received it. */
    hash?: Hex;
    error?: Failure;
  };

export type Subscription = {
  indexes: Map<Hex, number>;
  batchSize: number;
  minAmountRaw: bigint;
  onEvent(event: ReceiveEvent): void;
};

/** Receives whatever arrives for these accounts, until the signal aborts. */
export class AutoReceive {
  readonly #queue = new ReceiveQueue();
  readonly #busy = new Set<Hex>();
  readonly #connections = new Set<Deadline>();
  #received = 0;
  #retrying = false;

  constructor(
    private readonly signer: Signer,
    private readonly subscription: Subscription,
    private readonly signal: AbortSignal,
  ) {}

  /** Each batch has its own connection, so that the closing of one is noticed while the others stay open. */
  async run(): Promise<void> {
    const { indexes, batchSize } = this.subscription;
    await Promise.all(inBatches([...indexes.keys()], batchSize).map((publicKeys) => this.#follow(publicKeys)));
  }

  async #follow(publicKeys: Hex[]): Promise<void> {
    const { signer, subscription: { minAmountRaw, onEvent }, signal } = this;
    const { clock } = signer.parts;
    const backoff = new Backoff();
    while (!signal.aborted) {
      using connection = deadline(clock, CONNECTION_LIFE_MS, signal);
      this.#connections.add(connection);
      let error: Failure | undefined;
      try {
        for await (const item of signer.reader.node.receivables(publicKeys, minAmountRaw, connection.signal)) {
          backoff.reset();
          if (this.#queue.add(item)) this.#report("pending", item);
          this.#pump();
        }
      } catch (cause) {
        error = toFailure(cause);
      }
      this.#connections.delete(connection);
      if (connection.signal.aborted) continue;
      onEvent({ event: "reconnecting", delayMs: backoff.delayMs, error });
      await backoff.wait(clock, signal);
    }
  }

  #pump(): void {
    while (this.#busy.size < CONCURRENT_ACCOUNTS && !this.signal.aborted) {
      const item = this.#queue.take(({ receiverPublicKey }) => !this.#busy.has(receiverPublicKey));
      if (!item) break;
      this.#busy.add(item.receiverPublicKey);
      this.#receive(item).finally(() => {
        this.#queue.finish(item);
        this.#busy.delete(item.receiverPublicKey);
        this.#pump();
      });
    }
    if (this.#queue.overflowed && this.#queue.size === 0) {
      this.#queue.overflowed = false;
      this.#relist();
    }
  }

  async #receive(receivable: Receivable): Promise<void> {
    const { signer, signal } = this;
    const { clock } = signer.parts;
    const index = this.subscription.indexes.get(receivable.receiverPublicKey)!;
    using limit = deadline(clock, RECEIVE_LIMIT_MS, signal);
    try {
      this.#report("receiving", receivable);
      const task = { signal: limit.signal, deadline: limit.signal, background: true } as const;
      const { hash } = await signer.run("receive", { index, receivable, automatic: true }, task);
      this.#report("received", receivable, { hash });
      if (++this.#received % YIELD.every === 0) await pause(clock, YIELD.forMs, signal);
    } catch (error) {
      if (signal.aborted) return;
      const skipped = hasCode(error, ...SKIPPED);
      this.#report(skipped ? "skipped" : "retry", receivable, { error: toFailure(error) });
      if (skipped) return;
      if (!isAboutOnePayment(error)) this.#queue.drop(receivable.receiverPublicKey);
      this.#retryLater();
    }
  }

  /** Makes the node list again what is still pending, which is how anything dropped or failed is tried again. */
  #relist(): void {
    for (const connection of [...this.#connections]) connection.abort();
  }

  #retryLater(): void {
    if (this.#retrying) return;
    this.#retrying = true;
    pause(this.signer.parts.clock, RETRY_MS, this.signal).then(() => {
      this.#retrying = false;
      this.#relist();
    });
  }

  #report(event: Exclude<ReceiveEvent["event"], "reconnecting">, item: Receivable, more?: object): void {
    const { indexes, onEvent } = this.subscription;
    onEvent({ event, ...aboutPayment(indexes.get(item.receiverPublicKey)!, item), ...more });
  }
}

export function aboutPayment(index: number, { receiverPublicKey, hash, amount }: Receivable) {
  return { index, address: toAddress(receiverPublicKey), sendHash: hash, amount: toAmount(amount) };
}

// Receives the payments that the vault holds as pending, for active addresses and invoices alike, and forwards what
// invoices have received. The vault is the queue, so whatever fails or is cut short is simply found again.

import { deadline, delay, HOUR_MS, MINUTE_MS } from "../../core/clock.ts";
import { type Failure, hasCode, toFailure } from "../../core/errors.ts";
import { Notifier } from "../../core/notifier.ts";
import { isRefusal } from "../../network/node_faults.ts";
import { toAddress } from "../../protocol/address.ts";
import { type Amount, toAmount } from "../../protocol/amount.ts";
import type { Hex } from "../../protocol/hex.ts";
import type { Receivable } from "../../protocol/records.ts";
import type { Sighting } from "../../vault/invoices/pending.ts";
import type { Job } from "../../vault/invoices/watching.ts";
import type { Signer, Task } from "../payments/signer.ts";
import { forwardFunds } from "./forward_funds.ts";

export const CONCURRENT_ACCOUNTS = 4;
/**
 * After this many claims, an invoice's funds are forwarded, and the account is left idle for `YIELD_MS`, which is long
 * enough for another process that needs it to notice.
 */
const CLAIMS_IN_A_ROW = 8;
const YIELD_MS = 40;
/** Long enough for work on a slow machine. */
const JOB_LIMIT_MS = HOUR_MS;
const POLL_MS = 250;
const RETRY_MS = 5000;
const EMPTY_POOL_RETRY_MS = 5 * MINUTE_MS;
const MAX_SETBACKS = 500;
const SKIPPED = ["ADDRESS_INACTIVE", "AUTO_RECEIVE_DISABLED", "RECEIVABLE_BELOW_MINIMUM"] as const;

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

/** Keeps one payment, or without a hash the whole account, from being tried again too soon. */
type Setback = { index: number; hash?: Hex; failure?: Failure; retryAt: number };

export class Receiver {
  /** Notified when a payment has been seen, when a job has made its claims, and when it ends. */
  readonly notifier: Notifier;
  onEvent: (event: ReceiveEvent) => void = () => {};
  readonly #jobs = new Map<number, "claiming" | "forwarding">();
  #setbacks: Setback[] = [];
  #started = 0;

  constructor(private readonly signer: Signer, private readonly closed: AbortSignal) {
    this.notifier = new Notifier(signer.parts.clock);
  }

  /** Stores those of a node's payments that are for us. */
  readonly record = async (sightings: Sighting[]): Promise<void> => {
    const items = sightings.map(({ hash, publicKey, receiverPublicKey, amount, timestamp }) => (
      { hash, publicKey, receiverPublicKey, amount, timestamp }
    ));
    if (items.length > 0 && await this.signer.parts.vault.noteSeen(items)) this.notifier.notify();
  };

  stageOf(index: number): "claiming" | "forwarding" | undefined {
    return this.#jobs.get(index);
  }

  /** The newest failure, of one account or of any, that no later try has overcome. */
  failure(index?: number): Failure | undefined {
    this.#dropOldSetbacks();
    return this.#setbacks.findLast((one) => one.failure && one.index === (index ?? one.index))?.failure;
  }

  /** Lets an account be tried again at once. */
  forgive(index: number): void {
    this.#setbacks = this.#setbacks.filter((setback) => setback.index !== index);
  }

  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const { version } = this.notifier;
      if (this.#jobs.size < CONCURRENT_ACCOUNTS) await this.start();
      await this.notifier.wait(POLL_MS, signal, version);
    }
  }

  /** Starts on what there is to do. An account that a caller names does not wait for the others. */
  async start(index?: number): Promise<void> {
    const jobs = await this.#findJobs(index, [...this.#jobs.keys()]);
    // Every other time forwarding goes first, so that a flood of payments cannot starve it.
    if (this.#started % 2 === 1) jobs.sort((a, b) => Number(!!a.receivable) - Number(!!b.receivable));
    for (const job of jobs) {
      if (this.closed.aborted || index === undefined && this.#jobs.size >= CONCURRENT_ACCOUNTS) break;
      if (this.#jobs.has(job.index) || this.#isResting(job)) continue;
      this.#started++;
      this.#jobs.set(job.index, "claiming");
      this.#work(job).catch((error) => this.#setBack({ index: job.index, failure: toFailure(error) })).finally(() => {
        this.#jobs.delete(job.index);
        this.notifier.notify();
      });
    }
  }

  #findJobs(index: number | undefined, running: number[]): Promise<Job[]> {
    this.#dropOldSetbacks();
    const resting = this.#setbacks.filter(({ retryAt }) => retryAt > this.#now);
    return this.signer.parts.vault.receivingJobs({
      index,
      skipIndexes: [...running, ...resting.flatMap((setback) => setback.hash ? [] : setback.index)],
      skipHashes: resting.flatMap(({ hash }) => hash ?? []),
    });
  }

  async #work(job: Job): Promise<void> {
    const { index, kind } = job;
    let { receivable, later } = job;
    const { clock } = this.signer.parts;
    using limit = deadline(clock, JOB_LIMIT_MS, this.closed);
    const task = { signal: limit.signal, deadline: limit.signal, background: true } as const;
    let claims = 0;
    for (; receivable && claims < CLAIMS_IN_A_ROW; claims++) {
      await this.#claim(index, receivable, { ...task, later: later?.map((claim) => ({ index, claim })) });
      ({ receivable, later } = (await this.#findJobs(index, []))[0] ?? {});
    }
    this.#jobs.set(index, "forwarding");
    if (kind === "address") await delay(clock, receivable ? YIELD_MS : 0, task.signal);
    else {
      this.notifier.notify();
      // Also after a failure, since a claim is refused when another copy of the wallet has made it.
      const isDone = await forwardFunds(this.signer, index, task);
      if (!isDone && claims === 0) this.#setBack({ index }, kind === "marker" ? EMPTY_POOL_RETRY_MS : RETRY_MS);
    }
    // A marker may have been waiting for these funds.
    if (claims > 0) this.#setbacks = this.#setbacks.filter(({ hash, failure }) => hash || failure);
  }

  async #claim(index: number, receivable: Receivable, task: Task): Promise<void> {
    const { hash: sendHash, receiverPublicKey, amount } = receivable;
    const about = { index, address: toAddress(receiverPublicKey), sendHash, amount: toAmount(amount) };
    this.onEvent({ event: "pending", ...about });
    this.onEvent({ event: "receiving", ...about });
    try {
      const { hash } = await this.signer.run("receive", { index, receivable, automatic: true }, task);
      this.#setbacks = this.#setbacks.filter((one) => one.index !== index || (one.hash ?? sendHash) !== sendHash);
      this.onEvent({ event: "received", ...about, hash });
    } catch (error) {
      const [failure, isSkipped] = [toFailure(error), hasCode(error, ...SKIPPED)];
      if (!this.closed.aborted) this.onEvent({ event: isSkipped ? "skipped" : "retry", ...about, error: failure });
      // Any other failure would befall the account's other payments too.
      const isAboutThisOne = isSkipped || isRefusal(error) || hasCode(error, "INVALID_NODE_RESPONSE", "CLOCK_SKEW");
      this.#setBack({ index, ...(isAboutThisOne && { hash: sendHash }), ...(!isSkipped && { failure }) });
      // The payment may no longer be pending. An old node refuses by keeping silent.
      if (!isRefusal(error) && !hasCode(error, "NODE_TIMEOUT")) return;
      await this.signer.parts.vault.noteChecked({ listed: [], verified: [], doubted: [index], listenedMs: 0 });
    }
  }

  get #now(): number {
    return this.signer.parts.clock.elapsed();
  }

  #setBack(setback: Omit<Setback, "retryAt">, forMs = RETRY_MS): void {
    const retryAt = this.#now + Math.max(forMs, Number(setback.failure?.details?.retryAfterMs ?? 0));
    if (this.#setbacks.push({ ...setback, retryAt }) > MAX_SETBACKS) this.#setbacks.shift();
  }

  #isResting({ index, receivable }: Job): boolean {
    return this.#setbacks.some(({ hash = receivable?.hash, ...setback }) =>
      setback.index === index && hash === receivable?.hash && setback.retryAt > this.#now
    );
  }

  /** A failure stands until its retry has had time to begin, and for as long as that runs. */
  #dropOldSetbacks(): void {
    this.#setbacks = this.#setbacks.filter(({ index, retryAt }) =>
      this.#now < retryAt + 2 * POLL_MS || this.#jobs.has(index)
    );
  }
}

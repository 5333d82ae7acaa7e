import { type Clock, deadline, delay } from "../../core/clock.ts";
import { AttoError, hasCode } from "../../core/errors.ts";
import { KeyedMutex, type MutexGuard } from "../../core/keyed_mutex.ts";
import { Notifier } from "../../core/notifier.ts";
import type { Node } from "../../network/node.ts";
import { workOrderOf } from "../../protocol/block.ts";
import type { Hex } from "../../protocol/hex.ts";
import { headOf } from "../../protocol/next_block.ts";
import type { Outline } from "../../protocol/outline.ts";
import type { Quote } from "../../protocol/quote.ts";
import type { IntentKind, IntentRequest, IntentResult } from "../../vault/signing/advance.ts";
import type { Effect, Observations, Publish } from "../../vault/signing/effects.ts";
import type { Priority } from "../../work/server_queue.ts";
import type { WorkSource } from "../../work/work_source.ts";
import { readAccounts, type Reader } from "../read_accounts.ts";
import type { SignerVault } from "../signer_vault.ts";
import type { DraftPlan } from "./draft_plan.ts";
import { Drafts } from "./drafts.ts";
import { NodeTime } from "./node_time.ts";
import { publish, type PublishResult } from "./publish.ts";

const LOOK_LIMIT_MS = 10_000;
/** A read is answered by our own clock if the node takes longer than this to tell the time. */
const CLOCK_WAIT_MS = 1000;

/** How often to look at a block that another process is publishing. */
const POLL_MS = 12;
const HELD_POLL_MS = 100;
/** Enough for a plan with 100 accounts, and a bound on what a node that contradicts itself can make us sign. */
const MAX_OFFERS = 250;
/** An old node never reports a refusal, so republishing a block this many times without effect counts as one. */
const MAX_REMINDERS = 5;
/** With nobody waiting for the next block, its work must not compete with this answer. A near node needs this long. */
const ANSWER_FIRST_MS = 6;

export type Task = {
  /** Aborts when the caller cancels or time is up. */
  signal: AbortSignal;
  /** Aborts only when time is up. Once something is signed, the call carries on until then. */
  deadline: AbortSignal;
  /** No caller is waiting, so its proof of work must not take every core. */
  background?: true;
  /** The blocks that the caller will ask for after this one. */
  later?: Outline[];
  progress?(message: string): void;
  /** Resolves when it is worth asking the vault again. */
  onApproval?(question: Effect & { next: "approval" }): Promise<void>;
};

export type SignerParts = {
  vault: SignerVault;
  node(): Node;
  work: WorkSource;
  quote(usd: string, signal: AbortSignal): Promise<Quote>;
  clock: Clock;
  /** Given where other sandboxes sign for the same accounts. */
  accountLocks?: KeyedMutex;
  draftPlan?: Pick<DraftPlan, "update">;
};

/** Carries out the effects that the vault asks for on its way to a confirmed block. It decides nothing itself. */
export class Signer {
  readonly parts: SignerParts;
  readonly accountLocks: KeyedMutex;
  /** Notified when a block of this process has been decided or given up. */
  readonly notifier: Notifier;
  readonly time: NodeTime;
  readonly drafts: Drafts;
  /** Whether to find work for the block after each one. Only a process that stays can use it. */
  worksAhead = false;

  constructor(parts: SignerParts) {
    this.parts = parts;
    this.accountLocks = parts.accountLocks ?? new KeyedMutex();
    this.notifier = new Notifier(parts.clock);
    this.time = new NodeTime(() => this.reader, parts.clock);
    this.drafts = new Drafts(parts.work, parts.clock, () => this.time.now, parts.draftPlan);
  }

  get reader(): Reader {
    const { vault, node, clock } = this.parts;
    return { vault, node: node(), clock };
  }

  run<Kind extends IntentKind>(kind: Kind, request: IntentRequest<Kind>, task: Task): Promise<IntentResult<Kind>> {
    return new SigningRun(this, kind, request, task).finish();
  }

  /** Asks the node what became of abandoned payments, and the time. A node that fails changes nothing. */
  async look(signal: AbortSignal): Promise<void> {
    const { queries, needsClock } = await this.parts.vault.unsettledAccounts();
    using limit = deadline(this.parts.clock, LOOK_LIMIT_MS, signal);
    await Promise.allSettled([
      needsClock && Promise.race([this.time.measure(), delay(this.parts.clock, CLOCK_WAIT_MS, limit.signal)]),
      ...queries.map(async (query) => await readAccounts(this.reader, [query], limit.signal)),
    ]);
  }

  /** The pool as the node has it now. */
  async readPool(signal: AbortSignal): ReturnType<SignerVault["pool"]> {
    await readAccounts(this.reader, (await this.parts.vault.pool()).queries, signal);
    return await this.parts.vault.pool();
  }

  /** Gets head, clock, key and work ready, so that the next payment needs only its publish. */
  async warmUp(signal: AbortSignal): Promise<void> {
    const [{ members }] = await Promise.all([this.readPool(signal), this.time.measure(), this.parts.vault.openKey()]);
    for (const { publicKey, workWanted, opened } of members) {
      if (opened && workWanted) this.parts.work.prepare(publicKey, workWanted);
    }
  }
}

/** One call's way from an intent to its result. */
class SigningRun<Kind extends IntentKind> {
  readonly #observations: Observations = { read: [], offered: [], gaveUp: [] };
  #signal: AbortSignal;
  #guard: MutexGuard | null = null;
  #offers = 0;
  #offerFailure: unknown;
  readonly #reminders: Hex[] = [];

  constructor(
    private readonly signer: Signer,
    private readonly kind: Kind,
    private readonly request: IntentRequest<Kind>,
    private readonly task: Task,
  ) {
    this.#signal = task.signal;
  }

  async finish(): Promise<IntentResult<Kind>> {
    const { signer, request } = this;
    const observations = this.#observations;
    try {
      // Otherwise a run of receives would keep getting in ahead of a payment that is waiting.
      const { index } = request as { index?: number };
      if (this.kind === "receive" && signer.accountLocks.isTaken(index!)) await this.#lockAccount(index!);
      for (;;) {
        const version = signer.notifier.version;
        observations.doubtsClock = !signer.time.isKnown && !observations.clockTried;
        observations.isOver = this.#signal.aborted;
        observations.dates = signer.drafts.dates;
        const step = await this.#advance();
        if (step.next === "done") return step.result;
        if (step.next !== "publish" && this.#signal.aborted) throw this.#outOfTime();
        this.#forecast(step);
        if ("queueOn" in step && step.queueOn !== undefined && await this.#lockAccount(step.queueOn)) continue;
        await this.#perform(step, version);
      }
    } finally {
      this.#unlockAccount();
      signer.drafts.leave(this);
    }
  }

  /** Tells the drafts which blocks this call is about to need. */
  #forecast(step: Effect): void {
    const { drafts } = this.signer;
    if (step.next === "approval") return drafts.leave(this);
    if (step.next !== "publish" && !step.outlines) return;
    const forecast = { own: step.outlines ?? [], later: this.task.later ?? [], priority: this.#workPriority() };
    if (step.next !== "publish") return drafts.update(this, forecast);
    if (step.helping) return;
    const { account: { index, publicKey }, hash, transaction: { block } } = step;
    const at = { network: block.network, publicKey, head: headOf(block, hash) };
    drafts.update(this, forecast, { index, at, target: workOrderOf(block).target });
  }

  async #advance() {
    const observations = this.#observations;
    try {
      return await this.signer.parts.vault.advance(this.kind, this.request, observations);
    } catch (error) {
      if (hasCode(error, "CLOCK_SKEW")) this.signer.time.forget();
      throw hasCode(error, "PUBLICATION_UNCERTAIN") ? this.#offerFailure ?? error : error;
    } finally {
      if (observations.confirmed) this.signer.notifier.notify();
      observations.confirmed = undefined;
    }
  }

  async #perform(step: Effect, version: number): Promise<void> {
    const { signer, task } = this;
    switch (step.next) {
      case "publish":
        return await this.#publish(step);
      case "read":
        return await this.#read(step);
      case "clock":
        await signer.time.measure().catch((error) => {
          if (!step.optional) throw error;
        });
        return void (this.#observations.clockTried = true);
      case "work":
        task.progress?.("Waiting for proof of work");
        return void await signer.parts.work.obtain(step.publicKey, step.order, this.#signal, this.#workPriority());
      case "wait":
        return await signer.notifier.wait(POLL_MS, this.#signal, version);
      case "held":
        // Without the lock, so that a slow seller delays only the payments that need this very account.
        this.#unlockAccount();
        task.progress?.("Waiting for a seller that holds this account's next block");
        return await signer.notifier.wait(HELD_POLL_MS, this.#signal, version);
      case "quote":
        return void (this.#observations.quote = await signer.parts.quote(step.usd, this.#signal));
      case "approval":
        this.#unlockAccount();
        await task.onApproval!(step);
        // The owner may have taken a long time.
        this.#observations.read = [];
        this.#observations.clockTried = false;
    }
  }

  #workPriority(): Priority {
    if (this.task.background) return "background";
    return this.kind === "receive" || this.kind === "sweep" ? "receive" : "payment";
  }

  async #read({ accounts, optional }: Effect & { next: "read" }): Promise<void> {
    const { time, reader } = this.signer;
    // The node's clock is read at the same time, since signing is likely to follow. If that fails, the vault asks for
    // it again.
    if (!time.isKnown) time.measure().catch(() => {});
    await readAccounts(reader, accounts, this.#signal).catch((error) => {
      if (!optional) throw error;
    });
    this.#observations.read.push(...accounts.map(({ index }) => index));
  }

  async #publish(step: Publish): Promise<void> {
    const { signer, task } = this;
    const observations = this.#observations;
    const { hash, account } = step;
    if (!step.helping) {
      observations.offered.push(hash);
      this.#signal = task.deadline;
      this.#unlockAccount();
    }
    task.progress?.(step.helping ? "Finishing an earlier block of this account" : "Waiting for the node to confirm");
    const publishing = publish(signer.reader, step, task.deadline);
    // An account that has passed on all of its funds is unlikely to sign again soon.
    const isEmptied = step.purpose !== "payment" && step.transaction.block.balance === 0n;
    if (signer.worksAhead && !isEmptied && !step.replay) this.#workAhead(step);
    const outcome = await publishing;
    // The vault dates a payment when it hears of the confirmation, and must not go by our clock alone.
    if (outcome === "confirmed" && step.purpose === "payment" && !signer.time.isKnown) {
      await signer.time.measure().catch(() => {});
    }
    if (step.replay) await this.#noteReminder(step, outcome);
    else if (outcome !== "confirmed") observations.read.push(account.index);
    if (outcome === "confirmed") observations.confirmed = hash;
    else signer.notifier.notify();
    if (typeof outcome === "object") {
      // The block may have failed because of its date, so the node's clock is read again.
      signer.time.forget();
      observations.gaveUp.push(hash);
      if (step.helping) return;
      this.#offerFailure = outcome.failure;
      if (!["pay", "payApproved", "cancel"].includes(this.kind)) throw outcome.failure;
    }
    if (++this.#offers > MAX_OFFERS) throw this.#outOfTime();
  }

  #workAhead({ hash, account, purpose, transaction: { block: { network, timestamp } } }: Publish): void {
    const { accountLocks, drafts, parts: { work, clock } } = this.signer;
    const order = { network, timestamp, target: hash };
    if (drafts.isElsewhere(hash) && work.isWorthDrafting(order)) return;
    const prepare = () => work.prepare(account.publicKey, order);
    if (purpose === "payment" && !accountLocks.isTaken(account.index)) clock.after(ANSWER_FIRST_MS, prepare);
    else prepare();
  }

  async #noteReminder({ hash, account }: Publish, outcome: PublishResult): Promise<void> {
    this.#observations.read = this.#observations.read.filter((index) => index !== account.index);
    if (outcome !== "decided") return;
    this.#reminders.push(hash);
    const isInVain = this.#reminders.filter((reminded) => reminded === hash).length >= MAX_REMINDERS;
    if (isInVain) await this.signer.parts.vault.releaseBlock(hash, true);
  }

  /** True if it had to queue, in which case whatever the vault said before is out of date. */
  async #lockAccount(index: number): Promise<boolean> {
    if (this.#guard?.index === index) return false;
    this.#unlockAccount();
    this.#guard = await this.signer.accountLocks.enter(index, this.#signal);
    if (!this.#guard) throw this.#outOfTime();
    return this.#guard.hasWaited;
  }

  #unlockAccount(): void {
    this.#guard?.leave();
    this.#guard = null;
  }

  #outOfTime(): AttoError {
    if (this.#signal.aborted && !this.task.deadline.aborted) {
      return new AttoError("CANCELLED", "The call was cancelled.");
    }
    const code = ["pay", "payApproved", "preview", "buy"].includes(this.kind) ? "POOL_BUSY" : "WALLET_BUSY";
    return new AttoError(code, "Time ran out while other blocks were using the account. Try again.");
  }
}

// Learns of incoming payments and stores them as pending. One process listens for all that share the profile.
//
// It keeps two streams open at most. If they can hold every address, that is all. Otherwise one is the whole network's
// stream, where the node allows that, and the rest hold the addresses likeliest to be paid. Beside them a slow round
// asks about each address in turn, which finds what arrived while no stream was open.

import { ACCEPTED_AFTER_MS, Backoff, untilWake } from "../../core/backoff.ts";
import { delay, MINUTE_MS } from "../../core/clock.ts";
import { type Failure, toFailure } from "../../core/errors.ts";
import type { Notifier } from "../../core/notifier.ts";
import { inBatches } from "../../network/batches.ts";
import { hashBlock } from "../../protocol/block.ts";
import type { Transaction } from "../../protocol/transaction.ts";
import type { Sighting } from "../../vault/invoices/pending.ts";
import type { Target } from "../../vault/invoices/watching.ts";
import type { Reader } from "../read_accounts.ts";
import { BELIEVED_QUIET_MS, checkAddresses } from "./check.ts";
import type { ReceiveEvent } from "./receiver.ts";
import { drain } from "./scan_pending.ts";

const MAX_STREAMS = 2;
const MAX_ROUND_STREAMS = 2;
const RENEW_MS = 1000;
const SUSPENDED_MS = 2000;
const REPLAN_MS = 20_000;
/** A burst of new invoices changes the streams only this often. */
const SHORTEST_PLAN_MS = 500;
/** A connection can die without a word, and a quiet one looks the same. */
const LONGEST_SILENCE_MS = 10 * MINUTE_MS;
const REFUSED_FOR_MS = 10 * MINUTE_MS;
const REFUSALS: unknown[] = [400, 401, 403, 404, 405, 406, 501];

// Together these keep an idle wallet under one request every 2 s, and any stream's pause under 5 s.
const RECONNECT_SPACING_MS = 2400;
export const ROUND_SPACING_MS = 3000;
const LONGEST_ROUND_WAIT_MS = 40_000;

const WHOLE_NETWORK = "network";
const ROUND = "round";

export type ListenerParts = {
  reader: Reader;
  /** Notified when there are new addresses to listen to. */
  changes: Notifier;
  record(sightings: Sighting[]): Promise<void>;
  onEvent(event: ReceiveEvent): void;
};

/** Listens whenever no other process does, until the signal aborts. */
export async function listen(parts: ListenerParts, signal: AbortSignal): Promise<void> {
  const { vault, clock } = parts.reader;
  const report = { holder: crypto.randomUUID(), problem: null };
  while (!signal.aborted) {
    const isOurs = await vault.renewListener({ ...report, coverage: "none" });
    await (isOurs ? new Listener(parts, report.holder).run(signal) : delay(clock, RENEW_MS / 2, signal));
  }
  await vault.renewListener({ ...report, coverage: "leaving" });
}

/** One period of listening without a gap. It ends after the computer has slept, or when another process takes over. */
class Listener {
  /** By name: the addresses of a stream with commas between, or WHOLE_NETWORK. */
  readonly #streams = new Map<string, AbortController>();
  readonly #failures = new Map<string, Failure>();
  #holdsAll = false;
  /** A stream sends not even headers before its first item, so only an item shows that this one works. */
  #hearsNetwork = false;
  #hadGap = true;
  #refusedUntil = -Infinity;
  /** When the round may make its next request. */
  #roundAt = 0;

  constructor(private readonly parts: ListenerParts, private readonly holder: string) {}

  async run(parent: AbortSignal): Promise<void> {
    const ending = new AbortController();
    const signal = AbortSignal.any([parent, ending.signal]);
    const { clock } = this.parts.reader;
    await Promise.race([untilWake(clock, signal), this.#plan(signal), this.#renew(signal), this.#goRound(signal)])
      .finally(() => {
        ending.abort();
        this.parts.reader.node.forgetConnections();
        for (const stream of this.#streams.values()) stream.abort();
      });
  }

  async #renew(signal: AbortSignal): Promise<void> {
    const { vault, clock } = this.parts.reader;
    // The first wait is short, so that others soon learn that somebody listens.
    await delay(clock, RENEW_MS / 10, signal);
    while (!signal.aborted) {
      const [problem = null] = this.#failures.values();
      const isCovering = this.#hearsNetwork || this.#holdsAll && [...this.#failures.keys()].every((of) => of === ROUND);
      const coverage = !isCovering ? "none" : this.#hadGap ? "new" : "unbroken";
      this.#hadGap = !isCovering;
      const askedAt = clock.elapsed();
      const isOurs = await vault.renewListener({ holder: this.holder, coverage, problem });
      // An answer this late means that the server was suspended, which its connections may not have survived.
      if (!isOurs || clock.elapsed() - askedAt > SUSPENDED_MS) return;
      await delay(clock, RENEW_MS, signal);
    }
  }

  /** Opens and closes streams as the addresses change. */
  async #plan(signal: AbortSignal): Promise<void> {
    const { reader: { vault, clock, node: { batchSize } }, changes } = this.parts;
    while (!signal.aborted) {
      const { version } = changes;
      const targets = await vault.watchTargets({ kind: "likeliest", count: MAX_STREAMS * batchSize + 1 });
      if (signal.aborted) return;
      const batches = inBatches(targets.map(({ publicKey }) => publicKey), batchSize).map((keys) => keys.sort().join());
      this.#holdsAll = batches.length <= MAX_STREAMS;
      const usesNetwork = !this.#holdsAll && clock.elapsed() >= this.#refusedUntil;
      const wanted = (usesNetwork ? [WHOLE_NETWORK, ...batches] : batches).slice(0, MAX_STREAMS);
      for (const [name, stream] of this.#streams) {
        if (wanted.includes(name)) continue;
        stream.abort();
        this.#streams.delete(name);
        this.#failures.delete(name);
      }
      for (const name of wanted.filter((name) => !this.#streams.has(name))) {
        this.#streams.set(name, new AbortController());
        this.#keepOpen(name, this.#streams.get(name)!.signal);
      }
      await delay(clock, SHORTEST_PLAN_MS, signal);
      await changes.wait(REPLAN_MS, signal, version);
    }
  }

  async #keepOpen(name: string, signal: AbortSignal): Promise<void> {
    const { reader: { clock }, changes, onEvent } = this.parts;
    const isNetwork = name === WHOLE_NETWORK;
    const backoff = new Backoff(isNetwork ? undefined : MAX_STREAMS * RECONNECT_SPACING_MS);
    for (;;) {
      const startedAt = clock.elapsed();
      const cancel = clock.after(ACCEPTED_AFTER_MS, () => this.#failures.delete(name));
      const error = await this.#connect(name, signal).then(() => undefined, toFailure);
      cancel();
      if (signal.aborted) return;
      if (isNetwork && REFUSALS.includes(error?.details?.httpStatus)) {
        this.#refusedUntil = clock.elapsed() + REFUSED_FOR_MS;
        return changes.notify();
      }
      // Without the whole network's stream, payments are only noticed later.
      if (error && !isNetwork) this.#failures.set(name, error);
      const lastedMs = clock.elapsed() - startedAt;
      if (error || lastedMs < ACCEPTED_AFTER_MS) {
        onEvent({ event: "reconnecting", delayMs: backoff.delayMs, error });
        await Promise.all([
          backoff.wait(clock, signal),
          delay(clock, Number(error?.details?.retryAfterMs ?? 0), signal),
        ]);
      } else {
        backoff.reset();
        await delay(clock, Math.max(0, this.#streams.size * RECONNECT_SPACING_MS - lastedMs), signal);
      }
      this.#delayRound(1);
    }
  }

  async #connect(name: string, signal: AbortSignal): Promise<void> {
    const { reader: { node, clock }, record } = this.parts;
    const connection = new AbortController();
    const open = AbortSignal.any([signal, connection.signal]);
    const limitSilence = () => clock.after(LONGEST_SILENCE_MS, () => connection.abort());
    let cancel = limitSilence();
    const hear = (sightings: Sighting[]) => {
      cancel();
      cancel = limitSilence();
      if (name === WHOLE_NETWORK) this.#hearsNetwork = true;
      return record(sightings);
    };
    try {
      if (name !== WHOLE_NETWORK) await drain(clock, node.receivables(name.split(","), 1n, open), hear);
      else await drain(clock, node.transactions({ networkWide: true }, open), (items) => hear(items.flatMap(sendsOf)));
    } finally {
      cancel();
      connection.abort();
      // Unlike a stream of pending payments, the whole network's never repeats what it missed.
      if (name === WHOLE_NETWORK) [this.#hadGap, this.#hearsNetwork] = [true, false];
    }
  }

  async #goRound(signal: AbortSignal): Promise<void> {
    const { reader, reader: { vault, clock, node: { batchSize: count } }, record } = this.parts;
    const running = new Set<Target[]>();
    for (let step = 0; !signal.aborted;) {
      // Streams that keep reconnecting use up the allowance of requests, but may not stop the round altogether.
      const latest = clock.elapsed() + LONGEST_ROUND_WAIT_MS;
      do {
        await delay(clock, RENEW_MS / 4, signal);
      } while (clock.elapsed() < Math.min(this.#roundAt, latest) && !signal.aborted);
      if (running.size >= MAX_ROUND_STREAMS || signal.aborted) continue;
      const skip = [...running].flat().map(({ index }) => index);
      // Three steps in four only list what is pending, which takes one request instead of two.
      const kinds = step % 4 === 0 ? ["unverified", "unlisted"] as const : ["unlisted", "unverified"] as const;
      let [kind] = kinds;
      let targets = await vault.watchTargets({ kind, count, skip });
      if (targets.length === 0) targets = await vault.watchTargets({ kind: kind = kinds[1], count, skip });
      const verifies = kind === "unverified" || targets.some(({ invoice }) => invoice?.isDoubtful);
      this.#roundAt = 0;
      this.#delayRound(targets.length > 0 && verifies ? 2 : 1);
      if (targets.length === 0) {
        if (running.size === 0) this.#failures.delete(ROUND);
        continue;
      }
      step++;
      running.add(targets);
      checkAddresses(reader, { targets, verifies, record, quietMs: BELIEVED_QUIET_MS }, signal)
        .then(() => this.#failures.delete(ROUND), (error) => this.#failures.set(ROUND, toFailure(error)))
        .finally(() => running.delete(targets));
    }
  }

  #delayRound(requests: number): void {
    this.#roundAt = Math.max(this.#roundAt, this.parts.reader.clock.elapsed()) + requests * ROUND_SPACING_MS;
  }
}

function sendsOf({ block }: Transaction): Sighting[] {
  return block.type === "SEND" ? [{ ...block, hash: hashBlock(block) }] : [];
}

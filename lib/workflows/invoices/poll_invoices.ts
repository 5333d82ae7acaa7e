import { pause } from "../../core/clock.ts";
import { Backoff } from "../../core/backoff.ts";
import type { Notifier } from "../../core/notifier.ts";
import type { Signer } from "../payments/signer.ts";
import type { Collector } from "./collector.ts";

const QUIET_MS = 2000;

/** Invoices that fit into the connections are listened to for `holdMs` at a time. More take turns, `restMs` apart. */
export const PACES = {
  open: { connections: 8, holdMs: 15_000, restMs: 0 },
  closed: { connections: 2, holdMs: 60_000, restMs: 8000 },
};

export type Polling = {
  kind: keyof typeof PACES;
  batchSize: number;
  /** Rung when there are new invoices. */
  news: Notifier;
};

/** Goes round all invoices of one kind until the signal aborts. */
export async function pollInvoices(
  signer: Signer,
  collector: Collector,
  polling: Polling,
  signal: AbortSignal,
): Promise<void> {
  const { vault, clock } = signer.parts;
  const { kind, batchSize, news } = polling;
  const { connections, holdMs, restMs } = PACES[kind];
  const backoff = new Backoff();
  for (let above = -1; !signal.aborted;) {
    const version = news.version;
    const hold = (until: AbortSignal) => news.wait(holdMs, until, version);
    try {
      const { items, more } = await vault.watchedInvoices(kind, above, connections * batchSize);
      const allFit = above < 0 && !more;
      // Before the look, so that a stretch which always fails does not keep the others from their turn.
      above = more ? items.at(-1)!.index : -1;
      if (items.length > 0) await collector.look(items, { quietMs: QUIET_MS, ...(allFit && { linger: hold }) }, signal);
      else if (allFit) await hold(signal);
      if (!allFit) await pause(clock, restMs, signal);
      backoff.reset();
    } catch {
      // Whoever asks about an invoice meets the same failure, and is told.
      await backoff.wait(clock, signal);
    }
  }
}

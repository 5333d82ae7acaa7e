import type { Node } from "../../network/node.ts";
import { type Clock, deadline } from "../../core/clock.ts";
import type { Hex } from "../../protocol/hex.ts";
import type { Receivable } from "../../protocol/records.ts";

/** A node sends its stored items in one burst, so this much quiet after one suggests that it has no more. */
export const QUIET_MS = 250;

export type Scan = {
  publicKeys: Hex[];
  minAmountRaw: bigint;
  limit: number;
  timeoutMs: number;
  /** Stop once items have arrived and gone quiet. Silence alone still gets the whole timeout. */
  untilQuiet: boolean;
  /** Keep only this one. */
  hash?: Hex;
};

/** `timedOut` means that the stream was still open, so there may be more. */
export type Scanned = { items: Receivable[]; timedOut: boolean; limitReached?: true };

/** Pending payments. The stream has no end marker, so the end can only be inferred. */
export async function scanReceivables(node: Node, clock: Clock, scan: Scan, signal: AbortSignal): Promise<Scanned> {
  if (scan.publicKeys.length === 0) return { items: [], timedOut: false };
  using limit = deadline(clock, scan.timeoutMs, signal);
  const startedAt = clock.now();
  const found = new Map<Hex, Receivable>();
  let quietMs: number | undefined;
  let cancelQuiet = () => {};
  try {
    for await (const item of node.receivables(scan.publicKeys, scan.minAmountRaw, limit.signal)) {
      if (item.amount < scan.minAmountRaw || (scan.hash ?? item.hash) !== item.hash) continue;
      if (found.set(item.hash, item).size >= scan.limit) {
        return { items: [...found.values()], timedOut: false, limitReached: true };
      }
      // A node that was slow to start may be as slow with its other batches.
      quietMs ??= Math.max(QUIET_MS, clock.now() - startedAt);
      cancelQuiet();
      if (scan.untilQuiet) cancelQuiet = clock.after(quietMs, limit.abort);
    }
    return { items: [...found.values()], timedOut: limit.signal.aborted };
  } finally {
    cancelQuiet();
  }
}

import { inBatches } from "../../network/batches.ts";
import { MAX_CONCURRENT_BATCHES, type Node, type Range } from "../../network/node.ts";
import { hasCode } from "../../core/errors.ts";
import type { Hex } from "../../protocol/hex.ts";
import type { Account } from "../../protocol/records.ts";
import { type ChainEvent, type ChainItem, type Heights, historyGap, type Link, links } from "./chain.ts";

/** The reading of one page. When `signal` aborts, what has arrived is kept. */
export type Scan = Heights & {
  node: Node;
  batchSize: number;
  event: ChainEvent;
  publicKeys: Hex[];
  limit: number;
  signal: AbortSignal;
};

/** `place` is where the next page starts, and is absent after the last. */
export type Scanned = { items: ChainItem[]; place?: bigint[] };

/** How many accounts are asked about at once. */
export function waveSize({ batchSize }: Scan): number {
  return batchSize * MAX_CONCURRENT_BATCHES;
}

/** Null if time ran out. */
export async function readHeads({ node, signal }: Scan, publicKeys: Hex[]): Promise<Map<Hex, Account> | null> {
  try {
    return await node.accounts(publicKeys, signal);
  } catch (error) {
    if (signal.aborted && hasCode(error, "NODE_TIMEOUT")) return null;
    throw error;
  }
}

export type Span = Required<Range> & { links: Link[] };

export function isWhole({ fromHeight, toHeight, links }: Span): boolean {
  return fromHeight + BigInt(links.length) > toHeight;
}

/** Fills each span's links, oldest first. A span is left short only if time runs out. */
export async function fillSpans(scan: Scan, spans: Span[]): Promise<void> {
  for (const wave of inBatches(spans, waveSize(scan))) {
    const unfilled = new Map(wave.map((span) => [span.publicKey, span]));
    for await (const link of links(scan.node, scan.event, { ranges: wave }, scan.signal)) {
      const span = unfilled.get(link.publicKey);
      if (!span) continue;
      const wanted = span.fromHeight + BigInt(span.links.length);
      if (link.height > wanted) throw historyGap();
      if (link.height === wanted) span.links.push(link);
      if (isWhole(span)) unfilled.delete(link.publicKey);
      if (unfilled.size === 0) break;
    }
    if (scan.signal.aborted) return;
    if (unfilled.size > 0) throw historyGap();
  }
}

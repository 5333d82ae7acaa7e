import { inBatches } from "../../network/batches.ts";
import { merge } from "../../core/merge.ts";
import type { Node, Range } from "../../network/node.ts";
import { parseAddress, toAddress } from "../../protocol/address.ts";
import { AttoError } from "../../core/errors.ts";
import { toPlain } from "../../protocol/exact_json.ts";
import type { Hex } from "../../protocol/hex.ts";
import type { Checkpoint } from "../../vault/db/notes.ts";
import { type ChainEvent, historyGap, links } from "../history/chain.ts";
import type { Filter } from "./filter.ts";

/** `reached` is what acknowledging it adds to the checkpoint. */
export type Arrival = { data: object; reached?: Checkpoint };
export type Connection = { node: Node; batchSize: number; signal: AbortSignal };
/** Connects, and goes on from where it was. It ends when there can be no more or the signal aborts, and else throws. */
export type Feed = (connection: Connection) => AsyncIterable<Arrival>;

export function createFeed(filter: Filter, acknowledged: Checkpoint): Feed {
  const { event, hash, addresses } = filter;
  const publicKeys = addresses?.map(parseAddress);
  if (event === "account" || event === "receivable") return stateFeed(filter, publicKeys);
  if (addresses) return replayFeed(event, addresses.map((address) => rangeOf(address, filter, acknowledged)));
  return async function* ({ node, signal }) {
    for await (const { item } of links(node, event, hash ? { hash } : { networkWide: true }, signal)) {
      yield { data: item };
      if (hash) return;
    }
    requireAborted(signal);
  };
}

function stateFeed({ event, minAmountRaw = "0" }: Filter, publicKeys?: Hex[]): Feed {
  async function* follow(node: Node, batch: Hex[] | undefined, signal: AbortSignal) {
    const items = event === "receivable"
      ? node.receivables(batch!, BigInt(minAmountRaw), signal)
      : node.accountUpdates(batch ? { publicKeys: batch } : { networkWide: true }, signal);
    for await (const item of items) yield { data: toPlain(item) };
    requireAborted(signal);
  }
  return (connection) =>
    publicKeys ? perBatch(connection, publicKeys, follow) : follow(connection.node, undefined, connection.signal);
}

function rangeOf(address: string, { fromHeight, toHeight }: Filter, acknowledged: Checkpoint): Range {
  const [first, resumed] = [BigInt(fromHeight!), BigInt(acknowledged[address] ?? 0) + 1n];
  return {
    publicKey: parseAddress(address),
    fromHeight: resumed > first ? resumed : first,
    toHeight: toHeight === undefined ? undefined : BigInt(toHeight),
  };
}

/** Each range's `fromHeight` moves up as its blocks are taken, so every height comes once and in order. */
function replayFeed(event: ChainEvent, ranges: Range[]): Feed {
  const isOpen = ({ fromHeight, toHeight }: Range) => fromHeight <= (toHeight ?? fromHeight);
  async function* follow(node: Node, batch: Range[], signal: AbortSignal) {
    const byKey = new Map(batch.map((range) => [range.publicKey, { ...range }]));
    for await (const link of links(node, event, { ranges: batch }, signal)) {
      const range = byKey.get(link.publicKey)!;
      if (link.height < range.fromHeight || !isOpen(range)) continue;
      if (link.height > range.fromHeight++) throw historyGap();
      yield link;
      if (!byKey.values().some(isOpen)) return;
    }
    requireAborted(signal);
  }
  const byKey = new Map(ranges.map((range) => [range.publicKey, range]));
  return async function* (connection) {
    // Counted here rather than in `follow`, whose last link is lost if another batch fails first.
    for await (const { publicKey, height, item } of perBatch(connection, ranges.filter(isOpen), follow)) {
      byKey.get(publicKey)!.fromHeight = height + 1n;
      yield { data: item, reached: { [toAddress(publicKey)]: `${height}` } };
    }
  };
}

/** One connection for each batch, so that the closing of any one is noticed while the others stay open. */
function perBatch<Subject, Item>(
  { node, batchSize, signal }: Connection,
  subjects: Subject[],
  follow: (node: Node, batch: Subject[], signal: AbortSignal) => AsyncIterator<Item>,
): AsyncIterable<Item> {
  return merge(inBatches(subjects, batchSize).map((batch) => (signal) => follow(node, batch, signal)), signal);
}

function requireAborted(signal: AbortSignal): void {
  if (!signal.aborted) {
    throw new AttoError("STREAM_CLOSED", "The node closed the stream. The watch reconnects by itself.");
  }
}

import { inBatches } from "../../network/batches.ts";
import type { Hex } from "../../protocol/hex.ts";
import { type ChainItem, type Link, lower } from "./chain.ts";
import { fillSpans, isWhole, readHeads, type Scan, type Scanned, waveSize } from "./scan.ts";

/**
 * One account, read downwards. `read` waits to be returned, oldest first. `unread` is the height below it, whose time
 * is at most `unreadAt`, since times rise along a chain.
 */
type Reader = { publicKey: Hex; read: Link[]; unread: bigint; unreadAt: number };

/** All accounts merged by time. A place is each account's next height and the latest time that block can have. */
export async function newestFirst(scan: Scan, place: bigint[]): Promise<Scanned> {
  const readers = place.length > 0 ? resume(scan, place) : await begin(scan);
  if (!readers) return { items: [], place };
  const items: ChainItem[] = [];
  for (;;) {
    const open = readers.filter((reader) => heightOf(reader) >= scan.fromHeight);
    if (open.length === 0) return { items };
    const newest = open.reduce((best, reader) => timeOf(reader) > timeOf(best) ? reader : best);
    if (items.length === scan.limit) break;
    if (newest.read.length > 0) items.push(newest.read.pop()!.item);
    else if (scan.signal.aborted) break;
    else await readFurther(scan, open, scan.limit - items.length);
  }
  const placeOf = (reader: Reader) =>
    heightOf(reader) < scan.fromHeight ? [0n, 0n] : [heightOf(reader), BigInt(timeOf(reader))];
  return { items, place: readers.flatMap(placeOf) };
}

const heightOf = ({ read, unread }: Reader) => unread + BigInt(read.length);
const timeOf = ({ read, unreadAt }: Reader) => read.at(-1)?.timestamp ?? unreadAt;

async function begin(scan: Scan): Promise<Reader[] | null> {
  const heads = await readHeads(scan, scan.publicKeys);
  return heads && scan.publicKeys.map((publicKey) => {
    const { height = 0n, lastTransactionTimestamp = 0 } = heads.get(publicKey) ?? {};
    return { publicKey, read: [], unread: lower(height, scan.toHeight ?? height), unreadAt: lastTransactionTimestamp };
  });
}

function resume({ publicKeys }: Scan, place: bigint[]): Reader[] {
  const pairs = inBatches(place, 2);
  return publicKeys.map((publicKey, position) => {
    const [unread = 0n, unreadAt = 0n] = pairs[position] ?? [];
    return { publicKey, read: [], unread, unreadAt: Number(unreadAt) };
  });
}

/**
 * A node lists only upwards, and which accounts fill the page is not known in advance. So each round shares two pages'
 * worth among those that still could, after which at most half of them still can.
 */
async function readFurther(scan: Scan, open: Reader[], room: number): Promise<void> {
  const times = open.flatMap(({ read }) => read.map(({ timestamp }) => timestamp)).sort((a, b) => b - a);
  const oldestOnPage = times[room - 1] ?? -Infinity;
  const contenders = open
    .filter(({ read, unread, unreadAt }) => unread >= scan.fromHeight && unreadAt >= oldestOnPage && read.length < room)
    .sort((a, b) => b.unreadAt - a.unreadAt)
    .slice(0, Math.max(room, waveSize(scan)));
  const share = Math.ceil(2 * room / contenders.length);
  const spans = contenders.map(({ publicKey, read, unread }) => {
    const count = lower(BigInt(Math.min(share, room - read.length)), unread - scan.fromHeight + 1n);
    return { publicKey, fromHeight: unread - count + 1n, toHeight: unread, links: [] as Link[] };
  });
  await fillSpans(scan, spans);
  for (const [at, span] of spans.entries()) {
    if (!isWhole(span)) continue;
    const reader = contenders[at]!;
    reader.read.unshift(...span.links);
    [reader.unread, reader.unreadAt] = [span.fromHeight - 1n, Math.max(0, span.links[0]!.timestamp - 1)];
  }
}

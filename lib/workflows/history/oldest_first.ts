import { type ChainItem, lower } from "./chain.ts";
import { fillSpans, isWhole, readHeads, type Scan, type Scanned, type Span, waveSize } from "./scan.ts";

/** What is left of the account at this position in the selection. Its top is fixed once the scan has reached it. */
type Rest = { position: number; next: bigint; top: bigint };

/** One account after another. A place is a position, then the next and top heights if that account is begun. */
export async function oldestFirst(scan: Scan, [start = 0n, next, top]: bigint[]): Promise<Scanned> {
  const items: ChainItem[] = [];
  let rests: Rest[] = next && top ? [{ position: Number(start), next, top }] : [];
  let unseen = Number(start) + rests.length;
  while (items.length < scan.limit && !scan.signal.aborted) {
    if (rests.length > 0) {
      items.push(...await take(scan, rests, scan.limit - items.length));
      rests = rests.filter(({ next, top }) => next <= top);
      continue;
    }
    const reached = unseen < scan.publicKeys.length && await reach(scan, unseen);
    if (!reached) break;
    [rests, unseen] = [reached, unseen + waveSize(scan)];
  }
  const [rest] = rests;
  if (!rest) return unseen < scan.publicKeys.length ? { items, place: [BigInt(unseen)] } : { items };
  const isBegun = rest.next > scan.fromHeight || items.length < scan.limit;
  return { items, place: [BigInt(rest.position), ...(isBegun ? [rest.next, rest.top] : [])] };
}

/** The accounts of one wave that have something to show. Null if time ran out. */
async function reach(scan: Scan, start: number): Promise<Rest[] | null> {
  const publicKeys = scan.publicKeys.slice(start, start + waveSize(scan));
  const heads = await readHeads(scan, publicKeys);
  return heads && publicKeys.flatMap((publicKey, offset) => {
    const height = heads.get(publicKey)?.height ?? 0n;
    const top = lower(height, scan.toHeight ?? height);
    return top < scan.fromHeight ? [] : { position: start + offset, next: scan.fromHeight, top };
  });
}

/** Reads as many accounts together as the page has room for, and moves each rest past what is returned. */
async function take(scan: Scan, rests: Rest[], room: number): Promise<ChainItem[]> {
  const spans: Span[] = [];
  let left = BigInt(room);
  for (const { position, next, top } of rests) {
    if (left === 0n) break;
    const count = lower(left, top - next + 1n);
    spans.push({ publicKey: scan.publicKeys[position]!, fromHeight: next, toHeight: next + count - 1n, links: [] });
    left -= count;
  }
  await fillSpans(scan, spans);
  const items: ChainItem[] = [];
  for (const [at, span] of spans.entries()) {
    items.push(...span.links.map(({ item }) => item));
    rests[at]!.next += BigInt(span.links.length);
    if (!isWhole(span)) break;
  }
  return items;
}

import { AttoError } from "../../core/errors.ts";
import { type ChainItem, digestOf } from "./chain.ts";
import { newestFirst } from "./newest_first.ts";
import { oldestFirst } from "./oldest_first.ts";
import type { Scan } from "./scan.ts";

const ORDERS = { oldest: oldestFirst, newest: newestFirst };
const SEAL_LENGTH = 12;

export type Paging = { order: keyof typeof ORDERS; cursor?: string; nodeUrl: string; network: string };
export type HistoryPage = { items: ChainItem[]; timedOut: boolean; nextCursor?: string };

/** A cursor holds the whole state of a scan, so it outlives the process. Its seal ties it to one question. */
export async function readHistory(scan: Scan, { order, cursor, nodeUrl, network }: Paging): Promise<HistoryPage> {
  const { event, publicKeys, fromHeight, toHeight } = scan;
  const question = [nodeUrl, network, event, order, publicKeys, `${fromHeight}-${toHeight}`];
  const sealed = (place: bigint[]) => {
    const numbers = place.map((number) => `.${number.toString(16)}`).join("");
    return digestOf([question, numbers]).slice(0, SEAL_LENGTH) + numbers;
  };
  const start = (cursor?.match(/(?<=\.)[0-9a-f]{1,16}/g) ?? []).map((digits) => BigInt(`0x${digits}`));
  if (cursor !== undefined && cursor !== sealed(start)) {
    const message =
      "The cursor is damaged, or was made with other addresses, heights, event or order. Start without it.";
    throw new AttoError("INVALID_CURSOR", message);
  }
  if (publicKeys.length === 0) return { items: [], timedOut: false };
  const { items, place } = await ORDERS[order](scan, start);
  return place ? { items, timedOut: items.length < scan.limit, nextCursor: sealed(place) } : { items, timedOut: false };
}

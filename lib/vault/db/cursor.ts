import { AttoError } from "../../core/errors.ts";
import { sha256Hex } from "../../core/sha256.ts";

export type Page<Item> = { items: Item[]; nextCursor?: string };

function seal(seq: number, filter: unknown): string {
  return `${seq}.${sha256Hex(JSON.stringify([seq, filter])).slice(0, 12)}`;
}

/**
 * A page of rows, newest first. The cursor names the last row given, so newer rows do not move it, and it is valid
 * only with the same filter.
 */
export async function pageNewestFirst<Row extends { seq: number }>(
  { limit, cursor }: { limit: number; cursor?: string },
  filter: unknown,
  select: (belowSeq: number, count: number) => Promise<Row[]>,
): Promise<Page<Row>> {
  const belowSeq = cursor === undefined ? Number.MAX_SAFE_INTEGER : Number.parseInt(cursor);
  if (cursor !== undefined && cursor !== seal(belowSeq, filter)) {
    throw new AttoError("INVALID_CURSOR", "The cursor is damaged or was made with other filters. Start without it.");
  }
  const rows = await select(belowSeq, limit + 1);
  const items = rows.slice(0, limit);
  return rows.length > limit ? { items, nextCursor: seal(items.at(-1)!.seq, filter) } : { items };
}

// The profile's row is read in every transaction, so a long allowlist is kept apart from it under its digest. A digest
// always means the same list, which can therefore stay in memory.

import { createHash } from "node:crypto";
import { AttoError } from "../../core/errors.ts";
import type { Sql } from "../../storage/database.ts";
import type { Grant } from "./grant_terms.ts";

/** A longer list is stored apart, and is only counted in results and receipts. */
export const MAX_INLINE_RECIPIENTS = 100;
const MAX_CACHED = 64;

/** A grant as it is stored, in which a digest may stand for the allowlist. */
type Packed = { recipientAllowlist?: string[] | string | null };

const lists = new Map<string, string[]>();
const digests = new WeakMap<string[], string>();
const sets = new WeakMap<string[], Set<string>>();
const intersections = new WeakMap<string[], { other: string[]; common: string[] }>();

const isLong = (list: unknown): list is string[] => Array.isArray(list) && list.length > MAX_INLINE_RECIPIENTS;

function digestOf(list: string[]): string {
  if (!digests.has(list)) digests.set(list, createHash("sha256").update(list.join()).digest("hex"));
  return digests.get(list)!;
}

export function isListed(list: string[], address: string): boolean {
  if (!sets.has(list)) sets.set(list, new Set(list));
  return sets.get(list)!.has(address);
}

export function commonRecipients(list: string[], other: string[]): string[] {
  if (intersections.get(list)?.other !== other) {
    const [shorter, longer] = list.length <= other.length ? [list, other] : [other, list];
    intersections.set(list, { other, common: shorter.filter((address) => isListed(longer, address)) });
  }
  return intersections.get(list)!.common;
}

/** Stores the long lists of all of a profile's grants, drops any others, and returns the grants as they are stored. */
export async function packAllowlists(sql: Sql, grants: Partial<Grant>[]): Promise<Packed[]> {
  const long = grants.map(({ recipientAllowlist }) => recipientAllowlist).filter(isLong);
  for (const list of long) {
    if (await sql.get("SELECT 1 FROM allowlists WHERE digest = ?", digestOf(list))) continue;
    await sql.run("INSERT INTO allowlists VALUES (?, ?)", digestOf(list), list.join());
    const kept = JSON.stringify(long.map(digestOf));
    await sql.run("DELETE FROM allowlists WHERE digest NOT IN (SELECT value FROM json_each(?))", kept);
  }
  return grants.map((grant) =>
    isLong(grant.recipientAllowlist) ? { ...grant, recipientAllowlist: digestOf(grant.recipientAllowlist) } : grant
  );
}

/** Puts the list in place of its digest. */
export async function unpackAllowlist(sql: Sql, grant: Packed): Promise<void> {
  const digest = grant.recipientAllowlist;
  if (typeof digest !== "string") return;
  if (!lists.has(digest)) {
    const row = await sql.get<{ addresses: string }>("SELECT addresses FROM allowlists WHERE digest = ?", digest);
    const list = row?.addresses.split(",") ?? [];
    if (digestOf(list) !== digest) {
      throw new AttoError(
        "INVALID_STATE",
        "The wallet's allowlist is damaged. Keep the files and run `atto-mcp doctor`.",
      );
    }
    if (lists.size >= MAX_CACHED) lists.clear();
    lists.set(digest, list);
  }
  grant.recipientAllowlist = lists.get(digest);
}

export type BriefGrant<Terms> = Omit<Terms, "recipientAllowlist"> & {
  recipientAllowlist?: string[] | null;
  longAllowlist?: { count: number; digest: string };
};

/** For results, receipts and proposals. A proposal that has no `recipientAllowlist` keeps the one in force. */
export function briefGrant<Terms extends Pick<Grant, "recipientAllowlist">>(grant: Terms): BriefGrant<Terms> {
  const { recipientAllowlist: list, ...rest } = grant;
  return isLong(list) ? { ...rest, longAllowlist: { count: list.length, digest: digestOf(list) } } : grant;
}

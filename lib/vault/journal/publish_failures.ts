import { MINUTE_MS } from "../../core/clock.ts";
import type { Hex } from "../../protocol/hex.ts";
import type { Sql } from "../../storage/database.ts";
import type { Tx } from "../context.ts";

// How the node has lately failed to take blocks. This only shapes advice: the vault bases no decision on it.

/** `httpStatus` is null if the node never answered. */
export type PublishFailure = { at: number; httpStatus: number | null };

/** A node remembers a block for a minute, so older failures are dropped. */
export async function notePublishFailure(tx: Tx, hash: Hex, httpStatus: number | null): Promise<void> {
  await tx.sql.run("DELETE FROM publish_failures WHERE at < ?", tx.now - MINUTE_MS);
  const { nodeUrl } = tx.profile.settings;
  await tx.sql.run("REPLACE INTO publish_failures VALUES (?, ?, ?, ?)", hash, nodeUrl, tx.now, httpStatus);
}

export function findPublishFailure({ sql, profile }: Tx, hash: Hex): Promise<PublishFailure | undefined> {
  const query = "SELECT at, http_status AS httpStatus FROM publish_failures WHERE hash = ? AND node_url = ?";
  return sql.get(query, hash, profile.settings.nodeUrl);
}

/** This node's latest failure, unless one of our blocks has been confirmed since. */
export function standingPublishFailure(sql: Sql, nodeUrl: string): Promise<PublishFailure | undefined> {
  return sql.get(
    `SELECT at, http_status AS httpStatus FROM publish_failures WHERE node_url = ?
     AND at > (SELECT coalesce(max(decided_at), 0) FROM blocks WHERE state = 'confirmed') ORDER BY at DESC LIMIT 1`,
    nodeUrl,
  );
}

import { DEFAULT_AGENT } from "../../core/principal.ts";
import type { Sql } from "../../storage/database.ts";
import { qualifiedId } from "./ownership.ts";
import { parseStored } from "./profile_row.ts";

// What the sandbox keeps between runs. It has no disk, and the vault bases no decision on any of it.

const MAX_CHECKPOINTS = 1000;
const MAX_CHECKPOINT_LENGTH = 16_384;
const MAX_SNAPSHOT_LENGTH = 3 * 1024 * 1024;

/** The last acknowledged height of each address. */
export type Checkpoint = Record<string, string>;
export type DirectoryCopy = { fetchedAt: number | null; failedAt: number | null; snapshot: string | null };

export async function readCheckpoint(sql: Sql, digest: string, agent = DEFAULT_AGENT): Promise<Checkpoint> {
  const row = await sql.get<{ heights: string }>(
    "SELECT heights FROM checkpoints WHERE digest = ?",
    qualifiedId(agent, digest),
  );
  return row ? parseStored(row.heights) : {};
}

/** Heights only rise. Past the limit, the agent's checkpoint that was saved longest ago is dropped. */
export async function saveCheckpoint(
  sql: Sql,
  digest: string,
  heights: Checkpoint,
  agent = DEFAULT_AGENT,
): Promise<void> {
  const merged = await readCheckpoint(sql, digest, agent);
  for (const [address, height] of Object.entries(heights)) {
    if (BigInt(height) > BigInt(merged[address] ?? 0)) merged[address] = height;
  }
  const json = JSON.stringify(merged);
  if (digest.length + json.length > MAX_CHECKPOINT_LENGTH) throw new RangeError("Checkpoint too large");
  await sql.run("REPLACE INTO checkpoints VALUES (?, ?, ?)", qualifiedId(agent, digest), json, agent);
  await sql.run(
    `DELETE FROM checkpoints WHERE agent = ?1
     AND rowid <= (SELECT rowid FROM checkpoints WHERE agent = ?1 ORDER BY rowid DESC LIMIT 1 OFFSET ?2)`,
    agent,
    MAX_CHECKPOINTS,
  );
}

/** The snapshot is left out if the caller already has the one fetched at that time. */
export async function readDirectoryCopy(sql: Sql, knownFetchedAt: number | null): Promise<DirectoryCopy> {
  const row = await sql.get<DirectoryCopy>(
    `SELECT fetched_at AS fetchedAt, failed_at AS failedAt, iif(fetched_at IS ?, NULL, snapshot) AS snapshot
     FROM directory_copy`,
    knownFetchedAt,
  );
  return { fetchedAt: row?.fetchedAt ?? null, failedAt: row?.failedAt ?? null, snapshot: row?.snapshot ?? null };
}

/** A null snapshot records a failure, and keeps the old copy. */
export async function saveDirectoryCopy(sql: Sql, at: number, snapshot: string | null): Promise<void> {
  if (snapshot === null || snapshot.length > MAX_SNAPSHOT_LENGTH) {
    await sql.run(
      "INSERT INTO directory_copy (id, failed_at) VALUES (1, ?1) ON CONFLICT DO UPDATE SET failed_at = ?1",
      at,
    );
  } else {
    await sql.run("REPLACE INTO directory_copy VALUES (1, ?, NULL, ?)", at, snapshot);
  }
}

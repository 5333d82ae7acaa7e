import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import type { Sql } from "../../storage/database.ts";
import { lastReceipt } from "../audit/receipts.ts";
import { changeProfile, type Tx, type Vault } from "../context.ts";
import type { Profile } from "../db/profile_row.ts";
import { pauseAgents } from "../grant/pause.ts";
import { freeze } from "../grant/stops.ts";
import { markImported } from "../invoices/numbering.ts";

// The chain shows a lost payment, but not a lost freeze or revocation. So the newest receipt is also noted outside the
// profile's folder. A profile that lacks that receipt was put back, or is a copy. A missing mark proves nothing, which
// is why a profile can move to another machine or a fresh container.

export type Mark = { seq: number; hash: string; frozen: boolean };
export type MarkStore = { read(profileId: string): Mark | null; write(profileId: string, mark: Mark): void };

/** Every mark has this length, so that one write replaces it whole. */
const MARK_BYTES = 128;

/** The mark that this profile has not reached, if there is one. */
export async function lostMark(sql: Sql, profile: Profile, store = markFiles): Promise<Mark | null> {
  const id = markedId(profile);
  const mark = id ? store.read(id) : null;
  if (!mark) return null;
  return await sql.get("SELECT 1 FROM receipts WHERE seq = ? AND hash = ?", mark.seq, mark.hash) ? null : mark;
}

export function createHighWater(store = markFiles): NonNullable<Vault["highWater"]> {
  return {
    async check(tx) {
      const mark = await lostMark(tx.sql, tx.profile, store);
      if (mark) await noteRollback(tx, mark);
    },
    async raise(tx) {
      const id = markedId(tx.profile);
      if (!id) return;
      const mark = { ...await lastReceipt(tx.sql), frozen: tx.profile.flags.frozen };
      // Only after the commit, or a crash would look like a rollback. Another process may have got further by then.
      tx.afterCommit(() => mark.seq > (store.read(id)?.seq ?? 0) && store.write(id, mark));
    },
  };
}

async function noteRollback(tx: Tx, mark: Mark): Promise<void> {
  const newest = await tx.sql.get<{ at: number }>("SELECT at FROM receipts ORDER BY seq DESC LIMIT 1");
  // A copy from before an upgrade has only now been upgraded, and must look back to when it was made.
  const watchedSince = Math.min(tx.profile.flags.watchedSince ?? 0, newest?.at ?? 0);
  // Under a new ID this profile gets a mark of its own, and the old mark still catches the next old copy.
  await changeProfile(tx, { flags: { profileId: crypto.randomUUID(), watchedSince } });
  await pauseAgents(tx, "rollback");
  if (mark.frozen) await freeze(tx);
  await markImported(tx);
  tx.vault.checked.clear();
}

function markedId({ wallet, flags }: Profile): string | undefined {
  return wallet && wallet.store !== "play" ? flags.profileId : undefined;
}

function marksDirectory(): string {
  const chosen = Deno.env.get("XDG_STATE_HOME") ?? "";
  return join(isAbsolute(chosen) ? chosen : join(homedir(), ".local", "state"), "atto-mcp", "marks");
}

/** A home that cannot be read or written must not stop the wallet, least of all a freeze. */
const markFiles: MarkStore = {
  read(profileId) {
    try {
      return JSON.parse(Deno.readTextFileSync(join(marksDirectory(), encodeURIComponent(profileId))));
    } catch {
      return null;
    }
  },
  write(profileId, mark) {
    try {
      Deno.mkdirSync(marksDirectory(), { recursive: true, mode: 0o700 });
      const path = join(marksDirectory(), encodeURIComponent(profileId));
      using file = Deno.openSync(path, { create: true, write: true, mode: 0o600 });
      file.writeSync(new TextEncoder().encode(JSON.stringify(mark).padEnd(MARK_BYTES)));
    } catch {
      // The chain still shows any payment that a rollback would lose.
    }
  },
};

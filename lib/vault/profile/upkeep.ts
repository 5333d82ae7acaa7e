// What a server's vault does unasked: it keeps track of its health, and writes the scheduled backups.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { delay } from "../../core/clock.ts";
import { type Failure, toFailure } from "../../core/errors.ts";
import { Health } from "../../core/health.ts";
import { Notifier } from "../../core/notifier.ts";
import { BACKGROUND } from "../../core/principal.ts";
import { probeDirectory } from "../../storage/disk_problems.ts";
import { recordNodeState } from "../audit/node_outages.ts";
import { SCHEDULE_FILE } from "../backup/schedule_file.ts";
import { type CallContext, changeProfile, currentProfile, noting, type Vault } from "../context.ts";
import { walletLocked } from "../keys/key_holder.ts";

const CHECK_EVERY_MS = 3000;
const BACKUP_CHECK_EVERY_MS = 10_000;

/** Sets `vault.health`. A process calls this once, and closes the result before the vault. */
export function startUpkeep(vault: Vault, log: (line: string) => void, { backups = true } = {}) {
  const health = vault.health = new Health(vault.clock, log);
  const ctx: CallContext = { vault, principal: { actor: "agent", client: "background", agent: BACKGROUND } };
  const stop = new AbortController();
  vault.keys.onRead = (error) => health.report("key", error === undefined ? null : toFailure(error));
  const running = [checkHealth(ctx, health, stop.signal), backups && keepBackingUp(vault, health, stop.signal)];
  return {
    async close(): Promise<void> {
      stop.abort();
      await Promise.all(running);
    },
  };
}

async function checkHealth(ctx: CallContext, health: Health, signal: AbortSignal): Promise<void> {
  const news = new Notifier(ctx.vault.clock);
  // Each change is offered only until it is recorded, or two processes that disagree would take turns for ever.
  let node: { failure: Failure | null; isRecorded: boolean } | undefined;
  health.onNodeReport = (failure) => {
    if (node && !node.failure === !failure) return;
    node = { failure, isRecorded: false };
    news.notify();
  };
  for (let { version } = news;;) {
    await news.wait(CHECK_EVERY_MS, signal, version);
    if (signal.aborted) return;
    ({ version } = news);
    const latest = node;
    if (latest && !latest.isRecorded) latest.isRecorded = await recordNodeState(ctx, latest.failure).catch(() => false);
    await Promise.allSettled([checkKey(ctx.vault, health), checkDisk(ctx, health)]);
    health.logChanges();
  }
}

/** It never opens the key, which could ask the owner a question or take 128 MiB. */
async function checkKey(vault: Vault, health: Health): Promise<void> {
  const profile = await currentProfile(vault);
  if (vault.keys.isLocked(profile)) health.report("key", toFailure(walletLocked()));
  else if (vault.keys.peek(profile) || health.states().key.code === "WALLET_LOCKED") health.report("key", null);
}

/** A transaction that changes nothing succeeds even on a full disk, so only a real write shows a recovery. */
async function checkDisk(ctx: CallContext, health: Health): Promise<void> {
  if (health.states().disk.ok || probeDirectory(ctx.vault.directory)) return;
  await noting(ctx, (tx) => changeProfile(tx, {}));
  health.report("disk", null);
}

async function keepBackingUp(vault: Vault, health: Health, signal: AbortSignal): Promise<void> {
  // The first wait keeps a backup away from the start, and from servers that live only for a moment.
  for (let waitMs = CHECK_EVERY_MS;; waitMs = BACKUP_CHECK_EVERY_MS) {
    await delay(vault.clock, waitMs, signal);
    if (signal.aborted) return;
    const failure = existsSync(join(vault.directory, SCHEDULE_FILE))
      ? await import("../backup/scheduled.ts").then(({ backUpIfDue }) => backUpIfDue(vault, signal)).catch(toFailure)
      : null;
    if (!signal.aborted) health.report("backup", failure);
  }
}

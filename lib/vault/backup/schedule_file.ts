// The schedule is a file beside the database, so that a restored backup does not write into the original's folder.

import { join } from "node:path";
import { AttoError, type Failure, toFailure } from "../../core/errors.ts";
import type { Hex } from "../../protocol/hex.ts";
import { readSmallFile, writePrivateFile } from "../../storage/private_file.ts";
import type { Envelope } from "./backup_file.ts";

export const SCHEDULE_FILE = "backup-schedule.json";
const MAX_BYTES = 64 * 1024;

export type Plan = { folder: string; everyMs: number; keep: number };

export type Schedule = Plan & {
  /** Starts the name of each of its files. No other file is ever pruned. */
  series: string;
  wallet: Hex;
  envelope: Envelope;
  backedUpAt?: number;
  anchoredAt?: number;
  /** The newest anchor's receipts, which the next must still begin with. */
  anchored?: { count: number; root: string };
  failed?: { at: number; failure: Failure };
};

/** What may be shown of a schedule. */
export type ScheduleStatus = Plan & Pick<Schedule, "backedUpAt" | "anchoredAt" | "failed"> & { overdue: boolean };

export function readSchedule(directory: string): Schedule | null {
  const path = join(directory, SCHEDULE_FILE);
  try {
    const bytes = readSmallFile(path, MAX_BYTES);
    if (!bytes) return null;
    const schedule: Schedule = JSON.parse(new TextDecoder().decode(bytes));
    if (schedule.keep >= 1 && schedule.everyMs > 0 && schedule.series && schedule.envelope) return schedule;
  } catch {
    // Every cause gets the error below.
  }
  throw new AttoError("INVALID_STATE", `${path} cannot be read. The owner runs \`atto-mcp backups schedule\` again.`);
}

export function saveSchedule(directory: string, schedule: Schedule): void {
  writePrivateFile(join(directory, SCHEDULE_FILE), new TextEncoder().encode(JSON.stringify(schedule)));
}

/** It is overdue once a whole backup has been missed, as happens when no server runs. */
export function scheduleStatus(directory: string, now: number): ScheduleStatus | null {
  const schedule = readSchedule(directory);
  if (!schedule) return null;
  const { folder, everyMs, keep, backedUpAt, anchoredAt, failed } = schedule;
  return { folder, everyMs, keep, backedUpAt, anchoredAt, failed, overdue: now - (backedUpAt ?? 0) > 2 * everyMs };
}

export type BackupFacts = Partial<Pick<ScheduleStatus, "overdue" | "backedUpAt" | "anchoredAt">> & {
  failure?: Failure;
};

/** For doctor, which must get on even if the file is damaged. */
export function inspectBackups(directory: string, now: number): BackupFacts | undefined {
  try {
    const status = scheduleStatus(directory, now);
    if (!status) return undefined;
    const { overdue, backedUpAt, anchoredAt, failed } = status;
    return { overdue, backedUpAt, anchoredAt, failure: failed?.failure };
  } catch (error) {
    return { failure: toFailure(error) };
  }
}

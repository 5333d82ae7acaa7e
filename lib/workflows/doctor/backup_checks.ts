import { causeOf } from "../../core/errors.ts";
import type { BackupFacts } from "../../vault/backup/schedule_file.ts";
import { byRunning, fail, type Finding, pass, warn } from "./check.ts";

export function checkBackups({ failure, overdue, ...evidence }: BackupFacts): Finding {
  if (failure) {
    const remedy = byRunning(["backups", "status"], failure.message, "A running server tries again within 5 minutes.");
    return fail("BACKUP_FAILED", `The scheduled backup or anchor failed. ${causeOf(failure.message)}`, remedy);
  }
  if (!overdue) return pass("BACKUP_CURRENT", "The scheduled backups are up to date.", evidence);
  return warn("BACKUP_OVERDUE", "A scheduled backup was missed.", "Leave a server running: it writes them.", evidence);
}

import { existsSync } from "node:fs";
import { isAbsolute, relative, sep } from "node:path";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../core/clock.ts";
import { plainText } from "../../core/plain_text.ts";
import { resolveTypedPath } from "../../storage/profile_paths.ts";
import { backupStatus, scheduleBackups, unscheduleBackups } from "../../vault/owner_api.ts";
import { usageError } from "../arguments.ts";
import type { Command, Output } from "../command.ts";
import type { Context } from "../context.ts";
import { facts } from "../layout.ts";
import { askNewPassphrase } from "../prompts.ts";
import { wholeNumber } from "../tool_input.ts";
import { paragraphs, time } from "../views/values.ts";

const UNITS = { day: DAY_MS, hour: HOUR_MS, minute: MINUTE_MS };
export const [DEFAULT_EVERY, DEFAULT_KEEP] = ["1d", 14];
export const [SHORTEST_MS, LONGEST_MS, MAX_KEEP] = [5 * MINUTE_MS, 365 * DAY_MS, 10_000];

export const commands: Command[] = [{
  words: "backups schedule",
  ownerOnly: true,
  summary: "Have running servers write encrypted backups and audit anchors to a folder",
  details: [
    "It asks for a passphrase, writes the first backup and anchor at once, and replaces any earlier schedule. " +
    "The rest are written by a running server, unless it was started with `--no-background`. FOLDER must " +
    "exist, outside the profile. Each run writes two files:",
    {
      "`atto-SERIES-TIMESTAMP.backup`": "For `wallet restore FILE`, with that passphrase",
      "`atto-SERIES-TIMESTAMP.anchor`": "For `audit verify --anchor FILE`",
    },
    "The passphrase is not stored. A server encrypts to a public key, so it can write backups, even while " +
    "locked, but cannot read them. Whoever has the profile or a backup can try to guess the passphrase, so " +
    "choose a long one. An anchor needs the key, so a locked server writes it after `unlock`. An audit that no " +
    "longer matches the last anchor gets no new one.",
    "The oldest files are removed only after a new one has been read back. Each use of this command starts a " +
    "new series, and files of another series are never removed. A failure, such as a missing folder, is " +
    "logged, is shown by `doctor` and `backups status`, and is tried again after 5 minutes.",
  ],
  operands: ["FOLDER"],
  options: {
    every: { value: "PERIOD", help: `From 5m to 365d, such as 6h (default ${DEFAULT_EVERY})` },
    keep: { value: "N", help: `How many of each to keep (default ${DEFAULT_KEEP})` },
  },
  examples: ["backups schedule /mnt/backups", "backups schedule /mnt/backups --every 6h --keep 28"],
  async run(context) {
    const everyMs = parseEvery(context.text("every") ?? DEFAULT_EVERY);
    const keep = wholeNumber(context.text("keep") ?? `${DEFAULT_KEEP}`, "keep");
    if (keep < 1 || keep > MAX_KEEP) throw usageError(`--keep is from 1 to ${MAX_KEEP}.`);
    const owner = await context.owner();
    const folder = checkedFolder(context.operands[0]!, owner.vault.directory);
    const ask = () => askNewPassphrase("Choose a passphrase for the backups");
    const { file } = await scheduleBackups(owner, { folder, everyMs, keep }, ask);
    const { result, text, exitCode } = await status(context);
    const closing = `The first backup is written, and opens with that passphrase: ${plainText(file)}\n` +
      "Whoever has a backup and the passphrase has the funds. The rest are written while a server runs.";
    return { result: { ...result as object, file }, text: paragraphs(text, closing), exitCode };
  },
}, {
  words: "backups status",
  summary: "Show the backup schedule, and how its last run went",
  examples: ["backups status"],
  run: status,
}, {
  words: "backups off",
  ownerOnly: true,
  summary: "Stop the scheduled backups, and leave their files",
  examples: ["backups off"],
  async run(context) {
    const stopped = await unscheduleBackups(await context.owner());
    return { result: { stopped }, text: stopped ? "No more backups will be written." : "No backups were scheduled." };
  },
}];

async function status(context: Context): Promise<Output> {
  const { directory, clock } = await context.vault();
  const schedule = await backupStatus(directory, clock.now());
  if (!schedule) {
    return { result: { schedule }, text: "No backups are scheduled. `atto-mcp backups schedule FOLDER` starts them." };
  }
  const { folder, everyMs, keep, backedUpAt, anchoredAt, failed, overdue } = schedule;
  const [unit, unitMs] = Object.entries(UNITS).find(([, ms]) => everyMs % ms === 0)!;
  const text = paragraphs(
    facts({
      Folder: plainText(folder),
      Every: everyMs === unitMs ? unit : `${everyMs / unitMs} ${unit}s`,
      Keeps: `${keep}`,
      "Last backup": backedUpAt ? time(backedUpAt) : "never",
      "Last anchor": anchoredAt ? time(anchoredAt) : "never",
    }),
    failed && `The last run failed. ${plainText(failed.failure.message)}`,
    overdue && !failed ? "A backup is overdue. They are written only while a server runs." : undefined,
  );
  return { result: { schedule }, text, exitCode: failed ? 1 : 0 };
}

function parseEvery(text: string): number {
  const [, count, unit] = /^(\d+) ?(d|days?|h|hours?|m|mins?|minutes?)$/.exec(text.trim().toLowerCase()) ?? [];
  const everyMs = Number(count) * (Object.entries(UNITS).find(([name]) => name[0] === unit?.[0])?.[1] ?? NaN);
  if (everyMs >= SHORTEST_MS && everyMs <= LONGEST_MS) return everyMs;
  throw usageError("--every is a whole number of minutes, hours or days from 5m to 365d, such as 6h.");
}

function checkedFolder(typed: string, profile: string): string {
  const folder = resolveTypedPath(typed, "FOLDER");
  const refuse = (why: string) => usageError(`${plainText(folder)} ${why}`);
  if (!existsSync(folder) || !Deno.statSync(folder).isDirectory) throw refuse("is not a folder. Create it first.");
  const way = existsSync(profile) ? relative(Deno.realPathSync(profile), Deno.realPathSync(folder)) : "..";
  if (way.split(sep)[0] !== ".." && !isAbsolute(way)) {
    throw refuse("is in the profile's own folder, and would be lost with it. Name a folder somewhere else.");
  }
  return folder;
}

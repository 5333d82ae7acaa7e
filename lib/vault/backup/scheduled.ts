// Backups and audit anchors that a server writes by itself. They share the thread that signs payments, so they work
// in small slices with rests between, read through their own connection, and never wait for the folder's disk.

import { createHash } from "node:crypto";
import { open, readdir, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { delay, MINUTE_MS } from "../../core/clock.ts";
import { AttoError, type Failure, toFailure } from "../../core/errors.ts";
import { toHex } from "../../protocol/hex.ts";
import { openDatabase } from "../../storage/database.ts";
import { cannotWrite, systemCode } from "../../storage/disk_problems.ts";
import { type Lease, tryLock } from "../../storage/lease.ts";
import { signAnchor } from "../audit/anchor.ts";
import { appendReceipt } from "../audit/receipts.ts";
import { walkReceipts } from "../audit/verify.ts";
import { currentProfile, type Owner, type Vault, writing } from "../context.ts";
import { readProfile, requireNoReset } from "../db/profile_row.ts";
import { DATABASE_FILE, formatVersion } from "../db/store.ts";
import { exportPhrase } from "./backup.ts";
import { openBackup, sealEnvelope, sealUnattended } from "./backup_file.ts";
import { dumpTables } from "./backup_tables.ts";
import { type Plan, readSchedule, saveSchedule, type Schedule, SCHEDULE_FILE } from "./schedule_file.ts";

export const RETRY_MS = 5 * MINUTE_MS;
const LOCK_FILE = "backup-schedule.lock";
/** Each page is read once, so a cache would only take memory. */
const SNAPSHOT = { parameters: "&mode=ro", setUp: "PRAGMA cache_size = 16" };
const RECEIPTS_PER_SLICE = 50;
/** Each slice of work is followed by a rest this many times as long. */
const REST_RATIO = 3;
const LONGEST_REST_MS = 50;

/** What was done while the profile's disk took no writes. Forgetting it would repeat it until every old file was gone. */
const unsaved = new WeakMap<Vault, Schedule>();

/** `rest` is awaited between slices, and throws once the job is to stop. */
type Job = { vault: Vault; schedule: Schedule; rest(): Promise<void> };

/** Starts a new series, once its first backup has been written and opened with the passphrase. */
export async function scheduleBackups(owner: Owner, plan: Plan, askPassphrase: () => Promise<string>) {
  const { vault } = owner;
  const { wallet, phrase } = await exportPhrase(owner);
  // The anchor needs the key too, and the owner should type its passphrase only once.
  await vault.keys.unlock(await currentProfile(vault), phrase);
  const passphrase = await askPassphrase();
  using _alone = takeLock(vault) ?? beingWritten();
  const series = `atto-${toHex(crypto.getRandomValues(new Uint8Array(4))).toLowerCase()}`;
  const envelope = await sealEnvelope(phrase, passphrase);
  const schedule: Schedule = { ...plan, series, wallet: wallet.publicKey, envelope };
  await writing(owner, (tx) => appendReceipt(tx, "backup.scheduled", { everyMs: plan.everyMs, keep: plan.keep }));
  const job = { vault, schedule, rest: () => Promise.resolve() };
  const file = await backUp(job);
  await openBackup(file, () => Promise.resolve(passphrase));
  // A broken audit is all the more reason to keep backups.
  await anchor(job).catch((error) => schedule.failed = { at: vault.clock.now(), failure: toFailure(error) });
  saveSchedule(vault.directory, schedule);
  return { file };
}

/** False if there was no schedule. The files that it wrote stay. */
export async function unscheduleBackups(owner: Owner): Promise<boolean> {
  await owner.prove();
  using _alone = takeLock(owner.vault) ?? beingWritten();
  const existed = await rm(join(owner.vault.directory, SCHEDULE_FILE)).then(() => true, (error) => {
    if (systemCode(error) !== "ENOENT") throw cannotWrite(owner.vault.directory, error);
    return false;
  });
  if (existed) await writing(owner, (tx) => appendReceipt(tx, "backup.unscheduled", {}));
  return existed;
}

/** Writes what is due, unless another process is doing so. Returns the schedule's standing failure. */
export async function backUpIfDue(vault: Vault, signal: AbortSignal): Promise<Failure | null> {
  using alone = takeLock(vault);
  const [saved, held] = [readSchedule(vault.directory), unsaved.get(vault)];
  if (!saved) return null;
  const schedule = held?.series === saved.series ? held : saved;
  const now = vault.clock.now();
  // A time far in the future means that the clock was set back.
  const isPast = (at = 0, waitMs = schedule.everyMs) => Math.abs(now - at) >= waitMs;
  const due = [...isPast(schedule.backedUpAt) ? [backUp] : [], ...isPast(schedule.anchoredAt) ? [anchor] : []];
  if (alone && due.length > 0 && isPast(schedule.failed?.at, RETRY_MS)) {
    unsaved.set(vault, schedule);
    schedule.failed = undefined;
    for (const write of due) {
      if (signal.aborted) break;
      await write({ vault, schedule, rest: pacer(vault, signal) }).catch((error) => {
        if (!signal.aborted) schedule.failed ??= { at: now, failure: toFailure(error) };
      });
    }
  }
  if (alone && unsaved.has(vault)) {
    saveSchedule(vault.directory, schedule);
    unsaved.delete(vault);
  }
  return schedule.failed?.failure ?? null;
}

async function backUp({ vault, schedule, rest }: Job): Promise<string> {
  const madeAt = vault.clock.now();
  const snapshot = await openDatabase(join(vault.directory, DATABASE_FILE), SNAPSHOT);
  const path = await snapshot.read(async (sql) => {
    const header = { version: await formatVersion(sql), madeAt, profile: await readProfile(sql) };
    requireNoReset(header.profile);
    if (header.profile.wallet?.publicKey !== schedule.wallet) {
      const message = "The schedule is another wallet's. The owner runs `atto-mcp backups schedule` again.";
      throw new AttoError("WALLET_MISMATCH", message);
    }
    return await addFile(schedule, madeAt, "backup", sealUnattended(header, dumpTables(sql), schedule.envelope), rest);
  }).finally(() => snapshot.close());
  schedule.backedUpAt = madeAt;
  return path;
}

/** A rewritten audit gets no anchor, which would vouch for it and push out the anchors that expose it. */
async function anchor({ vault, schedule, rest }: Job): Promise<void> {
  const seed = await vault.keys.load(await currentProfile(vault));
  const walk = (count: number) => walkReceipts(vault, count, { batch: RECEIPTS_PER_SLICE, rest });
  const { anchored } = schedule;
  const isRewritten = anchored && (await walk(anchored.count)).root !== anchored.root;
  const { count, root, valid } = await walk(Infinity);
  if (isRewritten || !valid) {
    const message = "The audit is broken, or no longer matches its last anchor, so it was not anchored. " +
      "Check it with `atto-mcp audit verify --anchor FILE`.";
    throw new AttoError("INVALID_STATE", message);
  }
  const now = vault.clock.now();
  await addFile(schedule, now, "anchor", [new TextEncoder().encode(`${signAnchor(seed, count, root)}\n`)], rest);
  Object.assign(schedule, { anchoredAt: now, anchored: { count, root } });
}

/** The file gets its name once it has been read back, and only then are the oldest of its kind removed. */
async function addFile(
  { folder, series, keep }: Schedule,
  at: number,
  kind: "backup" | "anchor",
  content: AsyncIterable<Uint8Array> | Uint8Array[],
  rest: Job["rest"],
): Promise<string> {
  const name = `${series}-${new Date(at).toISOString().replace(/[-:]|\.\d+/g, "")}.${kind}`;
  // One name for every staged file, so that a killed process leaves at most one behind.
  const [path, staged] = [join(folder, name), join(folder, `.${series}.tmp`)];
  try {
    const written = createHash("sha256");
    await rm(staged, { force: true });
    const file = await open(staged, "wx", 0o600);
    try {
      for await (const bytes of content) {
        written.update(bytes);
        await file.appendFile(bytes);
        await rest();
      }
      await file.sync();
    } finally {
      await file.close();
    }
    if (await digestOf(staged) !== written.digest("hex")) throw cannotWrite(path, "Read back differently");
    await rename(staged, path);
    const isOlder = (other: string) => other !== name && other.startsWith(`${series}-`) && other.endsWith(`Z.${kind}`);
    const surplus = (await readdir(folder)).filter(isOlder).sort().reverse().slice(keep - 1);
    for (const old of surplus) await rm(join(folder, old));
    return path;
  } catch (error) {
    await rm(staged, { force: true }).catch(() => {});
    // A database's own errors are explained by the transaction that this runs in.
    if (error instanceof AttoError || systemCode(error).startsWith("SQLITE_")) throw error;
    if (systemCode(error) !== "ENOENT") throw cannotWrite(path, error);
    // It is not made again, because it may be a disk that is not mounted.
    throw new AttoError("STORAGE_FAILED", `The folder ${folder} is missing. Create it, or mount its disk.`);
  }
}

/** One buffer serves every read, so that a large file leaves no garbage behind. */
async function digestOf(path: string): Promise<string> {
  const [hash, buffer] = [createHash("sha256"), new Uint8Array(64 * 1024)];
  using file = await Deno.open(path);
  for (let count; (count = await file.read(buffer)) !== null;) hash.update(buffer.subarray(0, count));
  return hash.digest("hex");
}

function pacer({ clock }: Vault, signal: AbortSignal): Job["rest"] {
  let startedAt = clock.elapsed();
  return async () => {
    await delay(clock, Math.min(REST_RATIO * (clock.elapsed() - startedAt), LONGEST_REST_MS), signal);
    signal.throwIfAborted();
    startedAt = clock.elapsed();
  };
}

function takeLock({ directory }: Vault): Lease | null {
  return tryLock(join(directory, LOCK_FILE), "exclusive");
}

function beingWritten(): never {
  throw new AttoError("WALLET_BUSY", "A server is writing a scheduled backup. Try again when it has finished.");
}

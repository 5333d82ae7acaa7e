import { existsSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { deadline, systemClock } from "../../core/clock.ts";
import { type Failure, toFailure } from "../../core/errors.ts";
import type { Hex } from "../../protocol/hex.ts";
import type { Sql } from "../../storage/database.ts";
import { isInAppFolder, unknownProfileName } from "../../storage/profile_paths.ts";
import { type BackupFacts, inspectBackups } from "../backup/schedule_file.ts";
import { type Access, hasExpired } from "../db/grant_terms.ts";
import { hasOriginal, isMarkedNeverImport } from "../db/import_marker.ts";
import type { Profile, Settings, Wallet } from "../db/profile_row.ts";
import { DATABASE_FILE } from "../db/store.ts";
import { termsAccepted } from "../grant/terms.ts";
import { UNFINISHED } from "../journal/payments.ts";
import { type PublishFailure, standingPublishFailure } from "../journal/publish_failures.ts";
import { lostMark } from "./high_water.ts";
import { inspectKey, type KeyFacts } from "./key_facts.ts";
import { type NotifyFacts, readNotifyFacts } from "./notify_facts.ts";
import type { OriginalFacts } from "./original_facts.ts";
import { explainProfile, readStoredProfile, writeProblem } from "./stored_profile.ts";

/** Long enough to answer a prompt, and short enough to leave the network its share of doctor's time. */
const KEYCHAIN_LIMIT_MS = 15_000;
/** A process trusts a passed integrity check for this many times as long as the check took. */
const PASS_LIFE_FACTOR = 500;

export type ProfileFacts = {
  /** Of index 0. Null if there is no wallet. */
  publicKey: Hex | null;
  playground: boolean;
  settings: Settings;
  access: Access;
  poolIndexes: number[];
  activeAccounts: number;
  unfinishedPayments: number;
  frozen: boolean;
  paused: boolean;
  recoveryPending: boolean;
  resetPending: boolean;
  termsAccepted: boolean;
  publishFailure?: PublishFailure;
  /** Absent in a format that has no notifications. */
  notify?: NotifyFacts;
  /** Every page and index passes SQLite's own check. */
  intact: boolean;
};

/** What doctor needs from the disk and the key store. It crosses the RPC, so it holds no secret. */
export type Inspection =
  & { directory: string; executable: string; nodeVersion: string }
  & ({ failure: Failure } | Findings);

export type Findings = {
  /** Null if there is none yet. */
  profile: ProfileFacts | null;
  /** Absent on Windows, and if there is no directory. */
  modes?: { directory: number; database?: number };
  /** A directory that does not exist is `missing` if it is a named profile's, and otherwise `unmade`. */
  place: "unmade" | "missing" | "app-folder" | "ordinary";
  /** Why the directory cannot be written, if it exists and cannot. */
  writeFailure?: Failure;
  /** Absent if none are scheduled. */
  backups?: BackupFacts;
  key: KeyFacts;
  original: OriginalFacts;
};

const underWay = new Map<string, Promise<Inspection>>();

/** Looks at a profile in any state, and leaves it as it was. Callers share a look: it can take 128 MiB. */
export function inspectProfile(directory: string): Promise<Inspection> {
  if (!underWay.has(directory)) underWay.set(directory, inspect(directory).finally(() => underWay.delete(directory)));
  return underWay.get(directory)!;
}

async function inspect(directory: string): Promise<Inspection> {
  const basics = { directory, executable: Deno.execPath(), nodeVersion: process.version };
  let stored;
  try {
    stored = await readStoredProfile(
      directory,
      async (profile, sql) => ({ ...profile, facts: await factsOf(profile, sql, directory) }),
    );
  } catch (error) {
    return { ...basics, failure: explainProfile(error) };
  }
  using limit = deadline(systemClock, KEYCHAIN_LIMIT_MS);
  const wallet = stored?.wallet ?? null;
  const [key, original] = await Promise.all([
    inspectKey(directory, wallet, limit.signal),
    findOriginal(directory, wallet, limit.signal),
  ]);
  return { ...basics, profile: stored?.facts ?? null, modes: modesOf(directory), ...placeOf(directory), key, original };
}

function placeOf(directory: string): Pick<Findings, "place" | "writeFailure" | "backups"> {
  if (!existsSync(directory)) return { place: unknownProfileName(directory) ? "missing" : "unmade" };
  const problem = writeProblem(directory);
  return {
    place: isInAppFolder(directory) ? "app-folder" : "ordinary",
    backups: inspectBackups(directory, systemClock.now()),
    ...problem && { writeFailure: toFailure(problem) },
  };
}

async function factsOf(profile: Profile, sql: Sql, directory: string): Promise<ProfileFacts> {
  const { wallet, settings, grant, flags } = profile;
  const counts = await sql.get<{ active: number; unfinished: number; restored: number }>(
    `SELECT (SELECT count(*) FROM addresses WHERE active) AS active,
     (SELECT count(*) FROM payments WHERE ${UNFINISHED} AND network = ?1) AS unfinished,
     EXISTS (SELECT 1 FROM catch_up WHERE network = ?1) AS restored`,
    settings.network,
  );
  // Doctor migrates nothing, so the profile may be in an older format.
  const hasTable = (name: string) => sql.get("SELECT 1 FROM attached.sqlite_schema WHERE name = ?", name);
  return {
    publicKey: wallet?.publicKey ?? null,
    playground: wallet?.store === "play",
    settings,
    access: hasExpired(grant, systemClock.now()) ? "read-only" : grant.access,
    poolIndexes: grant.pool.indexes,
    activeAccounts: counts!.active,
    unfinishedPayments: counts!.unfinished,
    frozen: flags.frozen,
    // A copy in format 1 is named by its key's ID once it is upgraded.
    paused: !!flags.pause || !!await lostMark(sql, { ...profile, flags: { profileId: wallet?.keyId, ...flags } }),
    recoveryPending: counts!.restored === 1,
    resetPending: flags.resetPending,
    termsAccepted: termsAccepted(profile),
    publishFailure: await hasTable("publish_failures")
      ? await standingPublishFailure(sql, settings.nodeUrl)
      : undefined,
    notify: wallet && await hasTable("notify_destinations")
      ? await readNotifyFacts(sql, profile, directory)
      : undefined,
    intact: await isIntact(sql, directory),
  };
}

const intactUntil = new Map<string, number>();

/** The check holds up the vault's thread for about a second in each 100,000 payments, and any agent can ask for it. */
async function isIntact(sql: Sql, directory: string): Promise<boolean> {
  const startedAt = performance.now();
  if (startedAt < (intactUntil.get(directory) ?? 0)) return true;
  const row = await sql.get<{ integrity_check: string }>("PRAGMA attached.integrity_check(1)").catch(() => {});
  if (row?.integrity_check !== "ok") return false;
  intactUntil.set(directory, startedAt + PASS_LIFE_FACTOR * (performance.now() - startedAt));
  return true;
}

async function findOriginal(directory: string, wallet: Wallet | null, signal: AbortSignal): Promise<OriginalFacts> {
  if (!hasOriginal(directory)) return { state: "absent" };
  if (wallet || isMarkedNeverImport(directory)) return { state: "ignored" };
  return await (await import("./original_facts.ts")).inspectOriginal(directory, signal);
}

function modesOf(directory: string): Findings["modes"] {
  if (Deno.build.os === "windows" || !existsSync(directory)) return undefined;
  const path = join(directory, DATABASE_FILE);
  const modeOf = (file: string) => Deno.statSync(file).mode! & 0o777;
  return { directory: modeOf(directory), ...(existsSync(path) && { database: modeOf(path) }) };
}

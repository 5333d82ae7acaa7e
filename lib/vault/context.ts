import type { Clock } from "../core/clock.ts";
import { AttoError, hasCode, toFailure } from "../core/errors.ts";
import type { Health } from "../core/health.ts";
import type { Actor, Principal } from "../core/principal.ts";
import { type NodeClockReading, type Times, timesOf } from "../core/two_clocks.ts";
import type { Database, Sql } from "../storage/database.ts";
import { type Flags, type Profile, readProfile, saveProfile } from "./db/profile_row.ts";
import { MIGRATIONS } from "./db/schema.ts";
import { formatVersion, newerFormat } from "./db/store.ts";
import type { KeyHolder } from "./keys/key_holder.ts";

/** A profile as one process has it open. It never leaves the main thread. */
export type Vault = {
  directory: string;
  database: Database;
  clock: Clock;
  keys: KeyHolder;
  /** Indexes whose head this process has compared with the node's. Others are read before they sign. */
  checked: Set<number>;
  /** Notices a profile that was put back to an earlier state. Every write passes through it. */
  highWater?: { check(tx: Tx): Promise<void>; raise(tx: Tx): Promise<void> };
  /** The node's clock as this process last read it. */
  nodeClock?: NodeClockReading;
  /** Only a server keeps track of it. */
  health?: Health;
};

export type { Actor, Principal };

/** One call to the vault, and who makes it. */
export type CallContext = { vault: Vault; principal: Principal };

/** One transaction, with the time and the profile as they were at its start. */
export type Tx = CallContext & Times & {
  sql: Sql;
  profile: Profile;
  /** For what lives outside the database, and so would not be undone if the transaction failed. */
  afterCommit(action: () => void): void;
};

type Body<T> = (tx: Tx) => T | Promise<T>;

async function transact<T>(
  { vault, principal }: CallContext,
  mode: "read" | "write",
  body: Body<T>,
  durable = true,
): Promise<T> {
  let actions: (() => void)[] = [];
  const result = await vault.database[mode](async (sql) => {
    // A later release may have migrated the profile under this running process.
    if (await formatVersion(sql) > MIGRATIONS.length) throw newerFormat();
    const profile = await readProfile(sql);
    const times = timesOf(vault.clock, vault.nodeClock, profile.flags.timeFloor);
    actions = [];
    return await body({ vault, principal, sql, profile, ...times, afterCommit: (action) => actions.push(action) });
  }, { durable }).catch((error) => {
    if (hasCode(error, "STORAGE_FAILED")) vault.health?.report("disk", toFailure(error));
    throw error;
  });
  for (const action of actions) action();
  return result;
}

export function reading<T>(ctx: CallContext, body: Body<T>): Promise<T> {
  return transact(ctx, "read", body);
}

/** No other process writes between what the body reads and what it changes. */
export function writing<T>(ctx: CallContext, body: Body<T>): Promise<T> {
  const { highWater } = ctx.vault;
  return transact(ctx, "write", async (tx) => {
    await highWater?.check(tx);
    const result = await body(tx);
    await highWater?.raise(tx);
    return result;
  });
}

/** For what decides nothing, and so need not survive a power cut. */
export function noting<T>(ctx: CallContext, body: Body<T>): Promise<T> {
  return transact(ctx, "write", body, false);
}

export function currentProfile(vault: Vault): Promise<Profile> {
  return vault.database.read(readProfile);
}

export async function changeProfile(
  tx: Tx,
  change: Partial<Omit<Profile, "flags">> & { flags?: Partial<Flags> },
): Promise<void> {
  // Changed in place, because copies of the transaction object share it.
  Object.assign(tx.profile, { ...change, flags: { ...tx.profile.flags, ...change.flags } });
  await saveProfile(tx.sql, tx.profile);
}

/**
 * The context that the owner's functions take. One is made only in the main thread, for a person at a terminal, and
 * never crosses the RPC.
 */
export type Owner = CallContext & {
  /** Asks for the owner's passphrase, once, if one is set. Everything that loosens or reveals calls it first. */
  prove(): Promise<void>;
};

/** `client` names the front end in receipts. */
export function createOwner(vault: Vault, client: string, askPassphrase: () => Promise<string>): Owner {
  let provenHash: string | undefined;
  return {
    vault,
    principal: { actor: "owner", client },
    async prove() {
      const hash = (await currentProfile(vault)).flags.ownerPassphraseHash;
      if (hash === undefined || hash === provenHash) return;
      const { matchesPassphrase } = await import("./keys/passphrase_hash.ts");
      if (!await matchesPassphrase(hash, await askPassphrase())) {
        throw new AttoError("WRONG_PASSPHRASE", "That is not the owner's passphrase. Nothing was changed.");
      }
      provenHash = hash;
    },
  };
}

import { existsSync } from "node:fs";
import { join } from "node:path";
import { systemClock } from "../../core/clock.ts";
import { AttoError } from "../../core/errors.ts";
import { type Database, IN_MEMORY, openDatabase } from "../../storage/database.ts";
import { holdLease, markSelfOpening } from "../../storage/lease.ts";
import { currentProfile, type Vault, writing } from "../context.ts";
import { hasOriginal, isMarkedNeverImport } from "../db/import_marker.ts";
import { readProfile } from "../db/profile_row.ts";
import { readOnlyMode } from "../db/read_only_db.ts";
import { DATABASE_FILE, openStore, showsWallet, updateHasWalletFile } from "../db/store.ts";
import { createKeyHolder } from "../keys/key_holder.ts";
import { phraseSource } from "../keys/phrase_store.ts";
import { claimKey } from "./claim_key.ts";
import { createHighWater, lostMark } from "./high_water.ts";

export type OpenVault = Vault & AsyncDisposable & { close(): Promise<void> };

export type VaultOptions = {
  /** Asks a person for the key file's passphrase. Without it, and without a passphrase file, the wallet is locked. */
  askKeyPassphrase?: () => Promise<string>;
  /** Tells the owner something that they should know, outside any result. */
  notify?: (message: string) => void;
};

/**
 * Opens the profile in this directory, creating an empty one if there is none. It reads no secret, except to give a
 * copied profile its own keychain entry or to import a profile of the original. If an import fails so does this, so that
 * no new wallet can be made in the old one's place.
 */
export async function openVault(directory: string, options: VaultOptions = {}): Promise<OpenVault> {
  await using opening = new AsyncDisposableStack();
  opening.use(holdLease(directory));
  const database = opening.adopt(await openStore(join(directory, DATABASE_FILE)), (opened) => opened.close());
  const vault = vaultOn(database, directory, options);
  if (vault.keys.source.hasPassphraseFile) opening.use(await markSelfOpening(directory));
  if (hasOriginal(directory) && !isMarkedNeverImport(directory) && !(await currentProfile(vault)).wallet) {
    const news = await (await import("../legacy/import_original.ts")).importOriginal(vault);
    if (news) options.notify?.(news);
  }

  const noteWallet = async () => {
    updateHasWalletFile(directory, await currentProfile(vault));
    // A locked keychain must not stop the start. Until a later start claims the key, this profile deletes no keychain
    // entry.
    await claimKey(vault).catch(() => {});
  };
  // Any write notices a rollback, and reads should show the pause from the start.
  if (await database.read(async (sql) => await lostMark(sql, await readProfile(sql)))) {
    await writing({ vault, principal: { actor: "owner", client: "" } }, () => {});
  }
  await noteWallet();
  database.foldLogSoon();
  // For a wallet that this process makes. If that fails, the next start does it.
  opening.defer(() => noteWallet().catch(() => {}));
  const opened = opening.move();
  return closable(vault, () => opened.disposeAsync());
}

/** Whether there is anything for `openVault` to open, or to refuse, as opposed to nothing yet. */
export function hasProfile(directory: string): boolean {
  try {
    Deno.statSync(directory);
    return existsSync(join(directory, DATABASE_FILE)) || showsWallet(directory) || hasOriginal(directory);
  } catch (error) {
    return !(error instanceof Deno.errors.NotFound);
  }
}

/**
 * Stands for a profile that does not exist yet, and creates nothing. It reads as an empty one and refuses every lasting
 * change. Once the owner has made the profile, it is that profile, so a server that started first needs no restart.
 */
export async function openVaultWhenMade(directory: string, options: VaultOptions = {}): Promise<OpenVault> {
  const empty = await openStore(IN_MEMORY);
  let made: Promise<OpenVault> | undefined;
  const current = async () => {
    if (!made && !hasProfile(directory)) return empty;
    made ??= openVault(directory, options).catch((error) => {
      made = undefined;
      throw error;
    });
    return (await made).database;
  };
  const database: Database = {
    read: async (body) => await (await current()).read(body),
    async write(body, how) {
      const target = await current();
      if (target !== empty || how?.durable === false) return await target.write(body, how);
      // The body runs and is undone. If it refuses, or only records a refusal, the caller hears that reason instead.
      return await empty.write(async (sql) => {
        await sql.script("SAVEPOINT trial");
        const result = await body(sql);
        const isRefusal = await sql.get("SELECT 1 FROM receipts WHERE kind = 'refused'");
        await sql.script("ROLLBACK TO trial");
        if (isRefusal) return result;
        const message = `There is no wallet in ${directory}, so nothing was changed. The owner makes one with ` +
          "`atto-mcp setup`.";
        throw new AttoError("WALLET_NOT_INITIALIZED", message);
      });
    },
    foldLogSoon() {},
    close: () => empty.close().then(() => made?.then((vault) => vault.close(), () => {})),
  };
  return closable(vaultOn(database, directory, options), database.close);
}

/** For saving the phrase from a disk that cannot be written. It takes no lock, and leaves the format as it is. */
export async function openVaultReadOnly(directory: string, options: VaultOptions = {}): Promise<OpenVault> {
  const path = join(directory, DATABASE_FILE);
  const database = await openDatabase(path, readOnlyMode(path));
  const write = () => Promise.reject(new AttoError("STORAGE_FAILED", `${directory} is open for reading only.`));
  return closable(vaultOn({ ...database, write }, directory, options), database.close);
}

function vaultOn(database: Database, directory: string, { askKeyPassphrase }: VaultOptions): Vault {
  const keys = createKeyHolder(phraseSource(directory, askKeyPassphrase), systemClock);
  return { directory, database, clock: systemClock, keys, checked: new Set(), highWater: createHighWater() };
}

function closable(vault: Vault, close: () => Promise<void>): OpenVault {
  return { ...vault, close, [Symbol.asyncDispose]: close };
}

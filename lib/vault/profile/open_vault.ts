import { join } from "node:path";
import { systemClock } from "../../core/clock.ts";
import { holdLease, markSelfOpening } from "../../storage/lease.ts";
import { currentProfile, type Vault, writing } from "../context.ts";
import { hasOriginal, isMarkedNeverImport } from "../db/import_marker.ts";
import { readProfile } from "../db/profile_row.ts";
import { DATABASE_FILE, openStore, witnessWallet } from "../db/store.ts";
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
  const keys = createKeyHolder(phraseSource(directory, options.askKeyPassphrase), systemClock);
  if (keys.source.hasPassphraseFile) opening.use(await markSelfOpening(directory));
  const vault: Vault = {
    directory,
    database,
    clock: systemClock,
    keys,
    checked: new Set(),
    highWater: createHighWater(),
  };
  if (hasOriginal(directory) && !isMarkedNeverImport(directory) && !(await currentProfile(vault)).wallet) {
    const news = await (await import("../legacy/import_original.ts")).importOriginal(vault);
    if (news) options.notify?.(news);
  }

  const witness = async () => {
    witnessWallet(directory, await currentProfile(vault));
    // A keychain that is locked must not stop the start. Until the next one, this profile deletes no entry.
    await claimKey(vault).catch(() => {});
  };
  // Any write notices a rollback, and reads should show the pause from the start.
  if (await database.read(async (sql) => await lostMark(sql, await readProfile(sql)))) {
    await writing({ vault, principal: { actor: "owner", client: "" } }, () => {});
  }
  await witness();
  database.foldLogSoon();
  // For a wallet that this process makes. If that fails, the next start does it.
  opening.defer(() => witness().catch(() => {}));
  const opened = opening.move();
  const close = () => opened.disposeAsync();
  return { ...vault, close, [Symbol.asyncDispose]: close };
}

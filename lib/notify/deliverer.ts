import { delay } from "../core/clock.ts";
import { traceUnforeseen } from "../core/errors.ts";
import type { Sql } from "../storage/database.ts";
import { tryLock } from "../storage/lease.ts";
import type { Vault } from "../vault/context.ts";
import { type Destination, readDestinations } from "../vault/db/destination_rows.ts";
import { readProfile } from "../vault/db/profile_row.ts";
import { lockPath } from "../vault/notify/destinations.ts";
import { whyNoDesktop } from "../vault/profile/notify_facts.ts";
import type { DeliveryOptions } from "./deliver.ts";

const POLL_MS = 1000;

/**
 * Serves each destination that no other process serves, until the signal aborts. The claim is a lock of the operating
 * system, so another process takes over within a second when this one dies.
 */
export async function runDeliverer(vault: Vault, options: DeliveryOptions): Promise<void> {
  const { signal, once } = options;
  const serving = new Map<string, Promise<unknown>>();
  const serve = async (destination: Destination) => {
    using lock = tryLock(lockPath(vault.directory, destination.id), "exclusive");
    if (lock) await (await import("./deliver.ts")).deliver(vault, destination, options);
  };
  while (!signal.aborted) {
    // If the profile cannot be read just now, each call to the server says why.
    for (const destination of await vault.database.read(destinationsOfWallet).catch(() => [])) {
      const { id, target } = destination;
      if (serving.has(id) || (target.kind === "desktop" && whyNoDesktop())) continue;
      serving.set(id, serve(destination).catch(traceUnforeseen).finally(() => serving.delete(id)));
    }
    if (once) break;
    await delay(vault.clock, POLL_MS, signal);
  }
  await Promise.all(serving.values());
}

/** A server that waits for its wallet to be made must create no file, not even a lock. */
async function destinationsOfWallet(sql: Sql): Promise<Destination[]> {
  return (await readProfile(sql)).wallet ? await readDestinations(sql) : [];
}

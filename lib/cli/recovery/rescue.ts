import { existsSync } from "node:fs";
import { join } from "node:path";
import { hasCode } from "../../core/errors.ts";
import { resolveProfile } from "../../storage/profile_paths.ts";
import { createOwner, type Owner } from "../../vault/context.ts";
import { DATABASE_FILE } from "../../vault/db/store.ts";
import { openVaultReadOnly } from "../../vault/profile/open_vault.ts";
import type { Context } from "../context.ts";
import { remark } from "../print.ts";
import { askSecret } from "../prompts.ts";

/** Runs a backup as the owner, also when the profile's disk is read-only or full. */
export async function evenIfUnwritable<T>(context: Context, backUp: (owner: Owner) => Promise<T>): Promise<T> {
  const directory = resolveProfile(context.choice);
  const owner = await context.owner().catch((error) => {
    if (!hasCode(error, "STORAGE_FAILED") || !existsSync(join(directory, DATABASE_FILE))) throw error;
    remark(`${error.message} The backup goes on by reading alone, so the audit will not show it.`);
  });
  if (owner) return await backUp(owner);
  await using vault = await openVaultReadOnly(directory, {
    askKeyPassphrase: () => askSecret("Passphrase of the key file"),
  });
  return await backUp(createOwner(vault, "terminal", () => askSecret("Owner's passphrase")));
}

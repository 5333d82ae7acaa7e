import { hasCode } from "../../core/errors.ts";
import { resolveProfile } from "../../storage/profile_paths.ts";
import { createOwner, openVaultReadOnly, type Owner } from "../../vault/owner_api.ts";
import type { Context } from "../context.ts";
import { remark } from "../print.ts";
import { askSecret } from "../prompts.ts";

/** Runs a backup as the owner, also when the profile's disk is read-only or full. */
export async function evenIfUnwritable<T>(context: Context, backUp: (owner: Owner) => Promise<T>): Promise<T> {
  const opened = await context.owner().catch((error) =>
    hasCode(error, "STORAGE_FAILED") ? error : Promise.reject(error)
  );
  if (!(opened instanceof Error)) return await backUp(opened);
  await using vault = await openVaultReadOnly(resolveProfile(context.choice), {
    askKeyPassphrase: () => askSecret("Passphrase of the key file"),
  }).catch(() => Promise.reject(opened));
  remark(`${opened.message} The backup goes on by reading alone, so the audit will not show it.`);
  return await backUp(createOwner(vault, "terminal", () => askSecret("Owner's passphrase")));
}

import { existsSync } from "node:fs";
import { type OpenVault, openVault, type VaultOptions } from "../vault/profile/open_vault.ts";
import { type ProfileChoice, resolveProfile } from "../storage/profile_paths.ts";

/** Opens the profile that the options choose. The playground gets its wallet on first use. */
export async function openProfile(
  choice: ProfileChoice,
  options?: VaultOptions & { create?: boolean },
): Promise<OpenVault> {
  const directory = resolveProfile(choice);
  // The name may be a slip of the fingers.
  if (choice.profile && !existsSync(directory)) {
    options?.notify?.(`There was no profile "${choice.profile}". It is new and empty.`);
  }
  const vault = await openVault(directory, options);
  try {
    if (choice.playground) await (await import("../vault/profile/playground.ts")).ensurePlayWallet(vault);
    return vault;
  } catch (error) {
    await vault.close();
    throw error;
  }
}

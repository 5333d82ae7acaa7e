import { type ProfileChoice, profileNotFound, resolveProfile, unknownProfileName } from "../storage/profile_paths.ts";
import {
  hasProfile,
  type OpenVault,
  openVault,
  openVaultWhenMade,
  type VaultOptions,
} from "../vault/profile/open_vault.ts";

/**
 * Opens the profile that the options choose. Only the commands that make a wallet pass `create`: for anything else, a
 * missing directory is more likely a mistake than a wish for a new one. The playground gets its wallet on first use.
 */
export async function openProfile(
  choice: ProfileChoice,
  { create, ...options }: VaultOptions & { create?: boolean } = {},
): Promise<OpenVault> {
  const directory = resolveProfile(choice);
  if (!choice.playground && !hasProfile(directory)) {
    const unknown = unknownProfileName(directory);
    if (unknown && !create) throw profileNotFound(unknown);
    if (unknown) options.notify?.(`There was no profile "${unknown}". It is new and empty.`);
    if (!create) return await openVaultWhenMade(directory, options);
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

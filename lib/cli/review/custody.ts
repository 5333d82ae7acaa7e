import { toFailure } from "../../core/errors.ts";
import {
  changeStore,
  currentProfile,
  farIndexes,
  hasOriginal,
  hasPassphraseFile,
  type Owner,
  passphraseFromEnvironment,
  type Profile,
  protect,
  requireMovable,
  requireWallet,
  resetWallet,
  revealPhrase,
  reviewReset,
} from "../../vault/owner_api.ts";
import { usageError } from "../arguments.ts";
import type { Output } from "../command.ts";
import type { Context } from "../context.ts";
import { facts, yellow } from "../layout.ts";
import { askNewPassphrase, confirmTyped, say } from "../prompts.ts";
import { evenIfUnwritable } from "../recovery/rescue.ts";
import { walletFacts } from "./grant.ts";
import {
  askKeyFilePassphrase,
  identityOf,
  requireKeychain,
  showPhrase,
  STORE_NAMES,
  storeAdvice,
  storeFromFlag,
} from "./new_wallet.ts";
import { prose } from "./prose.ts";

// Who can get at the key, and where it is kept.

export const WHY_PROTECT = "An agent that has a shell can pretend to be you and type yes. An owner's passphrase " +
  "stops that: it is then needed to loosen limits, approve, unfreeze or show the phrase. It cannot be recovered.";

function showWallet({ vault }: Owner, profile: Profile, consequence: string): void {
  say(`\n${facts(walletFacts(vault.directory, profile))}\n\n${yellow(prose(consequence))}`);
}

export function backUpPhrase(context: Context): Promise<Output> {
  return evenIfUnwritable(context, confirmAndShowPhrase);
}

async function confirmAndShowPhrase(owner: Owner): Promise<Output> {
  const profile = await currentProfile(owner.vault);
  const identity = identityOf(requireWallet(profile));
  showWallet(owner, profile, "Anyone who sees the recovery phrase can take the money. Check who can see this screen.");
  await confirmTyped("Show it?");
  showPhrase(await revealPhrase(owner));
  const far = await farIndexes(owner);
  const text = far.length === 0
    ? "The phrase is enough to find this wallet's funds. `wallet backup --to FILE` saves the journal and labels too."
    : `Write these indexes down with it, since a scan would not reach them: ${far.join(", ")}.\n` +
      "After an import, `atto-mcp wallet recover --index` finds each.";
  return { result: { identity, farIndexes: far }, text };
}

export async function setOwnerPassphrase(owner: Owner): Promise<void> {
  await owner.prove();
  await protect(owner, await askNewPassphrase("New owner's passphrase"));
}

export async function changeProtection(context: Context): Promise<Output> {
  const owner = await context.owner();
  const profile = await currentProfile(owner.vault);
  if (!context.options.remove) {
    showWallet(owner, profile, WHY_PROTECT);
    await setOwnerPassphrase(owner);
    return { result: { protected: true }, text: "The owner's passphrase is set." };
  }
  if (profile.flags.ownerPassphraseHash !== undefined) {
    showWallet(owner, profile, "Without it, any program that runs as you can loosen the limits.");
    await confirmTyped("Remove the owner's passphrase?");
    await protect(owner, null);
  }
  return { result: { protected: false }, text: "There is no owner's passphrase now." };
}

function copiesWarning({ wallet }: Profile): string {
  const warning = " A copy of this directory loses its key too, unless atto-mcp has opened that copy on this machine.";
  return wallet?.store === "keychain" ? warning : "";
}

export async function moveKey(context: Context): Promise<Output> {
  const owner = await context.owner();
  const profile = await currentProfile(owner.vault);
  const from = (await requireMovable(profile)).store;
  const store = storeFromFlag(context) ?? (from === "file" ? from : undefined);
  if (!store) {
    throw usageError("The key is in the system keychain, which has no passphrase. Add --store file to move it.");
  }
  if (store === "keychain") await requireKeychain();
  const isNewPassphrase = from === "file" && store === "file";
  const change = isNewPassphrase
    ? "The key file gets a new passphrase. Copies of the old file still open with the old one."
    : `The key moves from ${STORE_NAMES[from]} to ${STORE_NAMES[store]}.${copiesWarning(profile)}`;
  showWallet(owner, profile, change);
  await confirmTyped("Go on?");
  const { wallet, leftover } = await changeStore(owner, async () => {
    if (store === "keychain") return { store };
    return {
      store,
      passphrase: (isNewPassphrase ? null : passphraseFromEnvironment()) ?? await askKeyFilePassphrase(),
    };
  });
  const lines = [
    storeAdvice(wallet, hasPassphraseFile(owner)),
    isNewPassphrase && hasPassphraseFile(owner) &&
    "Write the new passphrase in the file that ATTO_PASSPHRASE_FILE names.",
    leftover !== undefined &&
    `An older copy could not be deleted; the next \`wallet store\` tries again. ${toFailure(leftover).message}`,
  ];
  return { result: { store, oldCopyDeleted: leftover === undefined }, text: prose(lines.filter(Boolean).join("\n")) };
}

export async function reset(context: Context): Promise<Output> {
  const owner = await context.owner();
  const vault = await context.vault();
  const profile = await reviewReset(owner);
  if (profile.wallet?.store === "keychain") await requireKeychain();
  const loss = "This deletes the key, settings, limits, labels, journal and audit. Any money in the wallet is lost " +
    "unless you have its recovery phrase, which `atto-mcp wallet backup` shows." + copiesWarning(profile);
  showWallet(owner, profile, profile.flags.resetPending ? "A reset was cut short. This finishes it." : loss);
  await confirmTyped("Erase this wallet?", "reset");
  await vault.close();
  await resetWallet(vault.directory, profile);
  const original = hasOriginal(vault.directory)
    ? "\nThe files and keychain entry of @attocash/mcp are untouched, and are ignored from now on."
    : "";
  return { result: { reset: true }, text: `The wallet is erased. \`atto-mcp setup\` makes a new one.${original}` };
}

import { toAddress } from "../../protocol/address.ts";
import { plainText } from "../../core/plain_text.ts";
import {
  hasPassphraseFile,
  openBackup,
  passphraseFromEnvironment,
  requireEmptyProfile,
  requireWallet,
  restoreBackup,
} from "../../vault/owner_api.ts";
import { resolveTypedPath } from "../../storage/profile_paths.ts";
import type { Output } from "../command.ts";
import type { Context } from "../context.ts";
import { facts } from "../layout.ts";
import { askSecret, confirmTyped, say } from "../prompts.ts";
import {
  askKeyFilePassphrase,
  requireKeychain,
  STORE_NAMES,
  storeAdvice,
  storeFromFlag,
} from "../review/new_wallet.ts";
import { paragraphs, time } from "../views/values.ts";
import { recover } from "./recover.ts";

export async function restore(context: Context): Promise<Output> {
  const chosen = storeFromFlag(context);
  context.requireTerminal();
  // The profile is opened, and so made, only once the file has been found.
  const backup = await openBackup(resolveTypedPath(context.operands[0]!, "FILE"), async () => {
    await requireEmptyProfile(await context.owner());
    return await askSecret("Passphrase of the backup");
  });
  const owner = await context.owner();

  const { settings } = backup.profile;
  const wallet = requireWallet(backup.profile);
  const [address, store] = [toAddress(wallet.publicKey), chosen ?? wallet.store];
  if (store === "keychain") await requireKeychain();
  say(facts({
    Wallet: address,
    "Backed up": time(backup.madeAt),
    Network: plainText(settings.network),
    Node: plainText(settings.nodeUrl),
    "Key goes to": STORE_NAMES[store],
    Access: "read-only, with every approval void",
  }));
  await confirmTyped("Restore this wallet, and ask that node what it has paid since?");
  const passphrase = store === "file" ? passphraseFromEnvironment() ?? await askKeyFilePassphrase() : undefined;
  await restoreBackup(owner, backup, { store, passphrase });

  const { result, text } = await recover(context, owner);
  const closing = "The wallet is restored, and agents can only read. Check `atto-mcp limits status`, which may be " +
    "older than you think, then give access with `atto-mcp limits set --access spend`.";
  return {
    result: { address, store, backedUpAt: backup.madeAt, ...result },
    text: paragraphs(text, storeAdvice({ ...wallet, store }, hasPassphraseFile(owner)), closing),
  };
}

import { toAddress } from "../../protocol/address.ts";
import { generatePhrase } from "../../protocol/phrase.ts";
import {
  addWallet as storeWallet,
  currentProfile,
  type Owner,
  passphraseFromEnvironment,
  requireKeychain,
  requireNoWallet,
  type StoreChoice,
  type Wallet,
} from "../../vault/owner_api.ts";
import { usageError } from "../arguments.ts";
import type { Option } from "../command.ts";
import type { Context } from "../context.ts";
import { bold, table } from "../layout.ts";
import { askNewPassphrase, say } from "../prompts.ts";
import { askPhrase } from "./ask_phrase.ts";

export type Store = StoreChoice["store"];

export const STORE_NAMES = { keychain: "the system keychain", file: "an encrypted key file", play: "a plain file" };
export const STORE_OPTION: Option = {
  value: "keychain|file",
  help: "Where the key is kept: the system keychain, or a file encrypted with a passphrase",
};

const WORDS_PER_LINE = 4;

export function storeFromFlag(context: Context): Store | undefined {
  const store = context.text("store")?.trim().toLowerCase();
  if (store === undefined || store === "keychain" || store === "file") return store;
  throw usageError("--store is keychain or file.");
}

export { requireKeychain };

export function askKeyFilePassphrase(): Promise<string> {
  return askNewPassphrase("New passphrase for the key file");
}

/** Makes or takes a phrase, and stores it. No request is made. */
export async function addWallet(owner: Owner, origin: "create" | "import", store: Store): Promise<Wallet> {
  await requireNoWallet(await currentProfile(owner.vault));
  await owner.prove();
  if (store === "keychain") await requireKeychain();
  const fromFile = store === "file" ? passphraseFromEnvironment() : null;
  const phrase = origin === "create" ? generatePhrase() : await askPhrase();
  const passphrase = store === "file" ? fromFile ?? await askKeyFilePassphrase() : undefined;
  const wallet = await storeWallet(owner, { phrase, store, passphrase }, origin);
  if (origin === "create") showPhrase(phrase);
  return wallet;
}

/** On stderr only. Numbered along the lines, so that a copy of it can be pasted back. */
export function showPhrase(phrase: string): void {
  const cells = phrase.split(" ").map((word, position) => `${`${position + 1}`.padStart(2)}. ${word}`);
  const lines = Map.groupBy(cells, (_, position) => Math.floor(position / WORDS_PER_LINE));
  say(`\n${bold("Recovery phrase")}\n\n${table([...lines.values()])}\n`);
  say("Write it on paper, then clear this screen. Without it, the money is lost with");
  say("this machine. Anyone who has it has the money: never give it to an agent.\n");
}

/** Where the key is, and what that means for a server. */
export function storeAdvice({ store }: Wallet, hasPassphraseFile: boolean): string {
  const where = `The key is in ${STORE_NAMES[store]}.`;
  if (store !== "file") return where;
  return hasPassphraseFile
    ? `${where}\nA server opens it if it is given ATTO_PASSPHRASE_FILE too.`
    : `${where}\nServers start locked: run \`atto-mcp unlock\` while they run, or give them\nATTO_PASSPHRASE_FILE.`;
}

export function identityOf({ publicKey, fingerprint }: Wallet): { address: string; fingerprint: string } {
  return { address: toAddress(publicKey), fingerprint };
}

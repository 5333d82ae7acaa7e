import { plainText } from "../../core/plain_text.ts";
import { hasPassphraseFile } from "../../vault/owner_api.ts";
import { usageError } from "../arguments.ts";
import type { Command, Output } from "../command.ts";
import type { Context } from "../context.ts";
import { facts } from "../layout.ts";
import { backUpPhrase, changeProtection, moveKey, reset } from "../review/custody.ts";
import { addWallet, identityOf, STORE_OPTION, storeAdvice, storeFromFlag } from "../review/new_wallet.ts";
import { changeSettings, ENDPOINT_OPTIONS, settingsFacts, settingsFromFlags } from "../review/settings.ts";

async function add(context: Context, origin: "create" | "import"): Promise<Output> {
  const store = storeFromFlag(context) ?? "keychain";
  const owner = await context.owner();
  const wallet = await addWallet(owner, origin, store);
  const identity = identityOf(wallet);
  const lines = [
    facts({ Address: identity.address, Directory: plainText(owner.vault.directory) }),
    "",
    storeAdvice(wallet, hasPassphraseFile(owner)),
    ...origin === "import" ? ["`atto-mcp wallet recover` looks for funds at the wallet's other addresses."] : [],
    "Agents can only read. To let them pay: `atto-mcp limits set --access spend --per-payment 1 --daily 5`.",
  ];
  return { result: { identity, store }, text: lines.join("\n") };
}

async function configure(context: Context): Promise<Output> {
  const change = settingsFromFlags(context);
  if (Object.keys(change).length === 0) {
    throw usageError("Say what to change, such as --work local. `atto-mcp wallet status` shows the settings.");
  }
  const settings = context.isTerminal
    ? await changeSettings(await context.owner(), change)
    : await context.call("wallet_configure", change);
  return { result: settings, text: facts(settingsFacts(settings)) };
}

async function backUp(context: Context): Promise<Output | null> {
  const path = context.text("to");
  if (path === undefined) return await backUpPhrase(context);
  return await (await import("./recovery.ts")).backupToFile(context, path);
}

export const commands: Command[] = [{
  words: "wallet create",
  ownerOnly: true,
  createsProfile: true,
  summary: "Make a new wallet, and show its recovery phrase",
  options: { store: STORE_OPTION },
  examples: ["wallet create", "wallet create --store file"],
  run: (context) => add(context, "create"),
}, {
  words: "wallet import",
  ownerOnly: true,
  createsProfile: true,
  summary: "Use a wallet that you have the 24 words of",
  options: { store: STORE_OPTION },
  examples: ["wallet import", "wallet import --store file"],
  run: (context) => add(context, "import"),
}, {
  words: "wallet backup",
  ownerOnly: true,
  summary: "Show the recovery phrase, or save the whole profile in an encrypted file",
  options: { to: { value: "FILE", help: "Write an encrypted backup there" } },
  examples: ["wallet backup", "wallet backup --to wallet.backup"],
  run: backUp,
}, {
  words: "wallet configure",
  createsProfile: true,
  summary: "Change settings. Those that you leave out are kept",
  options: {
    ...ENDPOINT_OPTIONS,
    representative: { value: "ADDR", help: "For accounts that are opened later" },
    work: { value: "SOURCE", help: "Where proof of work comes from: auto, remote or local" },
    "auto-receive": { negatable: true, help: "Receive pending payments while a server runs" },
    "min-receive-raw": { value: "RAW", help: "Smaller payments are not received automatically" },
    "node-batch-size": { value: "COUNT", help: "Accounts per node request, or none to choose automatically" },
  },
  examples: [
    "wallet configure --work local",
    "wallet configure --network LOCAL --node-url http://127.0.0.1:8080 --worker-url http://127.0.0.1:8085",
  ],
  run: configure,
}, {
  words: "wallet protect",
  ownerOnly: true,
  summary: "Set or change the owner's passphrase",
  options: { remove: { help: "Remove it instead" } },
  examples: ["wallet protect", "wallet protect --remove"],
  run: changeProtection,
}, {
  words: "wallet store",
  ownerOnly: true,
  summary: "Change the key file's passphrase, or move the key to the other store",
  options: { store: STORE_OPTION },
  examples: ["wallet store", "wallet store --store keychain"],
  run: moveKey,
}, {
  words: "wallet reset",
  ownerOnly: true,
  summary: "Delete the key and everything that the profile has recorded",
  examples: ["wallet reset"],
  run: reset,
}];

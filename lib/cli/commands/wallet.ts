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
  details: "The key goes into the keychain unless you give `--store file`. On Linux the keychain needs " +
    "`secret-tool`. Agents can only read until you run `limits set --access`.",
  options: { store: STORE_OPTION },
  examples: ["wallet create", "wallet create --store file"],
  run: (context) => add(context, "create"),
}, {
  words: "wallet import",
  ownerOnly: true,
  createsProfile: true,
  summary: "Use a wallet that you have the 24 words of",
  details: "It asks for the words, which are never an argument, and stores the key as `wallet create` does. " +
    "`wallet recover` then finds the addresses that the phrase has used.",
  options: { store: STORE_OPTION },
  examples: ["wallet import", "wallet import --store file"],
  run: (context) => add(context, "import"),
}, {
  words: "wallet backup",
  ownerOnly: true,
  summary: "Show the recovery phrase, or save the whole profile in an encrypted file",
  details: [
    "With the phrase it names any saved index that `wallet recover` might miss. Keep those with the phrase.",
    "The file holds the phrase and the whole database as it was at one instant, even while a server runs, but " +
    "not the call log or the backup schedule. It is encrypted under a passphrase that you choose (scrypt and " +
    "XChaCha20-Poly1305), and a file that was cut short or altered is detected. Only you can read it, and it " +
    "gets its name only after it has been read back. Replacing a file needs a typed `yes`.",
    "Both forms work on a full or read-only disk, where they leave no receipt in the audit.",
  ],
  options: { to: { value: "FILE", help: "Write an encrypted backup there" } },
  examples: ["wallet backup", "wallet backup --to wallet.backup"],
  run: backUp,
}, {
  words: "wallet configure",
  createsProfile: true,
  summary: "Change settings. Those that you leave out are kept",
  details: [
    "Only the owner can change the network, the node or the work server. A new network or node drops agents to " +
    "read-only until you grant access again. Running servers follow a change by themselves. `--work` is one of " +
    "these:",
    {
      "`auto`": "The work server, and also this computer when the server fails, gives invalid work or takes over " +
        "5 s (20 s when no call is waiting)",
      "`remote`": "The work server only",
      "`local`": "This computer only. The work server is never contacted",
    },
  ],
  options: {
    ...ENDPOINT_OPTIONS,
    representative: { value: "ADDR", help: "The representative of accounts that are opened later" },
    work: { value: "auto|remote|local", help: "Where proof of work comes from" },
    "auto-receive": { negatable: true, help: "Receive pending payments while a server runs" },
    "min-receive-raw": { value: "RAW", help: "Smaller payments are not received automatically" },
    "node-batch-size": {
      value: "COUNT",
      help: "Accounts in one request to the node, or none for 5 on the public gateway and 1000 elsewhere",
    },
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
  details: [
    "The passphrase has at least 8 characters and is only ever typed, so an agent that fakes a terminal cannot " +
    "supply it. It is then needed to loosen limits, approve, unfreeze, resume, add an agent or issue a token, " +
    "change settings or notifications, send or withdraw as the owner, cancel a payment, recover, show or move " +
    "the key, back up, sign an anchor, reset, and open the dashboard.",
    "It guards these commands, but not the profile's files. If you forget it, import the recovery phrase into a " +
    "new profile.",
  ],
  options: { remove: { help: "Remove it instead" } },
  examples: ["wallet protect", "wallet protect --remove"],
  run: changeProtection,
}, {
  words: "wallet store",
  ownerOnly: true,
  summary: "Change the key file's passphrase, or move the key to the other store",
  details: "Copies of the old key file still open with the old passphrase. Moving the key turns off the buttons " +
    "of ntfy notifications.",
  options: { store: STORE_OPTION },
  examples: ["wallet store", "wallet store --store keychain"],
  run: moveKey,
}, {
  words: "wallet reset",
  ownerOnly: true,
  summary: "Delete the key and everything that the profile has recorded",
  details: [
    "It asks you to type `reset`. Any funds are lost unless you have the recovery phrase. The settings and the " +
    "backup schedule go too, so the profile is back on LIVE and the public node. Backup files stay.",
    "It refuses while another process has the profile open or a payment is unfinished. If it is interrupted, " +
    "run it again.",
  ],
  examples: ["wallet reset"],
  run: reset,
}];

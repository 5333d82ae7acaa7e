import { existsSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { knownClients } from "../../connect/clients.ts";
import { passphraseEnvironment, serverLaunch } from "../../connect/launch.ts";
import { findOriginalEntries, isSameDirectory } from "../../connect/original.ts";
import { AttoError, hasCode } from "../../core/errors.ts";
import { plainText } from "../../core/plain_text.ts";
import { toAddress } from "../../protocol/address.ts";
import { qrForTerminal } from "../../qr/terminal.ts";
import {
  applySettings,
  currentProfile,
  defaultCliDirectory,
  hasPassphraseFile,
  type Owner,
  requireNoReset,
  requireWallet,
  reviewChange,
  type Settings,
  type Wallet,
} from "../../vault/owner_api.ts";
import { resolveProfile } from "../../storage/profile_paths.ts";
import type { Command } from "../command.ts";
import { Context } from "../context.ts";
import { facts } from "../layout.ts";
import { askChoice, say } from "../prompts.ts";
import { setOwnerPassphrase, WHY_PROTECT } from "../review/custody.ts";
import { DollarConverter } from "../review/dollars.ts";
import { changeGrant, walletFacts } from "../review/grant.ts";
import { addWallet, requireKeychain, type Store, STORE_OPTION, storeAdvice } from "../review/new_wallet.ts";
import { storeFromFlag } from "../review/new_wallet.ts";
import { changeSettings, ENDPOINT_OPTIONS, settingsFromFlags } from "../review/settings.ts";
import { askGrant } from "../review/setup_grant.ts";
import { offerConnect, serverName } from "./connect.ts";
import { offerNotifications } from "./notify.ts";
import { prose } from "../review/prose.ts";

type Flags = { settings: Partial<Settings>; store?: Store };

async function setup(context: Context): Promise<null> {
  const flags = { settings: settingsFromFlags(context), store: storeFromFlag(context) };
  context.requireTerminal();
  const choice = await askProfile(context);
  if (choice === context.choice) return await setUpProfile(context, flags);
  await using shared = new Context({ ...context, choice }, true);
  return await setUpProfile(shared, flags);
}

async function askProfile({ choice }: Context): Promise<Context["choice"]> {
  if (choice.playground) return choice;
  const [dedicated, cli] = [resolveProfile(choice), defaultCliDirectory()];
  const isChosen = (choice.dataDir ?? choice.profile) !== undefined;
  // Only a client's entry tells of a wallet that the original keeps in a directory of the user's own choosing.
  const inUse = (isChosen ? [] : findOriginalEntries(knownClients()))
    .filter(({ directory }) => existsSync(directory) && !isSameDirectory(directory, dedicated))
    .map(({ client, directory }) => ({
      value: directory,
      label: `The wallet that @attocash/mcp has in ${client.title}`,
      hint: plainText(directory),
    }));
  const answer = await askChoice("Which wallet should agents use?", [
    ...inUse,
    { value: "dedicated", label: "A dedicated wallet", hint: plainText(dedicated) },
    { value: cli, label: "The existing wallet of the atto CLI", hint: plainText(cli) },
  ]);
  if (answer !== "dedicated") return { dataDir: answer };
  if (dedicated !== cli) return choice;
  const message = "That directory is the atto CLI's own wallet. Choose the existing wallet, or another --data-dir.";
  throw new AttoError("PROFILE_CONFLICT", message);
}

async function setUpProfile(context: Context, flags: Flags): Promise<null> {
  const owner = await context.owner();
  const { vault } = owner;
  const found = await currentProfile(vault);
  requireNoReset(found);
  if (found.wallet) await keepWallet(owner, flags);
  else await makeWallet(context, flags);

  const profile = await currentProfile(vault);
  try {
    const change = await askGrant(profile.grant, vault.clock.now(), new DollarConverter(context));
    if (change.access === "spend") change.confirmInClient = await askConfirmInClient();
    const { before, after } = await reviewChange(owner, change);
    if (!isDeepStrictEqual(before, after)) await changeGrant(owner, change);
  } catch (error) {
    if (!hasCode(error, "CANCELLED")) throw error;
    throw new AttoError("CANCELLED", "Cancelled. The wallet is kept, and its limits are as they were.");
  }
  const wallet = requireWallet(profile);
  if (profile.flags.ownerPassphraseHash === undefined && wallet.store !== "play") await offerProtection(owner);
  await offerNotifications(context);

  say(`\n${storeAdvice(wallet, hasPassphraseFile(owner))}\nThis is the entry for your MCP client:\n`);
  console.log(
    "%s",
    JSON.stringify({ mcpServers: { [serverName(context)]: clientEntry(vault.directory, wallet) } }, null, 2),
  );
  await offerConnect(context);
  say(`\n${howToFund(wallet, profile.settings)}`);
  return null;
}

async function askConfirmInClient(): Promise<boolean> {
  const answer = await askChoice("Where can you approve a payment that waits for you?", [
    { value: "no", label: "In the terminal or the dashboard" },
    { value: "yes", label: "Also in the MCP client", hint: "quicker, but whoever controls the client can approve" },
  ]);
  return answer === "yes";
}

function howToFund({ publicKey, store }: Wallet, { network, autoReceive }: Settings): string {
  if (store === "play") return "The playground starts with play money, and `atto-mcp faucet` gives more.";
  const address = toAddress(publicKey);
  const receiving = autoReceive
    ? "A running server receives it by itself if agents may receive. Otherwise run `atto-mcp receive-all`."
    : "Then run `atto-mcp receive-all`.";
  return [
    `To fund the wallet, send ATTO on the ${network} network to this address:`,
    `${qrForTerminal(address)}\n${address}`,
    prose(`${receiving} \`atto-mcp balances\` shows what has arrived.`),
  ].join("\n\n");
}

async function keepWallet(owner: Owner, { settings, store }: Flags): Promise<void> {
  const profile = await currentProfile(owner.vault);
  say(`\nThis profile has a wallet, which is kept.\n${facts(walletFacts(owner.vault.directory, profile))}`);
  if (store && store !== profile.wallet?.store) say(`To move its key, run \`atto-mcp wallet store --store ${store}\`.`);
  await changeSettings(owner, settings);
}

async function makeWallet(context: Context, { settings, store }: Flags): Promise<void> {
  const owner = await context.owner();
  const origin = await askChoice("There is no wallet here yet.", [
    { value: "create", label: "Create a new one" },
    { value: "import", label: "Import one from its 24 words" },
  ]);
  const chosenStore = store ?? await askStore();
  // First, so that a wallet meant for another network is never on LIVE, and recovery asks the right node.
  if (Object.keys(settings).length > 0) await applySettings(owner, settings);
  await addWallet(owner, origin, chosenStore);
  const profile = await currentProfile(owner.vault);
  say(facts({ ...walletFacts(owner.vault.directory, profile), Node: plainText(profile.settings.nodeUrl) }));
  if (origin === "import") await (await import("./recovery.ts")).offerRecovery(context);
}

/** A keychain that does not work is explained, and the owner chooses again. */
async function askStore(): Promise<Store> {
  for (;;) {
    const store = await askChoice("Where should its key be kept?", [
      { value: "keychain", label: "In the system keychain", hint: "for a desktop" },
      { value: "file", label: "In a file, encrypted with a passphrase", hint: "for a server or a container" },
    ]);
    try {
      if (store === "keychain") await requireKeychain();
      return store;
    } catch (error) {
      if (!hasCode(error, "SECRET_STORE_UNAVAILABLE")) throw error;
      say(prose(error.message));
    }
  }
}

/** The limits are in force by now, so backing out here must not hide the client's entry. */
async function offerProtection(owner: Owner): Promise<void> {
  say(`\n${prose(WHY_PROTECT)}`);
  try {
    const answer = await askChoice("Set an owner's passphrase?", [
      { value: "yes", label: "Yes (recommended)" },
      { value: "no", label: "Not now" },
    ]);
    if (answer === "yes") return await setOwnerPassphrase(owner);
  } catch (error) {
    if (!hasCode(error, "CANCELLED")) throw error;
  }
  say("No owner's passphrase is set. `atto-mcp wallet protect` sets one.");
}

function clientEntry(directory: string, { store }: Wallet): object {
  return { ...serverLaunch(directory), ...(store === "file" && passphraseEnvironment()) };
}

export const commands: Command[] = [{
  words: "setup",
  ownerOnly: true,
  createsProfile: true,
  summary: "Make or import a wallet, set its limits, and print the entry for an MCP client",
  details: "It asks what agents may do, offers to set the owner's passphrase, to add notifications and to " +
    "connect a client, and shows where to send funds. A wallet that the profile already has is kept. " +
    "Without `--data-dir` or `--profile`, it first offers any wallet that a client uses through " +
    "@attocash/mcp.",
  options: { store: STORE_OPTION, ...ENDPOINT_OPTIONS },
  examples: [
    "setup",
    "--profile test setup --network LOCAL --node-url http://127.0.0.1:8080 --worker-url http://127.0.0.1:8085",
  ],
  run: setup,
}];

import { HOUR_MS, MINUTE_MS } from "../../core/clock.ts";
import { AttoError } from "../../core/errors.ts";
import { plainText } from "../../core/plain_text.ts";
import { describeLock } from "../../presenters/stops.ts";
import { toAddress } from "../../protocol/address.ts";
import {
  anchorAudit,
  type CallContext,
  currentProfile,
  freeze,
  IDLE_LOCK_MS,
  lock,
  requireWallet,
  unfreeze,
  UNLOCK_LIMIT_MS,
  unlockServers,
} from "../../vault/owner_api.ts";
import type { Command, Output } from "../command.ts";
import type { Context } from "../context.ts";
import { remark } from "../print.ts";

// `freeze` must start quickly, so prompts and layout are loaded only when they are needed.

/** Success names the wallet, so that it cannot pass for another's. A failure says first that nothing was stopped. */
async function stop<T>(context: Context, state: string, action: (ctx: CallContext) => Promise<T>) {
  try {
    const vault = await context.vault();
    const result = await action(context.isTerminal ? await context.owner() : { vault, principal: context.principal });
    const [address, directory] = [toAddress(requireWallet(await currentProfile(vault)).publicKey), vault.directory];
    return {
      result: { ...result, address, directory },
      which: `Wallet     ${address}\nDirectory  ${plainText(directory)}`,
    };
  } catch (error) {
    if (!(error instanceof AttoError)) throw error;
    const message = `The wallet is NOT ${state}. ${error.message} To stop payments now, close every MCP client and ` +
      "server that uses this wallet.";
    throw new AttoError(error.code, message, error);
  }
}

async function confirmUnfreeze(context: Context): Promise<Output> {
  const owner = await context.owner();
  const profile = await currentProfile(owner.vault);
  const result = { frozen: false };
  if (!profile.flags.frozen) return { result, text: "The wallet is not frozen." };
  const [{ confirmTyped, say }, { facts }, { walletFacts }] = await Promise.all([
    import("../prompts.ts"),
    import("../layout.ts"),
    import("../review/grant.ts"),
  ]);
  say(`\n${facts({ ...walletFacts(owner.vault.directory, profile), "Agents' access": profile.grant.access })}`);
  say("\nSigning starts again, and payments that the freeze held back can then be finished.");
  await confirmTyped("Unfreeze the wallet?");
  await unfreeze(owner);
  return { result, text: "Unfrozen." };
}

async function unlock(context: Context): Promise<Output> {
  const owner = await context.owner();
  const wallet = requireWallet(await currentProfile(owner.vault));
  if (wallet.store !== "file") return { result: { servers: 0 }, text: "This wallet's key needs no unlocking." };
  const servers = await unlockServers(owner);
  const text = servers === 0
    ? "No locked server is running for this profile. Start your MCP client, then run `atto-mcp unlock` again."
    : `Unlocked ${servers} running ${servers === 1 ? "server" : "servers"}, until ${IDLE_LOCK_MS / MINUTE_MS} idle ` +
      `minutes or ${UNLOCK_LIMIT_MS / HOUR_MS} hours have passed, or \`atto-mcp lock\`.`;
  return { result: { servers }, text };
}

async function anchor(context: Context): Promise<Output> {
  const result = await anchorAudit(await context.owner());
  remark(`This covers ${result.count} receipts. Keep it elsewhere, for \`atto-mcp audit verify --anchor\`.`);
  return { result, text: result.anchor };
}

export const commands: Command[] = [{
  words: "freeze",
  summary: "Stop all signing at once, in every process",
  details: "It asks nothing, needs no terminal, and names the wallet that it stopped. Reading goes on working, " +
    "and so do `withdraw` and the blocks that cancel a payment or void a purchase. An approved payment " +
    "that is not signed yet needs your approval again.",
  examples: ["freeze"],
  async run(context) {
    const { result, which } = await stop(context, "frozen", freeze);
    return { result, text: `Frozen. Agents can pay nothing until \`atto-mcp unfreeze\`.\n${which}` };
  },
}, {
  words: "unfreeze",
  ownerOnly: true,
  summary: "Allow signing again",
  details: "A payment that you approved during the freeze is then paid.",
  examples: ["unfreeze"],
  run: confirmUnfreeze,
}, {
  words: "lock",
  summary: "Make running servers forget the key file's key",
  details: "It asks nothing and needs no terminal. A key in the keychain, or one that a server opens with " +
    "`ATTO_PASSPHRASE_FILE`, cannot be locked. The command then says so, and `freeze` is the way to stop " +
    "payments.",
  examples: ["lock"],
  async run(context) {
    const { result, which } = await stop(context, "locked", lock);
    return { result, text: `${describeLock(result.locked)}\n${which}` };
  },
}, {
  words: "unlock",
  ownerOnly: true,
  summary: "Give running servers the key file's key, for a limited time",
  details: "It reaches only the servers that are running now. They keep the key until 30 minutes pass without a " +
    "payment, a representative change or a signed message, and for at most 4 hours.",
  examples: ["unlock"],
  run: unlock,
}, {
  words: "audit anchor",
  ownerOnly: true,
  summary: "Print a signed summary of the audit, to keep elsewhere",
  details: "The summary is a signed Merkle root of the receipts so far. It proves most when it is kept where the " +
    "wallet's user cannot write.",
  examples: ["audit anchor > anchor.txt"],
  run: anchor,
}];

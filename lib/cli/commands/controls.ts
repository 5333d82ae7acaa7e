import { HOUR_MS, MINUTE_MS } from "../../core/clock.ts";
import { AttoError } from "../../core/errors.ts";
import { plainText } from "../../core/plain_text.ts";
import { IDLE_LOCK_MS, seedOf, UNLOCK_LIMIT_MS } from "../../vault/keys/key_holder.ts";
import { requireWallet } from "../../vault/db/profile_row.ts";
import { freeze, lock } from "../../vault/grant/stops.ts";
import { currentProfile, type Tx, writing } from "../../vault/context.ts";
import type { Command, Output } from "../command.ts";
import type { Context } from "../context.ts";
import { remark } from "../print.ts";

// The brakes must be quick, so everything else is loaded when it is needed.
const ownerControls = () => import("../../vault/profile/controls.ts");

/** An empty profile is refused: success after a mistyped directory would pass for the real wallet's being stopped. */
async function stop<T>(context: Context, action: (tx: Tx) => Promise<T>): Promise<T> {
  const vault = await context.vault();
  const ctx = context.isTerminal ? await context.owner() : { vault, principal: context.principal };
  return await writing(ctx, (tx) => {
    if (tx.profile.wallet) return action(tx);
    const message = `There is no wallet in ${plainText(vault.directory)}, so nothing was stopped. ` +
      "Give the --data-dir or --profile that the server uses.";
    throw new AttoError("WALLET_NOT_INITIALIZED", message);
  });
}

async function unfreeze(context: Context): Promise<Output> {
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
  await (await ownerControls()).unfreeze(owner);
  return { result, text: "Unfrozen." };
}

async function unlock(context: Context): Promise<Output> {
  const owner = await context.owner();
  const wallet = requireWallet(await currentProfile(owner.vault));
  if (wallet.store !== "file") return { result: { servers: 0 }, text: "This wallet's key needs no unlocking." };
  const phrase = await owner.vault.keys.source.read(wallet);
  await seedOf(wallet, phrase);
  const servers = await (await ownerControls()).unlockServers(owner, phrase);
  const text = servers === 0
    ? "No locked server is running for this profile. Start your MCP client, then run `atto-mcp unlock` again."
    : `Unlocked ${servers} running ${servers === 1 ? "server" : "servers"}, until ${IDLE_LOCK_MS / MINUTE_MS} idle ` +
      `minutes or ${UNLOCK_LIMIT_MS / HOUR_MS} hours have passed, or \`atto-mcp lock\`.`;
  return { result: { servers }, text };
}

async function anchor(context: Context): Promise<Output> {
  const result = await (await ownerControls()).anchorAudit(await context.owner());
  remark(`This covers ${result.count} receipts. Keep it elsewhere, for \`atto-mcp audit verify --anchor\`.`);
  return { result, text: result.anchor };
}

export const commands: Command[] = [{
  words: "freeze",
  summary: "Stop all signing at once, in every process",
  examples: ["freeze"],
  run: async (context) => ({
    result: await stop(context, freeze),
    text: "Frozen. Nothing is signed until the owner runs `atto-mcp unfreeze`.",
  }),
}, {
  words: "unfreeze",
  summary: "Allow signing again",
  examples: ["unfreeze"],
  run: unfreeze,
}, {
  words: "lock",
  summary: "Make running servers forget the key file's key",
  examples: ["lock"],
  async run(context) {
    const result = await stop(context, lock);
    return { result, text: result.message };
  },
}, {
  words: "unlock",
  summary: "Give running servers the key file's key, for a limited time",
  examples: ["unlock"],
  run: unlock,
}, {
  words: "audit anchor",
  summary: "Print a signed summary of the audit, to keep elsewhere",
  examples: ["audit anchor > anchor.txt"],
  run: anchor,
}];

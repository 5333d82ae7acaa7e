import { toFailure } from "../../core/errors.ts";
import { PAUSE_WORDS } from "../../presenters/stops.ts";
import { currentProfile, type PauseReview, resumeAgents, reviewPause, setSharedPhrase } from "../../vault/owner_api.ts";
import { usageError } from "../arguments.ts";
import type { Command, Output } from "../command.ts";
import type { Context } from "../context.ts";
import { facts, yellow } from "../layout.ts";
import { confirmTyped, say } from "../prompts.ts";
import { walletFacts } from "../review/grant.ts";
import { prose } from "../review/prose.ts";
import { atto, failureText, list, paragraphs, time } from "../views/values.ts";
import { outputOf } from "../views/result.ts";

const SHARED = "Sends made by another wallet with this phrase will no longer pause agents. They still count against " +
  "the rolling limits and every budget. You will not be warned if the phrase leaks.";

export const commands: Command[] = [{
  words: "resume",
  ownerOnly: true,
  summary: "See why agents were paused, and let them spend again",
  details: "Agents are paused when the profile was put back or copied, or when the wallet has made a send that " +
    "this profile did not sign. They can still read and receive. This command shows those sends and the " +
    "limits in force, and asks before it ends the pause.",
  examples: ["resume"],
  run: resume,
}, {
  words: "wallet shared",
  ownerOnly: true,
  summary: "Say whether you also use this recovery phrase in another wallet",
  details: "After `yes`, that wallet's sends still count against the rolling limits and every budget, but they " +
    "pause nobody. You are then not warned if the phrase leaks.",
  operands: ["yes|no"],
  examples: ["wallet shared yes"],
  run: share,
}];

async function resume(context: Context): Promise<Output> {
  const owner = await context.owner();
  // Reading the pool examines every account, which makes the list complete.
  const failure = await context.call("pool_get").then(() => null, toFailure);
  const incomplete = failure && yellow(`The node could not be asked for more. ${failureText(failure)}`);
  const review = await reviewPause(owner);
  if (!review) return { result: { paused: false, sends: [] }, text: paragraphs("Agents are not paused.", incomplete) };
  const limits = outputOf("limits_get", { ...await context.call("limits_get"), paused: false }).text;
  const wallet = facts(walletFacts(owner.vault.directory, await currentProfile(owner.vault)));
  say(`\n${paragraphs(wallet, describe(review), incomplete, "Agents will have these limits:", limits)}\n`);
  await confirmTyped("Let agents spend again?");
  await resumeAgents(owner, review);
  return { result: { paused: false, sends: review.sends }, text: "Resumed." };
}

function describe({ rolledBack, sends }: PauseReview): string {
  const rows = sends.map(({ sentAt, amountRaw, index, destination, hash, counted }) => ({
    Date: time(sentAt),
    Amount: atto(amountRaw),
    "From index": `${index}`,
    To: counted ? destination : `${destination} (this wallet)`,
    Hash: hash,
  }));
  return paragraphs(
    rolledBack && yellow(prose(PAUSE_WORDS.rolledBack)),
    sends.length > 0 && yellow(prose(PAUSE_WORDS.unknown)),
    list(rows, "The chain shows no send that this profile does not know.", ["Amount"]),
    sends.some(({ counted }) => counted) && prose(PAUSE_WORDS.counted),
  );
}

async function share(context: Context): Promise<Output> {
  const answer = context.operands[0]!.trim().toLowerCase();
  if (answer !== "yes" && answer !== "no") throw usageError("Write `wallet shared yes` or `wallet shared no`.");
  const [owner, shared] = [await context.owner(), answer === "yes"];
  if (shared) {
    say(`\n${prose(SHARED)}`);
    await confirmTyped("Turn the pause off?");
  }
  await setSharedPhrase(owner, shared);
  const now = shared
    ? "Another wallet's sends no longer pause agents."
    : "A send that this profile did not sign pauses agents.";
  return {
    result: { shared },
    text: paragraphs(now, !!await reviewPause(owner) && "They are paused now: `atto-mcp resume`."),
  };
}

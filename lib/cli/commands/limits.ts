import { currentProfile, type Grant, type GrantChange, ownGrant, STARTING_GRANT } from "../../vault/owner_api.ts";
import { usageError } from "../arguments.ts";
import type { Command, Option, Output } from "../command.ts";
import type { Context } from "../context.ts";
import { changeGrant, whyIdle } from "../review/grant.ts";
import { convertDollars, LIMIT_OPTIONS, limitsFromFlags } from "../review/limit_flags.ts";
import { parseIndexes } from "../review/limit_words.ts";
import { usageOutput } from "../review/usage.ts";

const agent: Option = { value: "NAME", help: "Change this agent's own limits. The wallet's still bind it" };

async function change(
  context: Context,
  wanted: (grant: Grant, now: number) => GrantChange | Promise<GrantChange>,
): Promise<Output> {
  const [owner, { agent }] = [await context.owner(), context];
  const profile = await currentProfile(owner.vault);
  const asked = await wanted(agent === undefined ? profile.grant : ownGrant(profile, agent), owner.vault.clock.now());
  if (Object.keys(asked).length === 0) {
    throw usageError(
      "Say what to change, such as --per-payment 1 --daily 5. `atto-mcp limits set --help` lists it all.",
    );
  }
  await changeGrant(owner, asked, agent);
  const hint = asked.access === undefined ? await whyIdle(owner, agent) : "";
  return await usageOutput(context, `Applied. ${hint}`.trimEnd());
}

function poolFromFlags(context: Context, { pool }: Grant): GrantChange {
  const [indexes, consolidate] = [context.text("indexes"), context.options.consolidate as boolean | undefined];
  if (indexes === undefined && consolidate === undefined) {
    throw usageError("Say what to change: --indexes 0,1, --consolidate or --no-consolidate.");
  }
  return {
    pool: {
      indexes: indexes === undefined ? pool.indexes : parseIndexes(indexes, "--indexes"),
      consolidate: consolidate ?? pool.consolidate,
    },
  };
}

export const commands: Command[] = [{
  words: "limits set",
  ownerOnly: true,
  summary: "Change what agents may do. Parts that you leave out are kept",
  details: [
    "It shows what is in force beside what you asked for, and applies it when you type `yes`. Running servers " +
    "follow at once. Without `--agent` it changes the wallet's limits, which are the ceiling over all agents " +
    "together.",
    "At first, agents can only read, no site or signing index is approved, and there is no cap, allowlist, " +
    "expiry or asking. Setting a cap does not grant access. Spend access with no cap needs the word `unlimited` " +
    "in place of `yes`, unless every payment asks.",
    "Amounts are in ATTO. For dollars write `5usd`, or `'$5'` in single quotes, because a shell takes a bare " +
    "`$5` for a variable. Dollars are converted once, rounding down, and the limit does not follow the price " +
    "afterwards.",
    "A change loosens the limits if it raises access, the pace, a budget, a cap or the ask-above amount, " +
    "removes a cap or the asking, extends the expiry, allows another recipient, site, signing index or pool " +
    "account, or turns on merging or approval in the client. Only the owner can loosen, and it needs the " +
    "owner's passphrase if one is set. If the limits change while you read the review, a loosening fails with " +
    "`PROPOSAL_STALE`.",
  ],
  options: { ...LIMIT_OPTIONS, agent },
  examples: [
    "limits set --access spend --per-payment 1 --daily 5",
    "limits set --per-payment 0.50usd --daily 5usd",
    "limits set --ask-above 0.5 --expires 7d",
    "limits set --budget research=25 --budget old=none",
    "limits set --agent research --daily 2",
    `limits set --input '{"perRequest":null,"rolling":[{"days":90,"amount":"100","unit":"ATTO"}]}'`,
  ],
  async run(context) {
    await convertDollars(context);
    return await change(context, (grant, now) => limitsFromFlags(context, grant, now));
  },
}, {
  words: "limits clear",
  ownerOnly: true,
  summary: "Remove the limit per payment and every rolling limit. Other rules are kept",
  options: { agent },
  examples: ["limits clear"],
  run: (context) => change(context, () => ({ policy: STARTING_GRANT.policy })),
}, {
  words: "pool configure",
  ownerOnly: true,
  summary: "Choose the accounts that agents pay from",
  details: "The pool has 1 to 100 accounts, and at first only index 0, with no merging. Paid invoices are " +
    "forwarded to its first account. An account pays one seller at a time, so fund several to buy from " +
    "several at once.",
  options: {
    indexes: { value: "INDEX,…", help: "The accounts, such as 0,1,2 or 0-4" },
    consolidate: { negatable: true, help: "Merge their funds when no one account holds enough" },
    agent,
  },
  examples: ["pool configure --indexes 0-3 --consolidate"],
  run: (context) => change(context, (grant) => poolFromFlags(context, grant)),
}];

import { currentProfile, type Grant, type GrantChange, hasExpired, STARTING_GRANT } from "../../vault/owner_api.ts";
import { usageError } from "../arguments.ts";
import type { Command, Output } from "../command.ts";
import type { Context } from "../context.ts";
import { changeGrant } from "../review/grant.ts";
import { LIMIT_OPTIONS, limitsFromFlags } from "../review/limit_flags.ts";
import { parseIndexes } from "../review/limit_words.ts";
import { usageOutput } from "../review/usage.ts";

async function change(context: Context, wanted: (grant: Grant, now: number) => GrantChange): Promise<Output> {
  const owner = await context.owner();
  const { clock } = owner.vault;
  const asked = wanted((await currentProfile(owner.vault)).grant, clock.now());
  const { after } = await changeGrant(owner, asked);
  const staysIdle = asked.access === undefined && (after.access !== "spend" || hasExpired(after, clock.now()));
  const hint = staysIdle ? " Agents still cannot spend: `atto-mcp limits set --access spend` lets them." : "";
  return await usageOutput(context, `Applied.${hint}`);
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
  summary: "Change what agents may do. Parts that you leave out are kept",
  options: LIMIT_OPTIONS,
  examples: [
    "limits set --access spend --per-payment 1 --daily 5",
    "limits set --ask-above 0.5 --expires 7d",
    "limits set --budget research=25 --budget old=none",
  ],
  run: (context) => change(context, (grant, now) => limitsFromFlags(context, grant, now)),
}, {
  words: "limits clear",
  summary: "Remove the limit per payment and every rolling limit. Other rules are kept",
  examples: ["limits clear"],
  run: (context) => change(context, () => ({ policy: STARTING_GRANT.policy })),
}, {
  words: "pool configure",
  summary: "Choose the accounts that agents pay from",
  options: {
    indexes: { value: "INDEX,…", help: "The accounts, such as 0,1,2 or 0-4" },
    consolidate: { negatable: true, help: "Merge their funds when no one account holds enough" },
  },
  examples: ["pool configure --indexes 0-3 --consolidate"],
  run: (context) => change(context, (grant) => poolFromFlags(context, grant)),
}];

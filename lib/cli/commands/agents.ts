import { AttoError } from "../../core/errors.ts";
import { DEFAULT_AGENT } from "../../core/principal.ts";
import { describePrice, withDollars } from "../../presenters/worth.ts";
import { addAgent, agentName, currentProfile, issueToken, listAgents, ownGrant } from "../../vault/owner_api.ts";
import { readPrice, removeAgent, reviewNewAgent } from "../../vault/owner_api.ts";
import type { Command, Output } from "../command.ts";
import type { Context } from "../context.ts";
import { facts } from "../layout.ts";
import { confirmTyped, say } from "../prompts.ts";
import { showGrantReview, walletFacts, whyIdle } from "../review/grant.ts";
import { convertDollars, LIMIT_OPTIONS, limitsFromFlags } from "../review/limit_flags.ts";
import { prose } from "../review/prose.ts";
import { period } from "../views/usage.ts";
import { atto, list, paragraphs, yesNo } from "../views/values.ts";

function tokenOutput(name: string, token: string, ...closing: string[]): Output {
  const use = "The token is shown only this once. It is the agent's bearer token for `atto-mcp serve`. " +
    `A client on this machine needs none: \`atto-mcp connect --agent ${name}\` sets one up.`;
  return { result: { name, token }, text: paragraphs(facts({ Agent: name, Token: token }), prose(use), ...closing) };
}

async function add(context: Context): Promise<Output> {
  const [owner, name] = [await context.owner(), agentName(context.operands[0]!)];
  await convertDollars(context);
  const change = await limitsFromFlags(
    context,
    ownGrant(await currentProfile(owner.vault), name),
    owner.vault.clock.now(),
  );
  const review = await reviewNewAgent(owner, name, change);
  await confirmTyped("Add this agent?", await showGrantReview(owner, review));
  await addAgent(owner, name, change, review);
  const isMeantToSpend = (change.access ?? "spend") === "spend";
  return tokenOutput(name, await issueToken(owner, name), isMeantToSpend ? prose(await whyIdle(owner, name)) : "");
}

/** Off a terminal anyone may ask, so it leaves out what an agent has written, such as reasons and budgets' names. */
async function listAll(context: Context): Promise<Output> {
  const reader = await context.reader();
  const price = await readPrice(reader);
  const agents = (await listAgents(reader)).map((agent) => {
    const {
      awaitingApproval,
      proposal,
      approvedUnpaid: _approved,
      budgets: _budgets,
      agent: _name,
      frozen: _frozen,
      paused: _paused,
      ...rest
    } = agent;
    return { ...rest, waiting: awaitingApproval.length + Number(proposal?.status === "pending") };
  });
  const rows = agents.map(({ name, mcpAccess, perRequest, rolling, hasToken, waiting }) => {
    const [tightest] = rolling.toSorted((a, b) => Number(BigInt(a.remainingRaw) - BigInt(b.remainingRaw)));
    return {
      Agent: name,
      Access: mcpAccess,
      "Per payment": perRequest ? withDollars(perRequest.limitRaw, price) : "no limit",
      Left: tightest ? `${withDollars(tightest.remainingRaw, price)} in ${period(tightest.days)}` : "no limit",
      Token: yesNo(hasToken),
      Waiting: waiting ? `${waiting}` : undefined,
    };
  });
  const more = "`atto-mcp limits status --agent NAME` shows all of one agent's limits.";
  return { result: { agents }, text: paragraphs(list(rows, ""), price && describePrice(price), more) };
}

/** Shows which agent of which wallet is meant. */
async function introduce(context: Context) {
  const [owner, name] = [await context.owner(), agentName(context.operands[0]!)];
  const agent = (await listAgents(owner)).find((agent) => agent.name === name);
  if (!agent) throw new AttoError("AGENT_NOT_FOUND", "There is no agent of that name. See `atto-mcp agents list`.");
  say(`\n${facts({ ...walletFacts(owner.vault.directory, await currentProfile(owner.vault)), Agent: name })}\n`);
  return { owner, ...agent };
}

async function remove(context: Context): Promise<Output> {
  const { owner, name, pendingRaw } = await introduce(context);
  // The vault refuses the default agent, and says what to do instead.
  if (name !== DEFAULT_AGENT) {
    say(
      prose("Its token, limits, budgets, labels and waiting requests end. Its payments and invoices stay on record."),
    );
    await confirmTyped("Remove this agent?");
  }
  await removeAgent(owner, name);
  const left = pendingRaw !== "0" &&
    `${atto(pendingRaw)} that it has signed away may still go through. \`atto-mcp journal list\` shows it.`;
  return { result: { name, removed: true }, text: paragraphs(`The agent ${name} is removed.`, left) };
}

async function replaceToken(context: Context): Promise<Output> {
  const { owner, name, hasToken } = await introduce(context);
  await confirmTyped(hasToken ? "Replace its token? The old one stops working at once." : "Give this agent a token?");
  return tokenOutput(name, await issueToken(owner, name));
}

export const commands: Command[] = [{
  words: "agents add",
  ownerOnly: true,
  summary: "Add an agent with limits and a token of its own",
  details: [
    "NAME is 1 to 40 of a to z, digits, `_`, `.` and `-`, in any case, and a wallet can have 100 agents. The " +
    "token is shown only once. With `--json` the result is `{name, token}`.",
    "The flags are those of `limits set`. The agent is read-only unless you give `--access`, and reaches no " +
    "site unless you give `--sites`. The wallet's limits stay the ceiling over all agents together, and the " +
    "review says which of them are lower than the agent's.",
  ],
  operands: ["NAME"],
  options: LIMIT_OPTIONS,
  examples: ["agents add research --access spend --per-payment 1 --daily 5", "agents add shop --access receive"],
  run: add,
}, {
  words: "agents list",
  summary: "List the agents, and what each may still spend",
  examples: ["agents list"],
  run: listAll,
}, {
  words: "agents remove",
  ownerOnly: true,
  summary: "End an agent's token and rights at once",
  details: "Its limits, budgets, labels and waiting requests end too, and a running service closes its calls. " +
    "Its payments and invoices stay on record, and a payment that it has already signed may still " +
    "confirm. An agent that is later given the same name takes over those records and request IDs. The agent " +
    "`default` cannot be removed.",
  operands: ["NAME"],
  examples: ["agents remove research"],
  run: remove,
}, {
  words: "agents token",
  ownerOnly: true,
  summary: "Give an agent a new token, which ends its old one",
  details: "The token is shown only once, and a running service needs no restart. With `--json` the result is " +
    "`{name, token}`.",
  operands: ["NAME"],
  examples: ["agents token research", "agents token default"],
  run: replaceToken,
}];

// Which agent a client is, when `connect` writes its entry.

import { readToken } from "../../bridge/token.ts";
import { fromFailure } from "../../core/errors.ts";
import { parseToken } from "../../network/service_client.ts";
import { addAgent, issueToken, listAgents, reviewNewAgent } from "../../vault/owner_api.ts";
import type { Context } from "../context.ts";
import { askSecret, confirmTyped, say } from "../prompts.ts";
import { showGrantReview } from "./grant.ts";
import { prose } from "./prose.ts";

/** A client that gets an identity may do what it could as the default agent: all that the wallet's grant allows. */
const STARTING_LIMITS = { access: "spend" } as const;

/** Adds the agent, after a review, unless it exists. Says whether it has a token. */
export async function ensureAgent(context: Context, name: string): Promise<{ hasToken: boolean }> {
  const owner = await context.owner();
  const found = (await listAgents(owner)).find((agent) => agent.name === name);
  if (found) return found;
  const review = await reviewNewAgent(owner, name, STARTING_LIMITS);
  const word = await showGrantReview(owner, review);
  say(prose(`\n\`atto-mcp limits set --agent ${name}\` narrows these.`));
  await confirmTyped(`Add the agent ${name}?`, word);
  await addAgent(owner, name, STARTING_LIMITS, review);
  return { hasToken: false };
}

export function tokenFromEnvironment(): string | undefined {
  return Deno.env.get("ATTO_TOKEN") || Deno.env.get("ATTO_TOKEN_FILE") ? readToken() : undefined;
}

/** Ends the agent's old token, if it has one. */
export async function newToken(context: Context, agent: string): Promise<string> {
  const { hasToken } = await ensureAgent(context, agent);
  if (hasToken) await confirmTyped(`Replace the token of ${agent}? Whatever uses the old one stops working.`);
  return await issueToken(await context.owner(), agent);
}

export async function askToken(): Promise<string> {
  const token = parseToken(await askSecret("The agent's token, from `atto-mcp agents add`"), "The answer");
  if (typeof token !== "string") throw fromFailure(token);
  return token;
}

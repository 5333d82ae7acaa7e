import type { Result } from "../../lib/tools/types.ts";
import type { GrantChange } from "../../lib/vault/db/grant_terms.ts";
import { addAgent, removeAgent } from "../../lib/vault/profile/agents.ts";
import { ownId } from "./cast.ts";
import { changeGrant, ownerOf } from "./owner.ts";
import type { Process } from "./process.ts";
import type { World } from "./world.ts";

// Agents with a name and a grant of their own, which all use the same request IDs and budget names.

/** Gives the agent these limits, adding it first if need be. */
export async function grantTo(world: World, agent: string, change: GrantChange): Promise<void> {
  const { chain, model } = world;
  if (model.grant.hasAgent(agent)) return await changeGrant(world, change, 0, agent);
  world.note("owner adds an agent", agent);
  const reading = { since: chain.confirmed.size, budgets: {} };
  await addAgent(ownerOf(world, () => model.grant.change(change, reading, agent)), agent, change);
}

export async function remove(world: World, agent: string): Promise<void> {
  if (!world.model.grant.hasAgent(agent)) return;
  world.note("owner removes an agent", agent);
  await removeAgent(ownerOf(world, () => world.model.grant.remove(agent)), agent);
}

/** The agent looks up an ID that another has probably used too, or reads its lists. */
export async function lookAround(world: World, process: Process, agent: string): Promise<void> {
  const { asked, model, random } = world;
  if (asked.length === 0 || random.chance(0.5)) {
    return void await process.call(random.pick(["journal_list", "limits_get"]));
  }
  const requestId = ownId(random.pick(asked));
  const { result } = await process.call<Result<"journal_get">>("journal_get", { requestId });
  const own = [...model.orders.values()].find((order) => order.agent === agent && ownId(order) === requestId);
  const isOwn = !result ||
    (result.record.raw === `${own?.amountRaw}` && result.record.destination === own?.destination);
  world.demand(isOwn, "apart", `${agent} was shown another's ${requestId}`);
}

import { systemClock } from "../core/clock.ts";
import { AttoError } from "../core/errors.ts";
import { createRuntime } from "../tools/runtime.ts";
import type { Outcome } from "../tools/types.ts";
import { createAgentApi } from "../vault/agent_api.ts";
import { currentProfile, type Owner } from "../vault/context.ts";
import { createWorkflows } from "../workflows/workflows.ts";
import { createHost } from "./host.ts";

/**
 * Runs a tool that needs no node, such as setting a label or signing a message, with the owner's rights. It runs in
 * this thread and sends no request, so no sandbox is ever handed those rights.
 */
export async function callInVault(owner: Owner, name: string, input: unknown, signal: AbortSignal): Promise<Outcome> {
  const { settings } = await currentProfile(owner.vault);
  const { nodeUrl, workerUrl } = settings;
  const workflows = createWorkflows({
    // That the public directory is out of reach here is no failure to remember.
    vault: { ...createAgentApi(owner, settings), saveDirectoryCopy: () => Promise.resolve() },
    host: createHost(owner.vault.directory).host,
    settings,
    endpoints: { nodeUrl, workerUrl, projectionsUrl: nodeUrl },
    front: "cli",
    clock: systemClock,
    fetch: () => Promise.reject(new AttoError("NODE_UNAVAILABLE", "The vault does not use the network.")),
  });
  const call = { client: owner.principal.client, signal, progress() {}, attachImage() {} };
  return await createRuntime(workflows).call(name, input, call).finally(workflows.close);
}

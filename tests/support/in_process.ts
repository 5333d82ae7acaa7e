import assert from "node:assert/strict";
import { createHost } from "../../lib/runtime/host.ts";
import { createRuntime } from "../../lib/tools/runtime.ts";
import { createAgentApi } from "../../lib/vault/agent_api.ts";
import { currentProfile } from "../../lib/vault/context.ts";
import { createWorkflows } from "../../lib/workflows/workflows.ts";

/**
 * The tools of a wallet from `startWallet`, in this thread and on the given clock, for what depends on the date or
 * would take too long. Nothing runs in the background.
 */
export async function agentOnClock({ vault, node, directory }, clock, identity = {}, fetchSite = undefined) {
  const { settings } = await currentProfile(vault);
  const api = createAgentApi(
    { vault: { ...vault, clock }, principal: { actor: "agent", client: "", ...identity } },
    settings,
  );
  const { host, close } = createHost(directory);
  const endpoints = { nodeUrl: node.url, workerUrl: node.url, projectionsUrl: node.url };
  const wallet = createWorkflows({ vault: api, host, settings, endpoints, front: "cli", clock, fetch, fetchSite });
  const runtime = createRuntime(wallet);
  const call = { client: "test", signal: wallet.closed, progress() {}, attachImage() {} };
  const outcome = (tool, input = {}) => runtime.call(tool, input, call);
  return {
    outcome,
    async ok(tool, input = {}) {
      const { result, error } = await outcome(tool, input);
      assert.equal(error, undefined);
      return result;
    },
    async fails(code, tool, input = {}) {
      const { error } = await outcome(tool, input);
      assert.equal(error?.code, code, error?.message);
      return error;
    },
    [Symbol.asyncDispose]: () => (wallet.close(), close()),
  };
}

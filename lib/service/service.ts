// The HTTP service: one vault, a sandbox for each agent, and one more for the background work.

import type { IncomingMessage, ServerResponse } from "node:http";
import { deadline, delay, systemClock, untilAborted } from "../core/clock.ts";
import { traceUnforeseen } from "../core/errors.ts";
import { BACKGROUND } from "../core/principal.ts";
import { lazyWork } from "../runtime/host.ts";
import { KeptSandbox, type SandboxPlan } from "../runtime/kept_sandbox.ts";
import { SandboxPool } from "../runtime/sandbox_pool.ts";
import { log, ServedProfile } from "../runtime/served_profile.ts";
import type { ProfileChoice } from "../storage/profile_paths.ts";
import type { ToolSet } from "../tools/tool_sets.ts";
import { currentProfile, type Vault } from "../vault/owner_api.ts";
import type { Address } from "./address.ts";
import { Agents } from "./agents.ts";
import type { FacilitatorRoutes } from "./facilitator.ts";
import { listen } from "./listener.ts";
import { Metrics, METRICS_TYPE } from "./metrics.ts";
import { refuse, reply } from "./refusals.ts";

/** How long running calls get to finish at a stop. What is unfinished then is on disk, for the next start. */
export const DRAIN_MS = 3000;
/** A stop never takes longer. */
export const STOP_LIMIT_MS = DRAIN_MS + 1500;
/** Lets the last replies leave before their connections are closed. */
const FLUSH_MS = 50;

export type ServiceOptions = { address: Address; toolSet?: ToolSet; maxProcesses: number; facilitator?: boolean };
export type Service = AsyncDisposable & { url: string };

type Parts = {
  vault: Vault;
  address: Address;
  agents: Agents;
  pool: SandboxPool;
  metrics: Metrics;
  stopping: AbortSignal;
  facilitator?: FacilitatorRoutes;
};

/** From here on this thread can answer on its socket, and has no other network. */
export async function startService(choice: ProfileChoice, options: ServiceOptions): Promise<Service> {
  const { address, toolSet, maxProcesses } = options;
  await using opened = new AsyncDisposableStack();
  const profile = opened.adopt(new ServedProfile(choice), (open) => open.close());
  const vault = await profile.open();
  const work = opened.adopt(lazyWork(), ({ close }) => close());
  const [pool, metrics, stopping] = [new SandboxPool(maxProcesses), new Metrics(), new AbortController()];

  const planFor = (agent: string): SandboxPlan => {
    const service = agent === BACKGROUND ? "background" : "agent";
    return {
      identity: { agent },
      supervisor: () => pool.place(service),
      options: () => ({ service, toolSet, work, onToolCall: (note) => metrics.countCall(agent, note) }),
      onEnd: (hasCrashed) => void (hasCrashed && metrics.sandboxCrashes++),
    };
  };
  const agents = new Agents(vault, profile, planFor);
  const facilitator = options.facilitator
    ? new (await import("./facilitator.ts")).FacilitatorRoutes(vault, async () => {
      const { settings, endpoints } = await profile.sessionDeps({ agent: BACKGROUND });
      return { network: settings.network, nodeUrl: endpoints.nodeUrl };
    })
    : undefined;
  const parts = { vault, address, agents, pool, metrics, stopping: stopping.signal, facilitator };
  const listener = await listen(address, (request, response, admit) => {
    route(parts, request, response, admit).catch((error) => {
      traceUnforeseen(error);
      return refuse(response, "unavailable");
    });
  }).catch(async (error) => {
    await agents.close(0);
    throw error;
  });
  opened.defer(() => delay(systemClock, FLUSH_MS).then(listener.close));
  await opened.adopt(new KeptSandbox(profile, planFor(BACKGROUND)), (sandbox) => sandbox.close()).started;
  opened.defer(async () => {
    stopping.abort();
    listener.stopAccepting();
    await Promise.all([agents.close(DRAIN_MS), facilitator?.[Symbol.asyncDispose]()]);
  });
  if (!(await currentProfile(vault)).wallet) {
    log("This profile has no wallet yet. Run `atto-mcp setup`.", profile.flags);
  }

  const running = opened.move();
  return {
    url: listener.url,
    async [Symbol.asyncDispose]() {
      using patience = deadline(systemClock, STOP_LIMIT_MS);
      await Promise.race([running.disposeAsync(), untilAborted(patience.signal)]);
    },
  };
}

async function route(parts: Parts, request: IncomingMessage, response: ServerResponse, admit: () => void) {
  const { vault, address, agents, pool, metrics, stopping } = parts;
  const { url = "", method = "", headers: { host, origin, authorization } } = request;
  const path = url.replace(/\/?(\?.*)?$/, "");
  if (path === "/mcp") response.once("close", () => response.headersSent && metrics.countResponse(response.statusCode));
  if (!address.admits(host, origin)) return await refuse(response, "foreignHost");
  if (parts.facilitator?.handle(request, response, admit)) return;
  if (!["/mcp", "/healthz", "/metrics"].includes(path)) return await refuse(response, "notFound");
  if (path !== "/mcp" && !["GET", "HEAD"].includes(method)) return await refuse(response, "notGet");

  const needsLogin = path === "/mcp" || path === "/metrics" && authorization !== undefined;
  const login = needsLogin ? await agents.logIn(authorization) : undefined;
  if (typeof login === "string") {
    metrics.failedLogins++;
    return await refuse(response, login);
  }
  if (stopping.aborted) return await refuse(response, "unavailable");

  if (path === "/healthz") {
    // Restarting the service would not mend a dead node or a locked key, so only an unreadable profile makes this fail.
    await currentProfile(vault);
    const checks = Object.entries(vault.health!.states()).map(([part, { ok, code }]) => [part, ok ? "ok" : code]);
    const status = checks.every(([, state]) => state === "ok") ? "ok" : "degraded";
    return reply(response, 200, { status, checks: Object.fromEntries(checks) });
  }
  if (path === "/metrics") {
    const shared = await metrics.publicMetrics(vault, { ...agents.load, processes: pool.processCount });
    const own = login ? await metrics.agentMetrics(vault, login.agent) : "";
    response.writeHead(200, { "content-type": METRICS_TYPE, "cache-control": "no-store" });
    return void response.end(shared + own);
  }
  if (!["POST", "GET", "DELETE"].includes(method)) return await refuse(response, "notMcpMethod");
  await agents.relayFor(login!).handle(request, response, admit);
}

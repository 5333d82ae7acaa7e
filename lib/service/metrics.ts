// The service's figures in Prometheus's text format. Names of agents and amounts are only in `agentMetrics`.

import { ERROR_TRAITS } from "../core/error_codes.ts";
import { VERSION } from "../core/version.ts";
import { formatAtto, sum } from "../protocol/amount.ts";
import { isToolName } from "../tools/generated/catalogue.ts";
import { type AgentApi, createAgentApi } from "../vault/agent_api.ts";
import type { CallNote } from "../vault/audit/call_log.ts";
import { currentProfile, type Vault } from "../vault/owner_api.ts";

export const METRICS_TYPE = "text/plain; version=0.0.4; charset=utf-8";

type Labels = Record<string, string | number>;
type Value = number | string | boolean;

const labelText = (labels: Labels) =>
  Object.entries(labels).map(([name, value]) => `${name}=${JSON.stringify(`${value}`)}`).join(",");

function family(name: string, help: string, samples: Value | Iterable<[labels: string, Value]>): string {
  const lines = [...typeof samples === "object" ? samples : [["", samples] as const]]
    .map(([labels, value]) => `${name}${labels && `{${labels}}`} ${typeof value === "boolean" ? +value : value}\n`);
  return `# HELP ${name} ${help}\n# TYPE ${name} ${name.endsWith("_total") ? "counter" : "gauge"}\n${lines.join("")}`;
}

class Counter extends Map<string, number> {
  add(labels: Labels, amount = 1): void {
    const key = labelText(labels);
    this.set(key, (this.get(key) ?? 0) + amount);
  }
}

export class Metrics {
  failedLogins = 0;
  sandboxCrashes = 0;
  readonly #responses = new Counter();
  readonly #calls = new Counter();
  readonly #callSeconds = new Counter();
  readonly #agentCalls = new Map<string, Counter>();

  countResponse(status: number): void {
    this.#responses.add({ status });
  }

  /** The note comes from a sandbox, so only known words become labels. */
  countCall(agent: string, { tool, outcome, durationMs }: CallNote): void {
    if (!isToolName(tool) || outcome !== "ok" && !Object.hasOwn(ERROR_TRAITS, outcome)) return;
    const own = this.#agentCalls.get(agent) ?? new Counter();
    this.#agentCalls.set(agent, own);
    own.add({ agent, tool, outcome });
    this.#calls.add({ tool, outcome });
    this.#callSeconds.add({ tool }, Math.max(0, durationMs) / 1000);
  }

  async publicMetrics(vault: Vault, now: { openRequests: number; agents: number; processes: number }): Promise<string> {
    const profile = await currentProfile(vault);
    const health = Object.entries(vault.health!.states()).map((
      [part, { ok }],
    ): [string, Value] => [labelText({ part }), ok]);
    return [
      family("atto_healthy", "0 while this part is failing.", health),
      family("atto_build_info", "The program's version.", [[labelText({ version: VERSION }), 1]]),
      family("process_start_time_seconds", "When the service started.", Math.round(performance.timeOrigin / 1000)),
      family("process_resident_memory_bytes", "Memory of the vault's process.", Deno.memoryUsage().rss),
      family("atto_http_responses_total", "Responses to requests for /mcp.", this.#responses),
      family("atto_failed_logins_total", "Requests without a valid token.", this.failedLogins),
      family("atto_open_requests", "Requests and streams that are open.", now.openRequests),
      family("atto_agents_running", "Agents that have a sandbox.", now.agents),
      family("atto_sandbox_processes", "Processes that hold sandboxes.", now.processes),
      family("atto_sandbox_crashes_total", "Sandboxes that stopped unexpectedly.", this.sandboxCrashes),
      family("atto_tool_calls_total", "Tool calls, by outcome: ok or an error code.", this.#calls),
      family("atto_tool_call_seconds_total", "Time spent in tool calls.", this.#callSeconds),
      family("atto_wallet_locked", "1 while the key awaits `unlock`.", vault.keys.isLocked(profile)),
      family("atto_wallet_frozen", "1 while the wallet is frozen.", profile.flags.frozen),
      family("atto_wallet_paused", "1 while the wallet has paused itself.", !!profile.flags.pause),
    ].join("");
  }

  /** Only what the agent could also learn from its tools, since it is read through the same functions. */
  async agentMetrics(vault: Vault, agent: string): Promise<string> {
    const { settings, wallet } = await currentProfile(vault);
    const api: AgentApi = createAgentApi({ vault, principal: { actor: "agent", client: "metrics", agent } }, settings);
    const [usage, members] = [await api.usage(), wallet ? (await api.pool()).members : []];
    const own = (value: Value): [string, Value][] => [[labelText({ agent }), value]];
    const windows = (field: "limitRaw" | "usedRaw" | "remainingRaw") =>
      usage.rolling.map((
        cap,
      ): [string, Value] => [
        labelText({ agent, scope: cap.agent ? "agent" : "wallet", days: cap.days }),
        formatAtto(BigInt(cap[field])),
      ]);
    const balance = formatAtto(sum(members.map(({ balanceRaw }) => balanceRaw)));
    return [
      family("atto_agent_tool_calls_total", "This agent's tool calls.", this.#agentCalls.get(agent) ?? []),
      family(
        "atto_agent_cap_atto",
        "The rolling caps that bind this agent: its own, and the wallet's.",
        windows("limitRaw"),
      ),
      family("atto_agent_cap_used_atto", "Spent or reserved under each cap.", windows("usedRaw")),
      family("atto_agent_cap_remaining_atto", "Left under each cap.", windows("remainingRaw")),
      family("atto_agent_awaiting_approval", "Payments that wait for the owner.", own(usage.awaitingApproval.length)),
      family("atto_pool_balance_atto", "What the paying accounts held when last read.", balance),
    ].join("");
  }
}

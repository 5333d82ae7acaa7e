import { untilAborted } from "../../core/clock.ts";
import { DEFAULT_LISTEN } from "../../service/address.ts";
import { startService, STOP_LIMIT_MS } from "../../service/service.ts";
import { parseToolSet } from "../../tools/tool_sets.ts";
import { usageError } from "../arguments.ts";
import type { Command } from "../command.ts";
import type { Context } from "../context.ts";
import { addressFromFlags, listenOptions } from "../listen_options.ts";
import { print } from "../print.ts";

const DEFAULT_SANDBOXES = 2;
const MAX_SANDBOXES = 256;

export const commands: Command[] = [{
  words: "serve",
  summary: "Serve MCP over HTTP to agents that each have a token",
  details: [
    "It prints its URL on stdout, and logs to stderr. At Ctrl+C or SIGTERM it gives running calls 3 s, " +
    "answers the rest with `CALL_INTERRUPTED`, and exits within 5 s. A wallet in a key file starts locked, " +
    "unless `ATTO_PASSPHRASE_FILE` is set. It answers on these paths:",
    {
      "`/mcp`": "MCP's Streamable HTTP, in the 2026-07-28 and the 2025 revisions. It needs `Authorization: Bearer " +
        "TOKEN`, with a token from `agents add`",
      "`/healthz`": "200 while the profile can be read, and otherwise 503. Its `checks` give `ok` or an error " +
        "code for `node`, `work`, `key`, `disk` and `backup`. A failing one makes `status` " +
        "`degraded`, still with 200",
      "`/metrics`": "Prometheus's text format. Without a token it has no agent's name, address or amount",
    },
    "An address other than loopback needs a certificate or `--trusted-network`. A request gets 403 unless its " +
    "`Host` is a loopback name, the host in `--listen`, a name in the certificate or one given with " +
    "`--allow-host`. Any IP address is also accepted when the service listens beyond loopback. An `Origin` must " +
    "be the service's own, and no CORS headers are sent. A proxy in front must not buffer responses.",
    "The log has a line when a check of `/healthz` starts to fail, at most 20 an hour for each, and a line " +
    "when it recovers. It never has a token in it. A check fails in these cases:",
    {
      "`node`": "After a failed request or a silent minute, the node twice fails to give the time. It is then " +
        "asked at least every 10 s",
      "`work`": "The last request for proof of work failed",
      "`key`": "The key is locked, or its store could not be read",
      "`disk`": "The database cannot be read or written. A write is tried every 3 s",
      "`backup`": "The last scheduled backup or anchor was not written",
    },
    "These are the metrics. The pool's balance and those that start with `atto_agent_` need an agent's token, " +
    "and are for that agent alone. Amounts are in ATTO.",
    {
      "`atto_healthy{part}`": "0 while that check of `/healthz` fails",
      "`atto_wallet_locked`, `atto_wallet_frozen`, `atto_wallet_paused`": "1 while that holds",
      "`atto_tool_calls_total{tool,outcome}`, `atto_tool_call_seconds_total{tool}`": "Calls, by `ok` or error " +
        "code, and the time spent in " +
        "them",
      "`atto_http_responses_total{status}`, `atto_failed_logins_total`": "Responses on `/mcp`, and requests " +
        "without a valid token",
      "`atto_open_requests`, `atto_agents_running`": "Open requests and streams, and agents that have a sandbox",
      "`atto_sandbox_processes`, `atto_sandbox_crashes_total`": "Sandbox processes, and sandboxes that stopped " +
        "unexpectedly",
      "`atto_build_info{version}`": "Always 1",
      "`process_start_time_seconds`, `process_resident_memory_bytes`": "Of the process that holds the key",
      "`atto_agent_tool_calls_total{agent,tool,outcome}`": "The agent's calls",
      "`atto_agent_cap_atto{agent,scope,days}`": "Its own rolling caps, and with the scope `wallet` those over " +
        "all agents",
      "`atto_agent_cap_used_atto`, `atto_agent_cap_remaining_atto`": "What is used and what is left of each cap",
      "`atto_agent_awaiting_approval{agent}`": "Its payments that wait for the owner",
      "`atto_pool_balance_atto`": "What the paying accounts held when they were last read",
    },
  ],
  options: {
    ...listenOptions(DEFAULT_LISTEN),
    facilitator: { help: "Also answer x402's /supported, /verify and /settle, which take no token" },
    tools: { value: "core|all", help: "Offer the core tools only, or all of them (default)" },
    sandboxes: {
      value: "N",
      help: `How many processes hold the agents' sandboxes (default ${DEFAULT_SANDBOXES}). With more agents than ` +
        "this, some share a process, and so share its crashes and any break-in",
    },
  },
  examples: ["serve", "serve --listen 0.0.0.0:2886 --tls-cert cert.pem --tls-key key.pem"],
  stopMs: STOP_LIMIT_MS + 500,
  run: serve,
}];

async function serve(context: Context): Promise<null> {
  const maxProcesses = Number(context.text("sandboxes") ?? DEFAULT_SANDBOXES);
  if (!Number.isInteger(maxProcesses) || maxProcesses < 1 || maxProcesses > MAX_SANDBOXES) {
    throw usageError(`--sandboxes takes a whole number from 1 to ${MAX_SANDBOXES}.`, "sandboxes");
  }
  const toolSet = parseToolSet(context.text("tools"));
  const address = addressFromFlags(context, DEFAULT_LISTEN);
  const facilitator = !!context.options.facilitator;
  await using service = await startService(context.choice, { address, toolSet, maxProcesses, facilitator });
  await print(context.json ? JSON.stringify({ result: { url: service.url } }) : service.url);
  await untilAborted(context.signal);
  return null;
}

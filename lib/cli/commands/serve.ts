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
  details: "It prints its URL, and runs until Ctrl+C or SIGTERM. `atto-mcp agents add NAME` makes an agent's token.",
  options: {
    ...listenOptions(DEFAULT_LISTEN),
    facilitator: { help: "Also answer x402's /supported, /verify and /settle, which take no token" },
    tools: { value: "core|all", help: "Offer the core tools only, or all of them (default)" },
    sandboxes: {
      value: "N",
      help: `Agents that get a sandbox process to themselves (default ${DEFAULT_SANDBOXES}); more share`,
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

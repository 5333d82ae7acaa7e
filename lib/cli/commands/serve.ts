import { untilAborted } from "../../core/clock.ts";
import { DEFAULT_LISTEN, resolveAddress } from "../../service/address.ts";
import { startService } from "../../service/service.ts";
import { parseToolSet } from "../../tools/tool_sets.ts";
import { usageError } from "../arguments.ts";
import type { Command } from "../command.ts";
import type { Context } from "../context.ts";
import { print } from "../print.ts";

const DEFAULT_SANDBOXES = 3;
const MAX_SANDBOXES = 256;

export const commands: Command[] = [{
  words: "serve",
  summary: "Serve MCP over HTTP to agents that each have a token",
  details: "It prints its URL, and runs until Ctrl+C or SIGTERM. `atto-mcp agents add NAME` makes an agent's token.",
  options: {
    listen: { value: "HOST:PORT", help: `Where to listen (default ${DEFAULT_LISTEN}). Port 0 picks a free one` },
    tools: { value: "core|all", help: "Offer the core tools only, or all of them (default)" },
    "tls-cert": { value: "FILE", help: "Speak HTTPS with this PEM certificate chain" },
    "tls-key": { value: "FILE", help: "The certificate's PEM private key" },
    "trusted-network": { help: "Allow plain HTTP beyond loopback: a TLS proxy or a private network protects the port" },
    "allow-host": { value: "NAME", multiple: true, help: "Also answer to this host name. May be repeated" },
    sandboxes: {
      value: "N",
      help: `Agents that get a sandbox process to themselves (default ${DEFAULT_SANDBOXES}); more share`,
    },
  },
  examples: ["serve", "serve --listen 0.0.0.0:2886 --tls-cert cert.pem --tls-key key.pem"],
  run: serve,
}];

async function serve(context: Context): Promise<null> {
  const maxProcesses = Number(context.text("sandboxes") ?? DEFAULT_SANDBOXES);
  if (!Number.isInteger(maxProcesses) || maxProcesses < 1 || maxProcesses > MAX_SANDBOXES) {
    throw usageError(`--sandboxes takes a whole number from 1 to ${MAX_SANDBOXES}.`, "sandboxes");
  }
  const toolSet = parseToolSet(context.text("tools"));
  const address = resolveAddress({
    listen: context.text("listen"),
    tlsCert: context.text("tls-cert"),
    tlsKey: context.text("tls-key"),
    trustedNetwork: !!context.options["trusted-network"],
    allowHosts: context.options["allow-host"] as string[] | undefined,
  });
  await using service = await startService(context.choice, { address, toolSet, maxProcesses });
  await print(context.json ? JSON.stringify({ result: { url: service.url } }) : service.url);
  await untilAborted(context.signal);
  return null;
}

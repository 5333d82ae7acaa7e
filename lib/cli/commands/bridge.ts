import { usageError } from "../arguments.ts";
import type { Command } from "../command.ts";

export const commands: Command[] = [{
  words: "bridge",
  summary: "Serve MCP on stdin and stdout by passing it on to a running service",
  details: [
    "It is for clients that have no HTTP. It opens no profile, so it can run as the agent's user or on another " +
    "machine. The token is in `ATTO_TOKEN`, or in the file that `ATTO_TOKEN_FILE` names, which is read again " +
    "for each request. A URL with no path gets `/mcp`.",
    "Each request is sent once. If its answer is lost, the call fails with `SERVER_UNAVAILABLE` and may have " +
    "taken effect, so repeat it with the same `requestId`. A token that the service does not know gives " +
    "`AGENT_NOT_FOUND`. The bridge goes on working when the service restarts.",
  ],
  operands: ["URL"],
  options: { "allow-http": { help: "Allow http:// beyond loopback, because the network between is private" } },
  examples: ["bridge https://wallet.example/mcp", "bridge http://wallet:2886/mcp --allow-http"],
  async run({ operands, options, choice, signal }) {
    if (Object.values(choice).some(Boolean)) {
      throw usageError("The service chooses the profile, so the bridge takes none.");
    }
    await (await import("../../bridge/run_bridge.ts")).runBridge(operands[0]!, !!options["allow-http"], signal);
    return null;
  },
}];

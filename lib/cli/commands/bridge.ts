import { usageError } from "../arguments.ts";
import type { Command } from "../command.ts";

export const commands: Command[] = [{
  words: "bridge",
  summary: "Serve MCP on stdin and stdout by passing it on to a running service",
  details: "It is for clients that have no HTTP. The agent's token is in ATTO_TOKEN, or in the file that " +
    "ATTO_TOKEN_FILE names. It opens no profile.",
  operands: ["URL"],
  options: { "allow-http": { help: "Allow http:// beyond loopback, because the network between is private" } },
  examples: ["bridge https://wallet.example/mcp", "bridge http://wallet:8123/mcp --allow-http"],
  async run({ operands, options, choice, signal }) {
    if (Object.values(choice).some(Boolean)) {
      throw usageError("The service chooses the profile, so the bridge takes none.");
    }
    await (await import("../../bridge/run_bridge.ts")).runBridge(operands[0]!, !!options["allow-http"], signal);
    return null;
  },
}];

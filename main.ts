import { parseArgs } from "node:util";
import { bypassProxyForLoopback } from "./lib/network/environment.ts";
import { endWithLauncher } from "./lib/runtime/launcher.ts";

/** A process that exits while a thread is inside a GPU driver can crash, so it first gets this long to end by itself. */
const BACKSTOP_MS = 500;

const SERVER_FLAGS = {
  "data-dir": { type: "string" },
  profile: { type: "string" },
  playground: { type: "boolean" },
  json: { type: "boolean" },
  agent: { type: "string" },
  budget: { type: "string" },
  tools: { type: "string" },
  "no-background": { type: "boolean" },
} as const;

/** Null for anything but a server's flags, each with one value. The terminal front end then runs or explains it. */
function serverFlags(args: string[]) {
  try {
    const { values, tokens } = parseArgs({ args, options: SERVER_FLAGS, tokens: true });
    const valued = tokens.flatMap((token) => token.kind === "option" && token.value !== undefined ? [token.name] : []);
    return new Set(valued).size === valued.length ? values : null;
  } catch {
    return null;
  }
}

async function main(args: string[]): Promise<number> {
  if (args[0] === "--supervisor") {
    const { supervise, ENTRIES } = await import("./lib/runtime/supervisor_process.ts");
    if (args[1] === "site") {
      const { resolvesPrivately } = await import("./lib/network/private_addresses.ts");
      return await supervise(ENTRIES.get("outbound"), resolvesPrivately);
    }
    return await supervise(ENTRIES.get(args[1]));
  }
  endWithLauncher();
  bypassProxyForLoopback();
  const flags = serverFlags(args);
  if (!flags) return await (await import("./lib/cli/run.ts")).run(args);
  if (Deno.stdin.isTerminal()) {
    console.error("atto-mcp is waiting for an MCP client. For commands, press Ctrl+C and run it again with --help.");
  }
  const { "data-dir": dataDir, profile, playground, agent, budget, tools } = flags;
  try {
    // First, so that it starts while the profile is being opened.
    using supervisor = (await import("./lib/runtime/supervisor.ts")).startSupervisor();
    await (await import("./lib/runtime/serve.ts")).serve(supervisor, { dataDir, profile, playground }, {
      agent,
      budget,
      tools,
      background: !flags["no-background"],
    });
  } catch (error) {
    return await (await import("./lib/cli/run.ts")).report(error, args);
  }
  return 0;
}

Deno.exitCode = await main(Deno.args);
Deno.unrefTimer(setTimeout(() => Deno.exit(), BACKSTOP_MS));
// With nothing left running, taking the heap apart would only cost time.
addEventListener("beforeunload", () => Deno.exit());

import { existsSync } from "node:fs";
import { AttoError } from "../../core/errors.ts";
import type { Command } from "../command.ts";
import { bold, dim, green } from "../layout.ts";

export const commands: Command[] = [{
  words: "demo",
  summary: "Watch an agent receive, pay and bill with play money that is thrown away afterwards",
  details: [
    "It starts the server on a temporary playground and drives it with the official MCP client. Funds arrive, a " +
    "payment is confirmed, its retry pays nothing, a payment over the limit is refused, an invoice is paid, an " +
    "answer is bought from a paid API, and the journal is read. It exits with 0 only if all of that happened.",
    "It touches none of your profiles and uses only loopback. On Windows it may have to leave its temporary " +
    "folder behind, and then names it.",
  ],
  examples: ["demo"],
  async run({ json, signal }) {
    try {
      const { steps, directory } = await runDemo(signal, json ? () => {} : (text) => console.log("%s\n", text));
      // The database driver holds its files until the process ends, and Windows deletes no open file.
      const fate = existsSync(directory) ? `You can delete the playground, ${directory}` : "The playground is deleted.";
      const next = "Next: `atto-mcp --playground connect` for play money, or `atto-mcp setup` for a real wallet.";
      // Scripts know the steps under this key.
      return { result: { scenes: steps }, text: `${green("All of that happened.")} ${fate}\n${next}` };
    } catch (error) {
      throw signal.aborted ? new AttoError("CANCELLED", "Cancelled.") : error;
    }
  },
}];

async function runDemo(signal: AbortSignal, show: (text: string) => void) {
  // Not at the top: help loads every command's module, and the MCP client is large.
  const [{ openDemoSession }, { runSteps }] = await Promise.all([
    import("../../demo/session.ts"),
    import("../../demo/steps.ts"),
  ]);
  await using session = await openDemoSession(signal);
  show(
    `An MCP client has started atto-mcp on a throwaway ledger with play money, and found ${session.toolCount} tools.`,
  );
  const steps = [];
  for await (const step of runSteps(session)) {
    steps.push(step);
    show([bold(`${steps.length}. ${step.title}`), dim(`> ${step.call}`), ...step.lines].join("\n   "));
  }
  return { steps, directory: session.directory };
}

import { AttoError, fromFailure } from "../../core/errors.ts";
import { plainText } from "../../core/plain_text.ts";
import { openEndpoints } from "../../runtime/endpoints.ts";
import { startSession } from "../../runtime/session.ts";
import { startSupervisor } from "../../runtime/supervisor.ts";
import type { Result } from "../../tools/types.ts";
import { quoteForShell } from "../../core/owner_command.ts";
import { newProfile, readStoredProfile } from "../../vault/owner_api.ts";
import { resolveProfile } from "../../storage/profile_paths.ts";
import type { Command } from "../command.ts";
import { bold, dim, facts, green, red, table, yellow } from "../layout.ts";

type Report = Result<"doctor">;
type Check = Report["checks"][number];

const PAINT = { pass: green, warn: yellow, fail: red, skipped: dim };
const VERDICTS = {
  pass: "All is well.",
  warn: "Nothing failed, but see the warnings.",
  fail: "Something needs fixing.",
};

export const commands: Command[] = [{
  words: "doctor",
  summary: "Check the profile, key, node and proof of work, and say how to fix what fails",
  details: [
    "It changes nothing, publishes no block and sends no notification, and it takes up to 40 s. It reports how " +
    "the last scheduled backup and the latest notifications went. For a profile of @attocash/mcp, it tries the " +
    "import without saving it.",
    "The check `node.publish` reports what the wallet's last block met on this node, until another block is " +
    "confirmed. After 15 minutes such a failure is only a warning. These are its codes, and the one for a node " +
    "that cannot give history:",
    {
      "`NODE_REFUSES_BLOCKS`": "HTTP 400, 401 or 403. The node is behind, is set up wrongly or denies access",
      "`NODE_OVERLOADED`": "HTTP 429. The node's queue was full",
      "`NODE_PUBLISH_UNDECIDED`": "HTTP 500. The node reached no decision in time",
      "`NETWORK_NO_QUORUM`": "HTTP 503. Too few voters were online, or the node is out of service",
      "`NODE_STORES_NO_ENTRIES`": "The node only votes, so payments work but history does not",
    },
  ],
  options: { "global-directory": { help: "Also check the public directory of names" } },
  examples: ["doctor", "--json doctor --global-directory"],
  async run(context) {
    const { choice, options, isTerminal } = context;
    // The playground makes its own wallet on first use, so advice to run setup there would be wrong.
    if (choice.playground) await context.vault().catch(() => {});
    if (isTerminal) console.error(dim("Checking. A host that does not answer can make this take 40 s."));
    const report = await examine(resolveProfile(choice), options["global-directory"] === true);
    return { result: report, text: describe(report), exitCode: report.status === "fail" ? 1 : 0 };
  },
}];

/** The vault stays shut, and so does the playground's ledger: opening either could create or change files. */
async function examine(directory: string, globalDirectory: boolean): Promise<Report> {
  // The report says why a profile cannot be read.
  const { settings } = await readStoredProfile(directory, (profile) => profile).catch(() => null) ?? newProfile();
  const agent = new AttoError("SESSION_REQUIRED", "Doctor does not open the wallet.");
  const { endpoints } = await openEndpoints(directory, { wallet: null, settings });
  const deps = { supervisor: startSupervisor(), directory, agent, settings, endpoints };
  await using session = await startSession(deps, { front: "cli" });
  const outcome = await session.call("doctor", { globalDirectory });
  if ("error" in outcome) throw fromFailure(outcome.error);
  return outcome.result as Report;
}

function describe({ status, checks, context }: Report): string {
  const { cliVersion, platform, directory, network, nodeUrl, workerUrl } = context;
  const about = { Profile: directory, Network: network, Node: nodeUrl, "Work server": workerUrl };
  const shown = Object.entries(about).map(([name, value]) => [name, value && plainText(value)]);
  const troubles = checks.filter(({ remediation }) => remediation);
  const byRemedy = Map.groupBy(troubles, ({ remediation }) => JSON.stringify(remediation));
  return [
    facts({ Version: `${cliVersion} on ${platform}`, ...Object.fromEntries(shown) }),
    table(checks.map((check) => [PAINT[check.status](check.status), check.id, plainText(check.message)])),
    ...[...byRemedy.values()].map(describeRemedy),
    PAINT[status](VERDICTS[status]),
  ].join("\n\n");
}

function describeRemedy(checks: Check[]): string {
  const { steps, command } = checks[0]!.remediation!;
  const heading = checks.map(({ id, code }) => `${bold(id)} ${dim(`(${code})`)}`).join(", ");
  const lines = [...steps, ...command ? [`  ${command.map((word) => quoteForShell(word)).join(" ")}`] : []];
  return [heading, ...lines.map((line) => `  ${plainText(line)}`)].join("\n");
}

import { createNode } from "../../network/node.ts";
import { deadline } from "../../core/clock.ts";
import { causeOf, type Failure, toFailure } from "../../core/errors.ts";
import type { Findings, Inspection, ProfileFacts } from "../../vault/profile/inspect.ts";
import type { WorkflowOptions } from "../options.ts";
import { type Check, fail, type Finding, named, skip, TIMED_OUT, until } from "./check.ts";
import { keyChecks } from "./key_checks.ts";
import { nodeChecks } from "./node_checks.ts";
import { notifyChecks } from "./notify_checks.ts";
import { profileChecks, unreadableProfile, walletChecks } from "./profile_checks.ts";
import { type Report, toReport } from "./report.ts";
import { checkRuntime, checkSandbox } from "./runtime_checks.ts";
import { checkDirectory, checkPrice } from "./service_checks.ts";
import { workChecks } from "./work_checks.ts";

/** Leaves a command time to start and stop within 40 s. */
const DOCTOR_LIMIT_MS = 36_000;

export type Doctor = {
  /** Never rejects, and signs, publishes, repairs and stores nothing. */
  examine(wanted: { globalDirectory?: boolean }, signal: AbortSignal): Promise<Report>;
};

/** How the server's own vault is doing, which may differ from how the profile is now. */
type ServerState = { locked?: boolean; failure?: Failure };

const NODE_IDS = ["node.time", "node.account", "node.network", "node.stream"];
const AFTER_PROFILE = ["keyring.credential", ...NODE_IDS, "worker.work", "wallet.readiness", "usd.price"];
const STALLED: Failure = { code: "CHECK_TIMEOUT", message: "The profile could not be read in time." };

export function createDoctor(options: WorkflowOptions): Doctor {
  const { clock, host, endpoints } = options;
  return {
    async examine({ globalDirectory = false }, signal) {
      const startedAt = clock.now();
      using limit = deadline(clock, DOCTOR_LIMIT_MS, signal);
      const looking = Promise.all([host.inspect(), askServer(options)]);
      const seen = await until(limit.signal, looking).catch(toFailure);
      const checks = named({ runtime: checkRuntime(), "runtime.sandbox": checkSandbox(Object.values(endpoints)) });
      const [inspection, server]: [Inspection?, ServerState?] = Array.isArray(seen) ? seen : [];
      if (!inspection || "failure" in inspection) {
        const failure = inspection?.failure ?? (seen === TIMED_OUT ? STALLED : seen as Failure);
        const skipped = skipAll(AFTER_PROFILE, skip("The profile cannot be read."));
        checks.push(...named({ profile: unreadableProfile(failure) }), ...skipped);
      } else {
        checks.push(...await examineProfile(options, inspection, server!, globalDirectory, limit.signal));
      }
      return toReport(checks, inspection, options, clock.now() - startedAt);
    },
  };
}

function askServer({ vault, front }: WorkflowOptions): Promise<ServerState> {
  if (front !== "mcp") return Promise.resolve({});
  return vault.status().then(({ locked }) => ({ locked }), (error) => ({ failure: toFailure(error) }));
}

async function examineProfile(
  options: WorkflowOptions,
  findings: Findings,
  server: ServerState,
  globalDirectory: boolean,
  signal: AbortSignal,
): Promise<Check[]> {
  const { endpoints, clock, fetch, front } = options;
  const { original, key } = findings;
  const awaitsImport = !findings.profile?.publicKey && ["unimported", "failing"].includes(original.state);
  const profile = awaitsImport ? null : findings.profile;
  const restart = checkServer(server, original.state === "failing");
  const offline = whyOffline(options, profile, awaitsImport, restart);
  const { settings } = profile ?? options;
  const node = createNode({ url: endpoints.nodeUrl, network: settings.network, batchSize: 1, clock, fetch });
  const service = { url: endpoints.projectionsUrl, clock, fetch };
  const noService = offline ?? (settings.network === "LIVE" ? null : skip("This exists only on LIVE."));
  const [ofNode, ofWork, price, directory] = await Promise.all([
    offline ? skipAll(NODE_IDS, offline) : nodeChecks(node, profile!, clock, signal),
    workChecks(options, settings, offline, signal),
    noService ?? checkPrice(service, signal),
    globalDirectory && (noService ?? checkDirectory(service, signal)),
  ]);
  // Advice to make a wallet would be wrong while the owner's real one waits to be imported.
  const unimported = skip("The wallet has not been imported.");
  return [
    ...profileChecks(findings),
    ...named({ "server.restart": restart }),
    ...awaitsImport
      ? skipAll(["wallet.initialization"], unimported)
      : walletChecks(profile, front === "mcp", server.locked),
    ...keyChecks(key).map((check) => awaitsImport && check.status === "warn" ? { id: check.id, ...unimported } : check),
    ...ofNode,
    ...ofWork,
    ...named({ "usd.price": price, "labels.directory": directory }),
    ...profile?.notify ? notifyChecks(profile.notify) : [],
  ];
}

/** A server that could not open the profile tries again at each call, this one included. */
function checkServer({ failure }: ServerState, isExplained: boolean): Finding | null {
  if (!failure) return null;
  const cause = isExplained ? "Deal with the cause first." : causeOf(failure.message);
  const steps = ["Call any tool again. If the server still cannot open the profile, restart it from the MCP client."];
  return fail("RESTART_REQUIRED", `This server could not open the profile. ${cause}`, { steps, restartRequired: true });
}

/** Hosts that the owner never chose are not contacted. */
function whyOffline(
  { endpoints }: WorkflowOptions,
  profile: ProfileFacts | null,
  awaitsImport: boolean,
  restart: Finding | null,
): Finding | null {
  if (awaitsImport) return skip("The settings have not been imported.");
  if (!profile) return skip("There is no profile yet, so no host has been chosen.");
  if (restart) return skip("This server has not opened the profile.");
  const isLedgerOff = profile.playground && endpoints.nodeUrl === profile.settings.nodeUrl;
  return isLedgerOff ? skip("The playground's ledger runs only inside its server.") : null;
}

function skipAll(ids: string[], why: Finding): Check[] {
  return ids.map((id) => ({ id, ...why }));
}

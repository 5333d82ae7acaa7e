import { deadline, systemClock, untilAborted } from "../core/clock.ts";
import type { ProfileChoice } from "../storage/profile_paths.ts";
import { parseToolSet } from "../tools/tool_sets.ts";
import { agentName } from "../vault/grant/agent_grants.ts";
import { budgetName } from "../vault/grant/budgets.ts";
import { KeptSandbox } from "./kept_sandbox.ts";
import { ServedProfile } from "./served_profile.ts";
import { STOP_SIGNALS } from "./signals.ts";
import { StdioRelay } from "./stdio_relay.ts";
import { startSupervisor, type Supervisor } from "./supervisor.ts";

/** Whatever is still unfinished then is on disk, and the next call or process finishes it. */
const SHUTDOWN_LIMIT_MS = 1300;

export type ServerOptions = { agent?: string; budget?: string; tools?: string; background?: boolean };

/** Serves MCP on stdin and stdout until the client goes or a signal arrives. The caller then ends the process. */
export async function serve(first: Supervisor, choice: ProfileChoice, options: ServerOptions): Promise<void> {
  const stop = new AbortController();
  for (const name of STOP_SIGNALS) Deno.addSignalListener(name, () => stop.abort());
  const config = { toolSet: parseToolSet(options.tools), background: options.background };
  const identity = {
    agent: options.agent === undefined ? undefined : agentName(options.agent),
    budget: options.budget === undefined ? undefined : budgetName(options.budget),
  };
  const profile = new ServedProfile(choice, options.background);
  const relay = new StdioRelay();
  await profile.openOrKeepFailure();

  const started = [first];
  const sandbox: KeptSandbox = new KeptSandbox(profile, {
    identity,
    supervisor: () => started.pop() ?? startSupervisor(),
    options: () => ({
      ...config,
      resumed: relay.handOver(),
      link: {
        // A request that follows a change goes to the new sandbox, so its caller never notices.
        read: (note) => relay.read(note).then(async (line) => (line && await sandbox.follow(), line)),
        write: (text, answers) => relay.write(text, answers),
      },
    }),
    onStart: (session) => session.sandbox.served().then(() => stop.abort(), () => {}),
    onEnd: () => relay.handOver(),
  });
  await sandbox.started;
  await untilAborted(stop.signal);
  using patience = deadline(systemClock, SHUTDOWN_LIMIT_MS);
  await Promise.race([sandbox.close().finally(() => profile.close()), untilAborted(patience.signal)]);
}

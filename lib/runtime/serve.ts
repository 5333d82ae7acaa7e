import { deadline, pause, systemClock, untilAborted } from "../core/clock.ts";
import { AttoError } from "../core/errors.ts";
import { aimHints } from "../core/hints.ts";
import { programCommand } from "../core/owner_command.ts";
import { type ProfileChoice, profileFlags, resolveProfile } from "../storage/profile_paths.ts";
import { parseToolSet } from "../tools/tool_sets.ts";
import { currentProfile, type Vault } from "../vault/context.ts";
import { newProfile, type Settings } from "../vault/db/profile_row.ts";
import { budgetName } from "../vault/grant/budgets.ts";
import { changedEndpoints } from "../vault/grant/settings.ts";
import { openEndpoints } from "./endpoints.ts";
import { openProfile } from "./open_profile.ts";
import { type SessionDeps, startSession } from "./session.ts";
import { STOP_SIGNALS } from "./signals.ts";
import { StdioRelay } from "./stdio_relay.ts";
import { startSupervisor, type Supervisor } from "./supervisor.ts";

/** Whatever is still unfinished then is on disk, and the next call or process finishes it. */
const SHUTDOWN_LIMIT_MS = 1300;
/** How often an idle server looks for a change of endpoints. */
const POLL_MS = 1000;
/** A sandbox that dies sooner than this after its start is restarted after a pause, which doubles each time. */
const STABLE_MS = 30_000;
const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 10_000;

export type ServerOptions = { budget?: string; tools?: string; background?: boolean };

const notify = (message: string, flags = "") =>
  console.error("%s", `atto-mcp: ${aimHints(message, flags, programCommand())}`);

/**
 * Serves MCP on stdin and stdout until the client goes or a signal arrives. The caller then ends the process. A sandbox
 * can reach only the hosts that it was started for, so it is replaced when those change, and also when it dies.
 */
export async function serve(first: Supervisor, choice: ProfileChoice, options: ServerOptions): Promise<void> {
  const stop = new AbortController();
  for (const name of STOP_SIGNALS) Deno.addSignalListener(name, () => stop.abort());
  const config = { front: "mcp", toolSet: parseToolSet(options.tools), background: options.background } as const;
  const profile = new ServedProfile(choice, options.budget === undefined ? undefined : budgetName(options.budget));
  const relay = new StdioRelay();
  await profile.open();

  let closeSession = async () => {};
  for (let supervisor = first, pauseMs = FIRST_PAUSE_MS; !stop.signal.aborted; supervisor = startSupervisor()) {
    const deps = { supervisor, ...await profile.sessionDeps() };
    let isReplaced = false;
    const replace = () => void (isReplaced = true, session.terminate());
    const follow = async () => void (!session.ended.aborted && await profile.hasChangedSince(deps) && replace());
    const session = await startSession(deps, {
      ...config,
      profileFlags: profile.flags,
      resumed: relay.handOver(),
      onEndpointsChanged: replace,
      link: {
        // A request that follows a change goes to the new sandbox, so its caller never notices.
        read: (note) => relay.read(note).then(async (line) => (line && await follow(), line)),
        write: (text, answers) => relay.write(text, answers),
      },
    });
    const startedAt = performance.now();
    const polling = deps.agent instanceof AttoError ? undefined : setInterval(follow, POLL_MS);
    const hasEnded = await Promise.race([session.sandbox.served(), untilAborted(stop.signal)])
      .then(() => false, () => true);
    clearInterval(polling);
    if (!hasEnded) {
      closeSession = async () => await session[Symbol.asyncDispose]();
      break;
    }
    await session.terminate();
    relay.handOver();
    if (isReplaced) continue;
    notify("The sandbox stopped unexpectedly. Starting another.");
    pauseMs = performance.now() - startedAt > STABLE_MS ? FIRST_PAUSE_MS : Math.min(2 * pauseMs, LONGEST_PAUSE_MS);
    await pause(systemClock, pauseMs, stop.signal);
    if (stop.signal.aborted) break;
  }
  using patience = deadline(systemClock, SHUTDOWN_LIMIT_MS);
  await Promise.race([closeSession().finally(() => profile.close()), untilAborted(patience.signal)]);
}

/** The server's profile. A client hides a server's last words, so one that cannot be opened is tried again later. */
class ServedProfile {
  /** For the commands that errors suggest. */
  flags = "";
  #directory = "";
  #vault?: Vault;
  #failure?: AttoError;
  #settings: Settings = newProfile().settings;
  #playground?: SessionDeps["endpoints"];
  readonly #cleanUps: (() => unknown)[] = [];

  constructor(private readonly choice: ProfileChoice, private readonly budget?: string) {}

  async open(): Promise<void> {
    try {
      [this.#directory, this.flags] = [resolveProfile(this.choice), profileFlags(this.choice)];
      const vault = await openProfile(this.choice, { notify: (message) => notify(message, this.flags) });
      this.#cleanUps.push(acceptUnlock(vault), vault.close);
      const profile = await currentProfile(vault);
      if (profile.wallet?.store === "play") {
        const { endpoints, close } = await openEndpoints(vault.directory, profile);
        this.#playground = endpoints;
        this.#cleanUps.push(close);
      }
      this.#vault = vault;
    } catch (error) {
      await this.close();
      if (!(error instanceof AttoError)) throw error;
      if (error.message !== this.#failure?.message) notify(error.message, this.flags);
      this.#failure = error;
    }
  }

  async sessionDeps(): Promise<Omit<SessionDeps, "supervisor">> {
    const [directory, vault] = [this.#directory, this.#vault];
    if (vault) {
      // If the profile cannot be read just now, each call will say why.
      this.#settings = await currentProfile(vault).then(({ settings }) => settings, () => this.#settings);
      // What the last node said counts for nothing with the next.
      vault.checked.clear();
      vault.nodeClock = undefined;
    }
    const settings = this.#settings;
    const endpoints = this.#playground ?? (await openEndpoints(directory, { wallet: null, settings })).endpoints;
    const principal = { actor: "agent", client: "", budget: this.budget } as const;
    return { directory, agent: vault ? { vault, principal } : this.#failure!, settings, endpoints };
  }

  /** Whether a session that was started with these has to be replaced. */
  async hasChangedSince({ agent, settings }: SessionDeps): Promise<boolean> {
    if (!(agent instanceof AttoError)) {
      const now = await currentProfile(agent.vault).catch(() => ({ settings }));
      return changedEndpoints(settings, now.settings).length > 0;
    }
    // The playground's ledger cannot be started once this thread has given up the network.
    if (!this.#vault && !this.choice.playground) await this.open().catch(() => {});
    return this.#vault !== undefined;
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.#cleanUps.splice(0).map((cleanUp) => cleanUp()));
  }
}

/** Listens for `unlock` once this server has a key that needs it, which the owner may arrange at any time. */
function acceptUnlock(vault: Vault): () => void {
  let listener: Promise<{ close(): void } | void> | undefined;
  const unlock = async (phrase: string) => await (await import("../vault/grant/stops.ts")).acceptKey(vault, phrase);
  vault.keys.whenLocked = () => {
    listener ??= import("../vault/keys/unlock_channel.ts")
      .then(({ listenForUnlock }) => listenForUnlock(vault.directory, unlock))
      .catch(() => notify("Cannot listen for `unlock`: the profile's unlock folder must be yours alone."));
  };
  return () => listener?.then((opened) => opened?.close());
}

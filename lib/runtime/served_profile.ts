import { AttoError } from "../core/errors.ts";
import { aimHints } from "../core/hints.ts";
import { programCommand } from "../core/owner_command.ts";
import type { Principal } from "../core/principal.ts";
import { type ProfileChoice, profileFlags, resolveProfile } from "../storage/profile_paths.ts";
import { currentProfile, type Vault } from "../vault/context.ts";
import { newProfile, type Settings } from "../vault/db/profile_row.ts";
import { changedEndpoints } from "../vault/grant/settings.ts";
import { startUpkeep } from "../vault/profile/upkeep.ts";
import { openEndpoints } from "./endpoints.ts";
import { startNotifications } from "./notifications.ts";
import { openProfile } from "./open_profile.ts";
import type { SessionDeps } from "./session.ts";

export type Identity = Pick<Principal, "agent" | "budget">;

/** Writes one line of a server's log. `flags` choose the profile in any command that the line suggests. */
export function log(message: string, flags = ""): void {
  console.error("%s", `atto-mcp: ${aimHints(message, flags, programCommand())}`);
}

/** The profile of a server, with its playground, its notifications and its channel for `unlock`. */
export class ServedProfile {
  /** For the commands that errors suggest. */
  flags = "";
  #directory = "";
  #vault?: Vault;
  #failure?: AttoError;
  #settings: Settings = newProfile().settings;
  #playground?: SessionDeps["endpoints"];
  readonly #cleanUps: (() => unknown)[] = [];

  constructor(private readonly choice: ProfileChoice, private readonly notifies = true) {}

  /** Throws if the profile cannot be opened. */
  async open(): Promise<Vault> {
    try {
      [this.#directory, this.flags] = [resolveProfile(this.choice), profileFlags(this.choice)];
      const vault = await openProfile(this.choice, { notify: (message) => log(message, this.flags) });
      const notifications = this.notifies ? startNotifications(vault) : undefined;
      const upkeep = startUpkeep(vault, (line) => log(line, this.flags), { backups: this.notifies });
      this.#cleanUps.push(acceptUnlock(vault), async () => {
        await Promise.all([notifications?.[Symbol.asyncDispose](), upkeep.close()]);
        await vault.close();
      });
      const profile = await currentProfile(vault);
      if (profile.wallet?.store === "play") {
        const { endpoints, close } = await openEndpoints(vault.directory, profile);
        this.#playground = endpoints;
        this.#cleanUps.push(close);
      }
      return this.#vault = vault;
    } catch (error) {
      await this.close();
      throw error;
    }
  }

  /** A stdio client hides a server's last words, so the failure is kept for each call, and opening is tried again. */
  async openOrKeepFailure(): Promise<void> {
    try {
      await this.open();
    } catch (error) {
      if (!(error instanceof AttoError)) throw error;
      if (error.message !== this.#failure?.message) log(error.message, this.flags);
      this.#failure = error;
    }
  }

  async sessionDeps(identity: Identity): Promise<Omit<SessionDeps, "supervisor">> {
    const [directory, vault] = [this.#directory, this.#vault];
    if (vault) {
      // If the profile cannot be read just now, each call will say why.
      const now = await currentProfile(vault).then(({ settings }) => settings, () => this.#settings);
      if (changedEndpoints(this.#settings, now).length > 0) {
        // What the last node said counts for nothing with the next.
        vault.checked.clear();
        vault.nodeClock = undefined;
      }
      this.#settings = now;
    }
    const settings = this.#settings;
    const endpoints = this.#playground ?? (await openEndpoints(directory, { wallet: null, settings })).endpoints;
    const principal = { actor: "agent", client: "", ...identity } as const;
    return { directory, agent: vault ? { vault, principal } : this.#failure!, settings, endpoints };
  }

  /** Whether a session that was started with these has to be replaced. */
  async hasChangedSince({ agent, settings }: SessionDeps): Promise<boolean> {
    if (!(agent instanceof AttoError)) {
      const now = await currentProfile(agent.vault).catch(() => ({ settings }));
      return changedEndpoints(settings, now.settings).length > 0;
    }
    // The playground's ledger cannot be started once this thread has given up the network.
    if (!this.#vault && !this.choice.playground) await this.openOrKeepFailure().catch(() => {});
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
      .catch(() => log("Cannot listen for `unlock`: the profile's unlock folder must be yours alone."));
  };
  return () => listener?.then((opened) => opened?.close());
}

// Who is behind each token, and the relay that serves them for as long as it is valid.

import { MINUTE_MS } from "../core/clock.ts";
import type { SandboxPlan } from "../runtime/kept_sandbox.ts";
import { log, type ServedProfile } from "../runtime/served_profile.ts";
import { agentOfToken, revokedTokens, type Vault } from "../vault/owner_api.ts";
import { AgentRelay } from "./agent_relay.ts";

/** Tokens are changed by other processes. Each request is checked as well, so this only times the end of a stream. */
export const POLL_MS = 100;
export const FAILED_LOGINS_PER_MINUTE = 20;

export type Login = { agent: string; token: string };

export class Agents {
  /** By token, so that nothing which was opened with a replaced token lives on under the new one. */
  readonly #relays = new Map<string, AgentRelay>();
  readonly #polling = setInterval(() => this.#areCurrent([...this.#relays.keys()]).catch(() => {}), POLL_MS);
  #failures = { count: 0, since: -Infinity };

  constructor(
    private readonly vault: Vault,
    private readonly profile: ServedProfile,
    private readonly planFor: (agent: string) => SandboxPlan,
  ) {}

  get load(): { agents: number; openRequests: number } {
    const openRequests = this.#relays.values().reduce((total, relay) => total + relay.openRequests, 0);
    return { agents: this.#relays.size, openRequests };
  }

  /** A valid token always gets in. Otherwise anyone on the same machine could lock every agent out. */
  async logIn(authorization = ""): Promise<Login | "unauthorized" | "tooManyLogins"> {
    const token = /^Bearer +(\S{1,256})$/i.exec(authorization)?.[1];
    const agent = token && await agentOfToken(this.vault, token);
    if (agent) return { agent, token };
    const now = performance.now();
    if (now - this.#failures.since > MINUTE_MS) this.#failures = { count: 0, since: now };
    const excess = ++this.#failures.count - FAILED_LOGINS_PER_MINUTE;
    if (excess === 1) {
      log(`Over ${FAILED_LOGINS_PER_MINUTE} requests in a minute had no valid token. Slowing them down.`);
    }
    return excess > 0 ? "tooManyLogins" : "unauthorized";
  }

  /** An agent's sandbox starts with its first request. */
  relayFor({ agent, token }: Login): AgentRelay {
    const relay = this.#relays.get(token) ??
      new AgentRelay(this.profile, this.planFor(agent), () => this.#areCurrent([token]));
    this.#relays.set(token, relay);
    return relay;
  }

  async close(drainMs: number): Promise<void> {
    await Promise.all(this.#relays.values().map((relay) => relay.close(drainMs)));
    clearInterval(this.#polling);
  }

  /** Whether all of these tokens are still valid. It ends the relay of each one that is not. */
  async #areCurrent(tokens: string[]): Promise<boolean> {
    const revoked = tokens.length > 0 ? await revokedTokens(this.vault, tokens) : [];
    for (const token of revoked) {
      void this.#relays.get(token)?.revoke();
      this.#relays.delete(token);
    }
    return revoked.length === 0;
  }
}

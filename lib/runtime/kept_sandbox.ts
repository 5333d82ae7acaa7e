import { delay, systemClock, untilAborted } from "../core/clock.ts";
import { AttoError, toFailure } from "../core/errors.ts";
import { type Identity, log, type ServedProfile } from "./served_profile.ts";
import { type Session, type SessionDeps, type SessionOptions, startSession } from "./session.ts";
import type { Supervisor } from "./supervisor.ts";

/** How often an idle server looks for a change of endpoints. */
const POLL_MS = 1000;
/** A sandbox that dies sooner than this after its start is restarted after a pause, which doubles each time. */
const STABLE_MS = 30_000;
const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 10_000;

export type SandboxPlan = {
  identity: Identity;
  /** This and `options` are called again for each new sandbox. */
  supervisor(): Supervisor;
  options(): Omit<SessionOptions, "front">;
  onStart?(session: Session): void;
  /** Called when a sandbox has ended and another will follow. */
  onEnd?(hasCrashed: boolean): void;
};

type Running = { session: Session; deps: SessionDeps; isReplaced: boolean };

/**
 * A server's sandbox and its successors. A sandbox can reach only the hosts that it was started for, so it is replaced
 * when those change, and also when it dies.
 */
export class KeptSandbox {
  #next = nextSession();
  /** Rejects if the first sandbox could not be started. */
  readonly started: Promise<unknown> = this.#next.promise;
  readonly #closing = new AbortController();
  readonly #keeping: Promise<void>;
  #running?: Running;

  constructor(private readonly profile: ServedProfile, private readonly plan: SandboxPlan) {
    this.#keeping = this.#keep();
  }

  /** The session for a new request. It waits for a restart, and is never one that has outdated endpoints. */
  async current(): Promise<Session> {
    for (;;) {
      const session = await this.#next.promise;
      await this.follow();
      if (this.#closing.signal.aborted) throw closed();
      if (!session.ended.aborted) return session;
    }
  }

  /** Replaces the sandbox if the profile's endpoints have changed. */
  async follow(): Promise<void> {
    const running = this.#running;
    if (running && await this.profile.hasChangedSince(running.deps)) replace(running);
  }

  /** Starts no more sandboxes, and ends the last with `end`, which by default lets it wind down. */
  async close(end: (session: Session) => PromiseLike<void> = (last) => last[Symbol.asyncDispose]()): Promise<void> {
    this.#closing.abort();
    await this.#keeping;
    this.#next.reject(closed());
    if (this.#running) await end(this.#running.session);
  }

  async #keep(): Promise<void> {
    const { signal } = this.#closing;
    for (let pauseMs = FIRST_PAUSE_MS; !signal.aborted;) {
      const startedAt = performance.now();
      const running = await this.#start();
      if (running) {
        const polling = running.deps.agent instanceof AttoError ? undefined : setInterval(() => this.follow(), POLL_MS);
        // Deno 2.7 collects the result of AbortSignal.any as garbage while it is still being waited for.
        await Promise.race([running.session.ended, signal].map(untilAborted));
        clearInterval(polling);
        if (signal.aborted) return;
        await running.session.terminate();
        this.plan.onEnd?.(!running.isReplaced);
        if (running.isReplaced) continue;
        const { agent } = this.plan.identity;
        log(`The sandbox${agent ? ` of ${agent}` : ""} stopped unexpectedly. Starting another.`);
      }
      pauseMs = performance.now() - startedAt > STABLE_MS ? FIRST_PAUSE_MS : Math.min(2 * pauseMs, LONGEST_PAUSE_MS);
      await delay(systemClock, pauseMs, signal);
    }
  }

  async #start(): Promise<Running | undefined> {
    const { profile, plan } = this;
    let supervisor: Supervisor | undefined;
    try {
      const deps = { ...await profile.sessionDeps(plan.identity), supervisor: supervisor = plan.supervisor() };
      const session = await startSession(deps, {
        ...plan.options(),
        front: "mcp",
        profileFlags: profile.flags,
        onEndpointsChanged: () => replace(running),
      });
      const running: Running = this.#running = { session, deps, isReplaced: false };
      session.ended.addEventListener("abort", () => {
        this.#running = undefined;
        if (!this.#closing.signal.aborted) this.#next = nextSession();
      });
      this.#next.resolve(session);
      plan.onStart?.(session);
      return running;
    } catch (error) {
      supervisor?.[Symbol.dispose]();
      // Whoever waits for the first start reports its failure.
      if (this.#next.promise !== this.started) log(`A sandbox could not be started. ${toFailure(error).message}`);
      this.#next.reject(error);
      this.#next = nextSession();
    }
  }
}

function replace(running: Running): void {
  if (running.session.ended.aborted) return;
  running.isReplaced = true;
  void running.session.terminate();
}

/** Nobody may be waiting when it is rejected. */
function nextSession(): PromiseWithResolvers<Session> {
  const next = Promise.withResolvers<Session>();
  next.promise.catch(() => {});
  return next;
}

function closed(): AttoError {
  return new AttoError("SESSION_CLOSED", "The server is stopping.");
}

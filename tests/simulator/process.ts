import type { Fetch } from "../../lib/network/http.ts";
import type { Clock } from "../../lib/core/clock.ts";
import { AttoError, type Failure } from "../../lib/core/errors.ts";
import type { Database, Sql } from "../../lib/storage/database.ts";
import { createRuntime } from "../../lib/tools/runtime.ts";
import type { Runtime } from "../../lib/tools/types.ts";
import { createAgentApi } from "../../lib/vault/agent_api.ts";
import type { KeyHolder } from "../../lib/vault/keys/key_holder.ts";
import type { Settings } from "../../lib/vault/db/profile_row.ts";
import type { Principal, Vault } from "../../lib/vault/context.ts";
import { Buyer } from "../../lib/workflows/buying/buyer.ts";
import type { Host } from "../../lib/workflows/options.ts";
import { createWorkflows, type Workflows } from "../../lib/workflows/workflows.ts";
import { NODE_URL, SEED, workFor } from "./cast.ts";
import { connectToSellers } from "./sellers.ts";
import type { World } from "./world.ts";

/** What each process of a run is started with. */
export type Machine = { world: World; fetch: Fetch; settings: Settings };
export type Answer<T> = { result?: T; error?: Failure; killed?: true };

const CALL_LIMIT_MS = 45_000;
const MAX_TRANSACTIONS = 20_000;
const never = () => new Promise<never>(() => {});

export function createVault(database: Database, clock: Clock, fetchSeed?: () => Promise<void>): Vault {
  let seed = fetchSeed ? null : SEED;
  const keys: KeyHolder = {
    source: { hasPassphraseFile: false, needsUnlock: () => false, read: never },
    peek: () => seed,
    load: async () => (await fetchSeed?.(), seed = SEED),
    isLocked: () => false,
    unlock: never,
    touch() {},
    forget() {},
  };
  return { directory: "/simulated", database, clock, keys, checked: new Set() };
}

/** The real vault, wallet and tools, with a clock of their own and a disk that fails. A dead one does nothing more. */
export class Process {
  alive = true;
  readonly wallet: Workflows;
  readonly #world: World;
  readonly #tools: Runtime;
  readonly #death = Promise.withResolvers<{ killed: true }>();
  #transactions = 0;
  #wakesAtMs = -Infinity;

  constructor({ world, fetch, settings }: Machine, readonly name: string, readonly principal: Principal) {
    this.#world = world;
    const { random, time, setting: { maxSkewMs } } = world;
    const skewMs = random.between(-maxSkewMs, maxSkewMs);
    const clock: Clock = {
      now: () => world.clocks.ours() + skewMs,
      elapsed: () => time.elapsedMs,
      after: (delayMs, callback) =>
        time.after(Math.max(delayMs, world.shortestTimerMs), () => this.alive && callback()),
    };
    const database: Database = {
      read: (body) => this.#transact(body),
      write: (body) => this.#transact(body, clock),
      foldLogSoon() {},
      close: never,
    };
    const vault = { ...createVault(database, clock, () => this.#fetchSeed()), highWater: world.highWater };
    this.wallet = createWorkflows({
      vault: { ...createAgentApi({ vault, principal }, settings), logCall: () => Promise.resolve() },
      host: this.#host(),
      settings,
      endpoints: { nodeUrl: NODE_URL, workerUrl: NODE_URL, projectionsUrl: NODE_URL },
      front: "mcp",
      clock,
      fetch: (request) => this.alive ? fetch(request) : never(),
    });
    const { vault: api, signer, closed } = this.wallet;
    const fetchSite = connectToSellers(world, clock, api.admitSite);
    // The wallet would import its buyer, which takes real time.
    const buyer = new Buyer({ vault: api, signer, fetchSite, clock, closed }, settings.network);
    this.wallet.buyer = () => Promise.resolve(buyer);
    this.#tools = createRuntime(this.wallet);
  }

  kill(): void {
    this.alive = false;
    this.#death.resolve({ killed: true });
  }

  call<T>(tool: string, input: object = {}, signal = new AbortController().signal): Promise<Answer<T>> {
    const call = { signal, client: this.name, progress() {}, attachImage() {} };
    return this.attend(tool, JSON.stringify(input), this.#tools.call(tool, input, call) as Promise<Answer<T>>);
  }

  /** Waits for an answer as a client would, and holds it to what every call promises. */
  async attend<T>(what: string, detail: string, running: Promise<Answer<T>>): Promise<Answer<T>> {
    const world = this.#world;
    world.trace(`${this.name} calls ${what} ${detail.replace(/atto:\/\/(.{6})\w+/, "$1")}`);
    using _call = world.model.copies.watchCall();
    const stopWatch = world.time.after(CALL_LIMIT_MS + 1, () => {
      // A process that is suspended at its deadline can only answer when it wakes.
      const graceMs = Math.max(0, this.#wakesAtMs + 100 - world.time.elapsedMs);
      world.time.after(graceMs, () => world.demand(isAnswered, "calls", `${what} took over 45 s`));
    });
    let isAnswered = false;
    const answer: Answer<T> = await Promise.race([running, this.#death.promise]);
    isAnswered = true;
    stopWatch();
    world.note(
      `${what}: ${answer.killed ? "killed" : answer.error?.code ?? "ok"}`,
      `${this.name} ${answer.error?.message ?? ""}`,
    );
    world.demand(answer.error?.code !== "OPERATION_FAILED", "calls", `${what} failed in an unforeseen way`);
    world.model.checkAnswer(this.principal, what, answer);
    return answer;
  }

  /** `clock` is given for a write. */
  async #transact<T>(body: (sql: Sql) => Promise<T>, clock?: Clock): Promise<T> {
    const world = this.#world;
    world.demand(++this.#transactions < MAX_TRANSACTIONS, "calls", `${this.name} is going round in circles`);
    if (clock) await this.#stall();
    if (!this.alive || world.violation) return await never();
    const hooks = clock && { before: () => this.#beforeCommit(), after: () => this.#afterCommit() };
    const guarded = (sql: Sql) => this.alive ? body(sql) : Promise.reject();
    const [outcome] = await Promise.allSettled([world.database.transact(guarded, hooks)]);
    if (clock) await this.#stall();
    if (!this.alive) return await never();
    if (outcome.status === "rejected") throw outcome.reason;
    return outcome.value;
  }

  /** Lets others in between two steps. Now and then the process is suspended for seconds. */
  async #stall(): Promise<void> {
    const world = this.#world;
    if (!world.strikes(world.setting.stallRate)) return;
    const isLong = world.random.chance(0.02);
    if (!isLong) return await world.time.sleep(world.random.between(0, 30));
    world.note("fault: process suspended", this.name);
    this.#wakesAtMs = world.time.elapsedMs + 4000;
    await world.time.sleep(4000);
  }

  #beforeCommit(): void {
    const world = this.#world;
    const { random, setting, time } = world;
    if (this.#crashes("before")) throw new Error("Killed");
    if (world.strikes(setting.diskFaultRate)) world.diskFullUntilMs = time.elapsedMs + random.pick([1, 300, 5000]);
    if (time.elapsedMs >= world.diskFullUntilMs) return;
    world.note("fault: disk full", this.name);
    throw storageFailed();
  }

  #afterCommit(): void {
    const world = this.#world;
    world.model.afterCommit(this.principal);
    if (this.#crashes("after") || !world.strikes(world.setting.diskFaultRate / 2)) return;
    world.note("fault: error from a commit that held", this.name);
    throw storageFailed();
  }

  #crashes(when: "before" | "after"): boolean {
    if (!this.#world.strikes(this.#world.setting.crashRate / 2)) return false;
    this.#world.note(`fault: crash ${when} a commit`, this.name);
    this.kill();
    return true;
  }

  async #fetchSeed(): Promise<void> {
    const world = this.#world;
    await world.time.sleep(world.random.between(1, 500));
    if (!world.strikes(0.02)) return;
    world.note("fault: key out of reach", this.name);
    throw new AttoError("WALLET_LOCKED", "The wallet is locked.");
  }

  #host(): Host {
    const world = this.#world;
    const expectedMs = world.random.pick([5, 1000]);
    const find: Host["find"] = async (_id, order) => {
      await world.time.sleep(world.random.between(0, expectedMs));
      if (!this.alive) return await never();
      if (!world.strikes(world.setting.networkFaultRate / 4)) return workFor(order);
      world.note("fault: bad work from this machine", this.name);
      return "0123456789ABCDEF";
    };
    return {
      find,
      setBackground() {},
      cancel() {},
      expectedMs: () => Promise.resolve(expectedMs),
      benchmark: never,
      inspect: never,
      joinQueue: never,
      leaveQueue: never,
      forecast: never,
      nextDrafts: never,
    };
  }
}

function storageFailed(): AttoError {
  return new AttoError("STORAGE_FAILED", "The wallet's database cannot be written.");
}

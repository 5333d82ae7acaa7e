import { createHash } from "node:crypto";
import type { Block } from "../../lib/protocol/block.ts";
import type { Hex } from "../../lib/protocol/hex.ts";
import { MIGRATIONS } from "../../lib/vault/db/schema.ts";
import { createHighWater, type Mark } from "../../lib/vault/profile/high_water.ts";
import { Chain } from "./chain.ts";
import { Clocks } from "./clocks.ts";
import { MemoryDatabase } from "./memory_database.ts";
import { Model, type Terms } from "./model.ts";
import { Random } from "./random.ts";
import type { Seller } from "./sellers.ts";
import { drawSetting, type Setting } from "./setting.ts";
import { Timeline } from "./timeline.ts";

export type Rule =
  /** A request ID is paid at most once, unless the owner approves a repeat. */
  | "once"
  /** No cap or budget is passed. */
  | "caps"
  /** Allowance is given back only on proof. */
  | "proof"
  /** Once faults stop, every payment ends and the journal matches the ledger. */
  | "settles"
  /** The rest of the grant is kept: access, expiry, freeze, pool, pace and asking. */
  | "grant"
  /** A payment is built again only in its first call, and never past its twin. */
  | "rebuild"
  /** A call answers in time, and truthfully. */
  | "calls"
  /** A send that was made elsewhere is found before the next signature, and counted once. */
  | "found"
  /** Agents are paused when they should be, and only then. */
  | "pause"
  /** No agent is shown the payments of another, or has them counted against it, and none holds up a withdrawal. */
  | "apart"
  /** Only its seller publishes a purchase. One that is not cashed is voided, not too soon and without a trace. */
  | "buys"
  /** A clock that has been put right blocks nothing. */
  | "unblocked";
export type Violation = { rule: Rule; message: string };

/** Accounts are funded before any run starts. */
const FUNDING_DAY = Date.UTC(2025, 0, 1);

const [originalDatabase, copyDatabase] = [0, 1].map(() => new MemoryDatabase(MIGRATIONS.join(";")));

/** What changes in a run, and is the same for both copies of the profile. */
class Shared {
  stormy = false;
  shortestTimerMs = 200;
  violation?: Violation;
  readonly digest = createHash("sha256");
}

/**
 * One seed's run, as one copy of the profile meets it. Each copy has its own database and model, and shares the rest.
 * Runs use the same databases, so they cannot overlap.
 */
export class World {
  readonly random: Random;
  readonly setting: Setting;
  /** The true time. */
  readonly time: Timeline;
  readonly clocks: Clocks;
  readonly chain: Chain;
  readonly totals: Map<string, number>;
  /** Every block that any wallet or copy has signed with the phrase, and the payment that it makes, if it is ours. */
  readonly everSigned: Map<Hex, { block: Block; requestId?: string }>;
  /** Every payment that was asked for. Clients remember these whatever happens to the profile. */
  readonly asked: Terms[];
  /** By the request ID of the purchase. */
  readonly sellers: Map<string, Seller>;
  /** The original, and then its copy if there is one. */
  readonly profiles: World[];
  readonly database: MemoryDatabase;
  readonly highWater: ReturnType<typeof createHighWater>;
  readonly model: Model;
  diskFullUntilMs = 0;
  readonly #shared: Shared;

  constructor(
    private readonly seed: number,
    private readonly print?: (line: string) => void,
    private readonly original?: World,
  ) {
    this.#shared = original ? original.#shared : new Shared();
    this.random = original?.random ?? new Random(seed);
    this.setting = original?.setting ?? drawSetting(this.random);
    this.time = original?.time ?? new Timeline(FUNDING_DAY);
    this.clocks = original?.clocks ?? new Clocks(this);
    this.totals = original?.totals ?? new Map();
    this.everSigned = original?.everSigned ?? new Map();
    this.asked = original?.asked ?? [];
    this.sellers = original?.sellers ?? new Map();
    this.profiles = original?.profiles ?? [];
    this.profiles.push(this);
    this.chain = original?.chain ?? this.#newChain();
    this.highWater = original && this.setting.keepsMark ? original.highWater : highWaterInNewHome();
    this.model = new Model(this, original?.model);
    this.database = original ? copyDatabase! : originalDatabase!;
    this.database.fill(original?.database);
  }

  /** Copies the profile's folder between two commits. */
  copy(): Promise<World> {
    this.note("profile copied");
    return this.database.transact(() => Promise.resolve(new World(this.seed, this.print, this)));
  }

  get isCopy(): boolean {
    return !!this.original;
  }

  /** While true, things go wrong. */
  get stormy(): boolean {
    return this.#shared.stormy;
  }

  set stormy(stormy: boolean) {
    this.#shared.stormy = stormy;
  }

  /** Timers may always fire late. Short ones do here, which spares the run most of its polling. */
  get shortestTimerMs(): number {
    return this.#shared.shortestTimerMs;
  }

  get violation(): Violation | undefined {
    return this.#shared.violation;
  }

  /** Counts an event, and adds it to the run's story. */
  note(kind: string, detail = ""): void {
    this.totals.set(kind, (this.totals.get(kind) ?? 0) + 1);
    this.trace(`${kind} ${detail}`);
  }

  trace(text: string): void {
    const line = `${`${this.time.elapsedMs}`.padStart(8)} ${this.isCopy ? "(copy) " : ""}${text}`;
    this.#shared.digest.update(line);
    this.print?.(line);
  }

  /** The first broken rule ends the run. */
  demand(holds: unknown, rule: Rule, message: string): void {
    if (holds || this.violation) return;
    this.#shared.violation = { rule, message };
    this.trace(`BROKEN ${rule}: ${message}`);
  }

  /** Whether a fault with this probability strikes now. */
  strikes(probability: number): boolean {
    return this.stormy && probability > 0 && this.random.chance(probability);
  }

  /** Waits for longer than any request is delayed, and than a node ignores a repeated block. */
  async rest(): Promise<void> {
    const usualMs = this.shortestTimerMs;
    this.#shared.shortestTimerMs = 10_000;
    await this.time.sleep(61_000);
    this.#shared.shortestTimerMs = usualMs;
  }

  /** Equal for two runs only if they told the same story. */
  digest(): string {
    return this.#shared.digest.digest("hex");
  }

  #newChain(): Chain {
    const oldNode = this.random.chance(0.15);
    const confirmationMs = this.random.pick([0, 20, 300, 3000]);
    if (oldNode) this.note("run with an old node");
    if (this.setting.overNewYear) this.note("run over New Year");
    if (this.setting.maxSkewMs > 0) this.note("run with skewed clocks");
    return new Chain(this.time, { errorMessages: false, withholdHeaders: true, oldNode, confirmationMs });
  }
}

function highWaterInNewHome() {
  const marks = new Map<string, Mark>();
  return createHighWater({ read: (id) => marks.get(id) ?? null, write: (id, mark) => void marks.set(id, mark) });
}

import { createHash } from "node:crypto";
import { MIGRATIONS } from "../../lib/vault/db/schema.ts";
import { Chain } from "./chain.ts";
import { MemoryDatabase } from "./memory_database.ts";
import { Model } from "./model.ts";
import { Random } from "./random.ts";
import { Timeline } from "./timeline.ts";

/** The four rules, then the rest of the grant, the rebuild on a stale head, and what a call owes its caller. */
export type Rule = "once" | "caps" | "proof" | "settles" | "grant" | "rebuild" | "calls";
export type Violation = { rule: Rule; message: string };

/** Work gets twice as hard at this instant. */
const NEW_YEAR = Date.UTC(2026, 0, 1);
const SOME_DAY = Date.UTC(2025, 5, 1);
/** Accounts are funded before either. */
const FUNDING_DAY = Date.UTC(2025, 0, 1);

const profileDatabase = new MemoryDatabase(MIGRATIONS.join(";"));

/** Everything that one seed's run shares. Runs use the same two databases, so they cannot overlap. */
export class World {
  readonly random: Random;
  readonly time = new Timeline(FUNDING_DAY);
  readonly database = profileDatabase;
  readonly chain: Chain;
  readonly model = new Model(this);
  readonly totals = new Map<string, number>();
  readonly setting;
  /** While true, things go wrong. */
  stormy = false;
  diskFullUntilMs = 0;
  /** Timers may always fire late. Short ones do here, which spares the run most of its polling. */
  shortestTimerMs = 200;
  violation?: Violation;
  readonly #digest = createHash("sha256");

  constructor(seed: number, private readonly print?: (line: string) => void) {
    const random = this.random = new Random(seed);
    // Each run has a few kinds of trouble and lacks the rest, which reaches further than a little of everything.
    this.setting = {
      startsAt: random.chance(0.15) ? NEW_YEAR - random.between(1, 20_000) : SOME_DAY,
      maxSkewMs: random.pick([0, 0, 1500, 90_000]),
      networkFaultRate: random.pick([0, 0.05, 0.15, 0.3]),
      crashRate: random.pick([0, 0, 0.03, 0.1]),
      diskFaultRate: random.pick([0, 0, 0.04]),
      stallRate: random.pick([0.05, 0.3]),
      /** Payments are large, so that most need funds from several accounts. */
      gathers: random.chance(0.2),
      invoices: random.chance(0.15),
      /** The owner wants to be asked about every payment, and is at hand. */
      asks: random.chance(0.15),
      /** The node also tells the lies that no signature can expose. */
      perjury: random.chance(0.12),
    };
    const oldNode = random.chance(0.15);
    const confirmationMs = random.pick([0, 20, 300, 3000]);
    this.database.empty();
    this.chain = new Chain(this.time, { errorMessages: false, withholdHeaders: true, oldNode, confirmationMs });
    if (oldNode) this.note("run with an old node");
    if (this.setting.startsAt !== SOME_DAY) this.note("run over New Year");
    if (this.setting.maxSkewMs > 0) this.note("run with skewed clocks");
  }

  /** Counts an event, and adds it to the run's story. */
  note(kind: string, detail = ""): void {
    this.totals.set(kind, (this.totals.get(kind) ?? 0) + 1);
    this.trace(`${kind} ${detail}`);
  }

  trace(text: string): void {
    const line = `${`${this.time.elapsedMs}`.padStart(8)} ${text}`;
    this.#digest.update(line);
    this.print?.(line);
  }

  /** The first broken rule ends the run. */
  demand(holds: unknown, rule: Rule, message: string): void {
    if (holds || this.violation) return;
    this.violation = { rule, message };
    this.trace(`BROKEN ${rule}: ${message}`);
  }

  /** Whether a fault with this probability strikes now. */
  strikes(probability: number): boolean {
    return this.stormy && probability > 0 && this.random.chance(probability);
  }

  /** Waits for longer than any request is delayed, and than a node ignores a repeated block. */
  async rest(): Promise<void> {
    const usualMs = this.shortestTimerMs;
    this.shortestTimerMs = 10_000;
    await this.time.sleep(61_000);
    this.shortestTimerMs = usualMs;
  }

  /** Equal for two runs only if they told the same story. */
  digest(): string {
    return this.#digest.digest("hex");
  }
}

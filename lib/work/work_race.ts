import type { Clock } from "../core/clock.ts";
import { AttoError } from "../core/errors.ts";
import type { Hex } from "../protocol/hex.ts";
import { isValidWork, type WorkOrder } from "../protocol/work.ts";
import type { LocalSearches, WorkMode } from "./types.ts";

/** Local work this quick beats a round trip to any server. */
const QUICK_LOCAL_MS = 50;

/** How long the server has to itself in `auto` mode, with and without somebody waiting. */
export const STALL_MS = 5_000;
export const BACKGROUND_STALL_MS = 20_000;

export type WorkSuppliers = {
  mode(): WorkMode;
  remote(order: WorkOrder, signal: AbortSignal): Promise<Hex>;
  local: LocalSearches;
  clock: Clock;
};

type Supplier = "remote" | "local";

/** One search for one order, on the work server, on this machine, or on both. The first valid answer wins. */
export class WorkRace {
  readonly #outcome = Promise.withResolvers<Hex>();
  readonly #over = new AbortController();
  readonly #running = new Set<Supplier>();
  readonly #failed = new Set<Supplier>();
  readonly #suppliers: WorkSuppliers;
  readonly #id: string;
  readonly #order: WorkOrder;
  #background = true;
  #askedServerAt?: number;
  #cancelStallTimer = () => {};

  constructor(suppliers: WorkSuppliers, id: string, order: WorkOrder) {
    this.#suppliers = suppliers;
    this.#id = id;
    this.#order = order;
  }

  get work(): Promise<Hex> {
    return this.#outcome.promise;
  }

  /** Starts what the mode calls for. Called again, as for a retry, it gives a failed supplier another chance. */
  run({ background }: { background: boolean }): void {
    if (!background) this.setBackground(false);
    this.#failed.clear();
    this.#choose().catch((error) => this.stop(error));
  }

  setBackground(background: boolean): void {
    if (this.#background === background) return;
    this.#background = background;
    if (this.#running.has("local")) this.#tellLocal((local) => local.setBackground(this.#id, background));
  }

  stop(reason: unknown): void {
    this.#outcome.reject(reason);
    this.#finish();
  }

  /** The server gives no estimate, so the guess for it is as long again as it has taken so far. */
  async expectedMs(): Promise<number> {
    const { clock } = this.#suppliers;
    const serverMs = Math.max(STALL_MS, clock.now() - (this.#askedServerAt ?? clock.now()));
    const isLocal = this.#running.has("local") || this.#askedServerAt === undefined;
    return isLocal ? await this.#localMs() ?? serverMs : serverMs;
  }

  async #choose(): Promise<void> {
    const mode = this.#suppliers.mode();
    if (mode !== "auto") return this.#start(mode);
    if ((await this.#localMs() ?? Infinity) <= QUICK_LOCAL_MS) return this.#start("local");
    if (this.#over.signal.aborted) return;
    this.#start("remote");
    const { clock } = this.#suppliers;
    const stallsAt = this.#askedServerAt! + (this.#background ? BACKGROUND_STALL_MS : STALL_MS);
    this.#cancelStallTimer();
    this.#cancelStallTimer = clock.after(Math.max(0, stallsAt - clock.now()), () => this.#start("local"));
  }

  #start(supplier: Supplier): void {
    if (this.#over.signal.aborted || this.#running.has(supplier)) return;
    this.#running.add(supplier);
    this.#ask(supplier).then((work) => {
      this.#running.delete(supplier);
      this.#outcome.resolve(work);
      this.#finish();
    }, (error) => this.#fail(supplier, error)).catch((error) => this.stop(error));
  }

  async #ask(supplier: Supplier): Promise<Hex> {
    const { remote, local, clock } = this.#suppliers;
    if (supplier === "remote") this.#askedServerAt = clock.now();
    const work = supplier === "remote"
      ? await remote(this.#order, this.#over.signal)
      : await local.find(this.#id, this.#order, { background: this.#background });
    if (work === null) throw new AttoError("WORK_FAILED", "The search for proof of work was stopped. Try again.");
    if (isValidWork(this.#order, work)) return work.toUpperCase();
    throw new AttoError(
      "INVALID_WORK",
      `${supplier === "remote" ? "The work server" : "This computer"} gave proof of work that is not valid. ` +
        "Try again, or choose another source with `atto-mcp wallet configure --work`.",
    );
  }

  #fail(supplier: Supplier, cause: unknown): void {
    this.#running.delete(supplier);
    this.#failed.add(supplier);
    const other = supplier === "remote" ? "local" : "remote";
    if (this.#suppliers.mode() === "auto" && !this.#failed.has(other)) this.#start(other);
    if (this.#running.size > 0) return;
    this.stop(
      cause instanceof AttoError
        ? cause
        : new AttoError("WORK_FAILED", "Proof of work failed. Try again, or run doctor.", { cause }),
    );
  }

  #finish(): void {
    if (this.#over.signal.aborted) return;
    this.#over.abort();
    this.#cancelStallTimer();
    if (this.#running.has("local")) this.#tellLocal((local) => local.cancel(this.#id));
  }

  async #localMs(): Promise<number | undefined> {
    try {
      return await this.#suppliers.local.expectedMs(this.#order);
    } catch {
      return undefined;
    }
  }

  async #tellLocal(tell: (local: LocalSearches) => unknown): Promise<void> {
    try {
      await tell(this.#suppliers.local);
    } catch {
      // A port that has closed has no search left to change.
    }
  }
}

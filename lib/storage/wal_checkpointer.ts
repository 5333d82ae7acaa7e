const DELAY_MS = 1000;

/**
 * Moves commits from SQLite's log into the database. SQLite takes a lost or damaged log for a shorter one, which would
 * silently forget payments, so none is left lying about.
 */
export class WalCheckpointer {
  #timer?: ReturnType<typeof setTimeout>;
  #state: "unused" | "used" | "closed" = "unused";

  constructor(private readonly logPath: string, private readonly checkpoint: () => Promise<void>) {}

  soon(): void {
    if (this.#state === "closed" || this.#timer !== undefined) return;
    this.#state = "used";
    this.#timer = setTimeout(async () => {
      await this.#fold();
      this.#timer = undefined;
      // A reader in another process holds it up.
      if (this.#hasLog()) this.soon();
    }, DELAY_MS);
    Deno.unrefTimer(this.#timer);
  }

  /** A database that was never found sound, or written to, is left as it is. */
  async close(): Promise<void> {
    const wasUsed = this.#state === "used";
    this.#state = "closed";
    clearTimeout(this.#timer);
    if (wasUsed) await this.#fold();
  }

  async #fold(): Promise<void> {
    // The commits are safe in the log meanwhile.
    if (this.#hasLog()) await this.checkpoint().catch(() => {});
  }

  #hasLog(): boolean {
    try {
      return Deno.statSync(this.logPath).size > 0;
    } catch {
      return false;
    }
  }
}

import type { Amount } from "../protocol/amount.ts";
import { type Clock, MINUTE_MS } from "../core/clock.ts";
import { hasCode, toFailure } from "../core/errors.ts";
import type { Result, ToolName } from "../tools/types.ts";
import { type Movement, SHOWN_MOVEMENTS } from "../vault/owner_api.ts";

/** The least time between two looks at the node: after a change here, after a failure, and otherwise. */
export const REST_MS = { changed: 2000, failed: 15_000, quiet: MINUTE_MS };
/** Of the addresses whose balance has changed, so many have their history read at each look. */
const HISTORIES_PER_LOOK = 10;

export type CallTool = <Name extends ToolName>(name: Name, input: object) => Promise<Result<Name>>;

/** With a `problem`, `balance` is the last that was known. With neither, the first look is under way. */
export type ChainState = {
  balance?: Amount;
  pending?: Amount;
  addresses?: number;
  seenAt?: number;
  problem?: string;
};

/** What the node says, asked for only while the page is open and never waited for. */
export class ChainWatch {
  state: ChainState = {};
  /** How many looks have ended. Each may have written to the profile. */
  looks = 0;
  readonly #histories = new Map<string, { balanceRaw: string; movements: Movement[] }>();
  #last = { endedAt: -Infinity, mark: "", isUnfinished: false };
  #isLooking = false;

  constructor(private readonly call: CallTool, private readonly clock: Clock) {}

  get movements(): Movement[] {
    return [...this.#histories.values()].flatMap(({ movements }) => movements)
      .sort((a, b) => b.at - a.at).slice(0, 4 * SHOWN_MOVEMENTS);
  }

  /** Starts a look if one is due. `mark` changes with every payment, claim and newly seen pending payment. */
  nudge(mark: string): void {
    const { endedAt, isUnfinished } = this.#last;
    const hasChanged = isUnfinished || mark !== this.#last.mark;
    const restMs = this.state.problem ? REST_MS.failed : hasChanged ? REST_MS.changed : REST_MS.quiet;
    if (this.#isLooking || this.clock.now() - endedAt < restMs) return;
    this.#isLooking = true;
    void this.#look().catch((error) => {
      this.#fail(error);
      return true;
    }).then((isUnfinished) => {
      this.#last = { endedAt: this.clock.now(), mark, isUnfinished };
      this.#isLooking = false;
    });
  }

  #fail(error: unknown): void {
    this.state = { ...this.state, problem: toFailure(error).message };
    if (!hasCode(error, "RESTART_REQUIRED")) return;
    // What was read may be another network's.
    this.state = { problem: "The network or node was changed. Run `atto-mcp dashboard` again." };
    this.#histories.clear();
  }

  /** Returns whether some history is left for the next look. */
  async #look(): Promise<boolean> {
    const { total, pending, balances } = await this.call("balances_get", { all: true });
    this.state = { ...this.state, balance: total, pending, addresses: balances.length, seenAt: this.clock.now() };
    const changed = balances.filter(({ address, found, balance }) =>
      found && this.#histories.get(address)?.balanceRaw !== balance.raw
    );
    for (const { address, balance } of changed.slice(0, HISTORIES_PER_LOOK)) {
      this.#histories.set(address, { balanceRaw: balance.raw, movements: await this.#history(address) });
    }
    this.state = { ...this.state, problem: undefined };
    // With no server running, nothing else would see that an invoice has been paid or has expired.
    await this.call("invoice_list", {});
    this.looks++;
    return changed.length > HISTORIES_PER_LOOK;
  }

  async #history(address: string): Promise<Movement[]> {
    const { items } = await this.call("history_list", {
      addresses: [address],
      order: "newest",
      limit: SHOWN_MOVEMENTS,
    });
    return items.flatMap((entry): Movement[] => {
      if (!("blockType" in entry) || !entry.amount) return [];
      const { hash: key, timestamp: at, subjectAddress, amount, blockType } = entry;
      const direction = blockType === "SEND" ? "out" : "in";
      const madeBy = direction === "out" ? "elsewhere" : undefined;
      return [{ key, direction, at, address: subjectAddress, amount, status: "published", madeBy }];
    });
  }
}

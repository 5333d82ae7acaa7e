import { type Clock, HOUR_MS } from "./clock.ts";
import type { ErrorCode } from "./error_codes.ts";
import type { Failure } from "./errors.ts";
import { plainText } from "./plain_text.ts";

const LOG_WORDS = {
  node: ["The node has failed.", "The node answers again"],
  work: ["Proof of work has failed.", "Proof of work is being found again"],
  key: ["The key cannot be used.", "The key can be used again"],
  disk: ["The profile's disk has failed.", "The profile's disk takes writes again"],
  backup: ["The scheduled backup has failed.", "The scheduled backup is no longer failing"],
} as const;

/** How many failures of one part are logged in an hour. One more is logged when it has lasted until there is room. */
export const LOGGED_FAILURES_PER_HOUR = 20;

export type Part = keyof typeof LOG_WORDS;
/** A part is taken to be well until it is seen to fail. */
export type PartState = { ok: boolean; since: number; code?: ErrorCode };

type Entry = { failure: Failure | null; since: number; loggedDownAt?: number; logged: number[] };

/** What a server last saw of each thing that it depends on. It logs one line when a part fails or recovers. */
export class Health {
  /** Hears every report about the node, whether or not it changes anything. */
  onNodeReport?: (failure: Failure | null) => void;
  readonly #parts = new Map<Part, Entry>();

  constructor(private readonly clock: Clock, private readonly log: (line: string) => void) {
    for (const part of Object.keys(LOG_WORDS) as Part[]) {
      this.#parts.set(part, { failure: null, since: clock.now(), logged: [] });
    }
  }

  /** Null says that the part has just worked. */
  report(part: Part, failure: Failure | null): void {
    const entry = this.#parts.get(part)!;
    if (!entry.failure !== !failure) entry.since = this.clock.now();
    entry.failure = failure;
    this.logChanges();
    if (part === "node") this.onNodeReport?.(failure);
  }

  states(): Record<Part, PartState> {
    const states = [...this.#parts].map(([part, { failure, since }]) => {
      return [part, { ok: !failure, since, ...failure && { code: failure.code } }];
    });
    return Object.fromEntries(states);
  }

  logChanges(): void {
    const now = this.clock.elapsed();
    for (const [part, entry] of this.#parts) {
      const { failure, loggedDownAt } = entry;
      const [failed, recovered] = LOG_WORDS[part];
      if (!failure && loggedDownAt !== undefined) {
        entry.loggedDownAt = undefined;
        this.log(`${recovered}, after ${Math.round((now - loggedDownAt) / 1000)} s.`);
      } else if (failure && loggedDownAt === undefined) {
        entry.logged = entry.logged.filter((at) => now - at < HOUR_MS);
        if (entry.logged.length >= LOGGED_FAILURES_PER_HOUR) continue;
        entry.logged.push(entry.loggedDownAt = now);
        // The text may come from a sandbox.
        this.log(`${failed} ${failure.code}: ${plainText(failure.message)}`);
      }
    }
  }
}

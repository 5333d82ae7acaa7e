import { delay } from "../../core/clock.ts";
import type { Handler } from "../types.ts";

/** Other processes write events too, and polling is the only way to learn of theirs. */
const POLL_MS = 100;

export const eventsWait: Handler<"events_wait"> = async ({ cursor, types, waitMs = 0 }, { vault, clock, signal }) => {
  const endsAt = clock.elapsed() + waitMs;
  for (;;) {
    const page = await vault.pageOfEvents({ cursor, types: types?.length ? [...new Set(types)] : undefined });
    const leftMs = endsAt - clock.elapsed();
    if (page.events.length > 0 || page.rewound || leftMs <= 0 || signal.aborted) return page;
    cursor = page.cursor;
    await delay(clock, Math.min(POLL_MS, leftMs), signal);
  }
};

import { type Clock, delay } from "../core/clock.ts";
import { type Fetch, retryAfterMs } from "./http.ts";

/** A request waits this long at most, which leaves a lookup half of its time. */
const MAX_PAUSE_MS = 5000;

/**
 * A `fetch` that sends a server nothing until the time that its `Retry-After` named. A request sits out a short wait,
 * and is repeated if it was the one turned away. During a long wait it gets the server's status and the time left.
 *
 * Work is limited apart from the node, even on one host, and never waits here: its queue decides whose goes first.
 * A stream may be turned away only because too many are open, so that holds other requests for a short wait at most.
 */
export function heedRetryAfter(fetch: Fetch, clock: Clock): Fetch {
  const holds = new Map<string, { until: number; status: number }>();
  const hold = (scope: string, waitMs: number, status: number) => {
    const now = clock.now();
    for (const [old, { until }] of holds) if (until <= now) holds.delete(old);
    if (now + waitMs > (holds.get(scope)?.until ?? 0)) holds.set(scope, { until: now + waitMs, status });
  };
  return async (request) => {
    const { origin, pathname } = new URL(request.url);
    const [isWork, isStream] = [pathname.endsWith("/works"), pathname.endsWith("/stream")];
    const route = origin + pathname;
    const scopes = isWork ? [route] : [route, origin];
    const sendBy = clock.now() + (isWork ? 0 : MAX_PAUSE_MS);
    for (let waitedUntil = 0;;) {
      const [longest] = scopes.flatMap((scope) => holds.get(scope) ?? []).sort((a, b) => b.until - a.until);
      if (longest && longest.until > Math.max(clock.now(), waitedUntil)) {
        const { until, status } = longest;
        const leftMs = until - clock.now();
        if (until > sendBy) return new Response(null, { status, headers: { "retry-after": `${leftMs / 1000}` } });
        await delay(clock, leftMs, request.signal);
        request.signal.throwIfAborted();
        waitedUntil = until;
        continue;
      }
      const response = await fetch(request.clone());
      const waitMs = retryAfterMs(response, clock);
      if (waitMs === undefined) return response;
      response.body?.cancel().catch(() => {});
      if (isWork || isStream) hold(route, waitMs, response.status);
      if (!isWork) hold(origin, isStream ? Math.min(waitMs, MAX_PAUSE_MS) : waitMs, response.status);
    }
  };
}

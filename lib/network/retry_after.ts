import { type Clock, HOUR_MS, pause } from "../core/clock.ts";
import type { Fetch } from "./http.ts";

/** A request waits this long at most, which leaves a lookup half of its time. */
export const MAX_PAUSE_MS = 5000;
/** A server that names a later time is asked again after this long, so that one bad header cannot stop the wallet. */
const MAX_RETRY_AFTER_MS = HOUR_MS;
/** The header counts in whole seconds, so 0 means less than one. */
const MIN_RETRY_AFTER_MS = 250;

/** How long a 429 or a 503 asks its client to stay away. */
export function retryAfterMs({ status, headers }: Response, clock: Clock): number | undefined {
  const text = status === 429 || status === 503 ? headers.get("retry-after") : null;
  if (!text) return undefined;
  const serverNow = Date.parse(headers.get("date") ?? "") || clock.now();
  const waitMs = /^\d+(\.\d+)?$/.test(text) ? Math.ceil(Number(text) * 1000) : Date.parse(text) - serverNow;
  return Number.isNaN(waitMs) ? undefined : Math.min(Math.max(waitMs, MIN_RETRY_AFTER_MS), MAX_RETRY_AFTER_MS);
}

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
        await pause(clock, leftMs, request.signal);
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

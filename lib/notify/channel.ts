import { type Clock, deadline } from "../core/clock.ts";
import { AttoError } from "../core/errors.ts";
import { type Fetch, retryAfterMs } from "../network/http.ts";
import type { Message } from "../presenters/notifications.ts";
import type { Buttons } from "../vault/notify/buttons.ts";
import type { OutboxEvent } from "../vault/notify/outbox.ts";

/** Standard Webhooks advises 15 to 30 s. */
export const SEND_LIMIT_MS = 15_000;

/** Gives a `fetch` that reaches this URL's origin and no other. */
export type Connect = (url: string) => Connection | Promise<Connection>;
type Connection = Disposable & { fetch: Fetch };

/** A webhook is sent the event, and a person the message. */
export type Delivery = { event: OutboxEvent; message?: Message; buttons?: Buttons };

/** One destination, opened. A failure's message names no URL, topic or token. */
export type Channel = Disposable & {
  send(delivery: Delivery, signal: AbortSignal): Promise<void>;
  /** Yields the text of each press of a button, and undefined for any other sign of life, until the stream ends. */
  presses?(signal: AbortSignal): AsyncIterable<string | undefined>;
};

/** Posts JSON, and resolves if the answer is any 2xx. */
export async function post(
  { fetch, clock, signal }: { fetch: Fetch; clock: Clock; signal: AbortSignal },
  url: string,
  headers: Record<string, string>,
  body: string,
): Promise<void> {
  using limit = deadline(clock, SEND_LIMIT_MS, signal);
  const init = { method: "POST", headers: { "content-type": "application/json", ...headers }, body };
  const response = await fetch(new Request(url, { ...init, signal: limit.signal })).catch((error) => {
    if (!limit.signal.aborted) throw error;
    throw new AttoError("SERVER_UNAVAILABLE", `The server did not answer within ${SEND_LIMIT_MS / 1000} s.`);
  });
  if (!response.ok) throw refusal(response, clock);
}

export function refusal(response: Response, clock: Clock): AttoError {
  const { status } = response;
  const cause = isDenied(status)
    ? "denies access"
    : status === 429
    ? "is getting too many requests"
    : status >= 500
    ? "failed"
    : status >= 400
    ? "did not accept the request"
    : "redirects to another URL, which is not followed";
  const details = { httpStatus: status, retryAfterMs: retryAfterMs(response, clock) };
  return new AttoError("SERVER_UNAVAILABLE", `The server ${cause} (HTTP ${status}).`, { details });
}

export function isDenied(httpStatus: unknown): boolean {
  return httpStatus === 401 || httpStatus === 403;
}

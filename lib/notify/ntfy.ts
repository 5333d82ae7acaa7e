import { randomBytes } from "node:crypto";
import { type Clock, MINUTE_MS } from "../core/clock.ts";
import { AttoError } from "../core/errors.ts";
import { splitLines } from "../core/lines.ts";
import { chunksOf, type Fetch, KIB } from "../network/http.ts";
import type { Ntfy } from "../vault/db/destination_rows.ts";
import { type Channel, isDenied, post, refusal } from "./channel.ts";

/** A press that was made while no server ran still counts if one starts within this time. */
export const PRESS_LIFE_MINUTES = 30;
/** ntfy sends a keep-alive every 45 s. */
const SILENCE_MS = 2 * MINUTE_MS;
const MAX_LINE_BYTES = 16 * KIB;
const HIGH_PRIORITY = 4;
const LABELS = { approve: "Approve", reject: "Reject", freeze: "Freeze" };

/** 128 random bits. The prefix lets a server's access rules name all of our topics. */
export function newTopic(): string {
  return `atto-${randomBytes(16).toString("hex")}`;
}

/** The link that subscribes ntfy's Android app to the topic. */
export function subscribeLink({ url, topic }: Ntfy): string {
  const { host, protocol } = new URL(url);
  return `ntfy://${host}/${topic}${protocol === "http:" ? "?secure=false" : ""}`;
}

/** Whether the server refuses a post to this topic that has no token. */
export async function needsToken(url: string, topic: string, via: Parameters<typeof post>[0]): Promise<boolean> {
  try {
    await post(via, url, {}, JSON.stringify({ topic, message: "test" }));
    return false;
  } catch (error) {
    if (error instanceof AttoError && isDenied(error.details?.httpStatus)) return true;
    throw error;
  }
}

export function ntfyChannel(target: Ntfy, fetch: Fetch, clock: Clock): Pick<Channel, "send" | "presses"> {
  const { url, topic, token, buttons: replies } = target;
  const headers: Record<string, string> = token ? { authorization: `Bearer ${token}` } : {};
  const replyUrl = `${url}/${replies?.topic}`;
  return {
    // As JSON, since in a header a comma or semicolon in an agent's text could start a button of its own.
    send({ event, message, buttons }, signal) {
      const actions = buttons && Object.entries(buttons.secrets).map(([action, secret]) => ({
        action: "http",
        label: LABELS[action as keyof typeof LABELS],
        url: replyUrl,
        method: "POST",
        ...replies?.carryToken && { headers },
        body: secret,
        clear: true,
      }));
      const { title, body, isUrgent } = message!;
      // A repeat with the same sequence ID replaces the first message.
      const published = { topic, sequence_id: event.id, title, message: body, actions };
      const json = JSON.stringify({ ...published, ...isUrgent && { priority: HIGH_PRIORITY } });
      return post({ fetch, clock, signal }, url, headers, json);
    },

    async *presses(signal) {
      using stream = new DisposableStack();
      const hangUp = stream.adopt(new AbortController(), (controller) => controller.abort());
      const watchSilence = () => clock.after(SILENCE_MS, () => hangUp.abort());
      let stopWatching = watchSilence();
      stream.defer(() => stopWatching());
      const until = AbortSignal.any([signal, hangUp.signal]);
      const request = new Request(`${replyUrl}/json?since=${PRESS_LIFE_MINUTES}m`, { headers, signal: until });
      try {
        const response = await fetch(request);
        if (!response.ok) throw refusal(response, clock);
        for await (const line of splitLines(chunksOf(response, until), MAX_LINE_BYTES)) {
          stopWatching();
          stopWatching = watchSilence();
          if ("text" in line) yield pressIn(line.text);
        }
      } catch (error) {
        if (!until.aborted) throw error;
      }
    },
  };
}

function pressIn(line: string): string | undefined {
  try {
    const { event, message } = JSON.parse(line);
    return event === "message" && typeof message === "string" ? message : undefined;
  } catch {
    throw new AttoError("SERVER_UNAVAILABLE", "The server's answer is not ntfy's.");
  }
}

import { type Clock, systemClock } from "../core/clock.ts";
import type { Target } from "../vault/db/destination_rows.ts";
import { newEvent } from "../vault/notify/outbox.ts";
import type { Channel, Connect } from "./channel.ts";

const TEST_MESSAGE = {
  title: "atto-mcp test",
  body: "This is where you will hear of payments that wait for you. Nothing needs doing.",
};

export async function openChannel(target: Target, connect: Connect, clock: Clock): Promise<Channel> {
  if (target.kind === "desktop") return (await import("./desktop.ts")).desktopChannel;
  const outbound = await connect(target.url);
  const channel = target.kind === "ntfy"
    ? (await import("./ntfy.ts")).ntfyChannel(target, outbound.fetch, clock)
    : (await import("./webhook.ts")).webhookChannel(target, outbound.fetch, clock);
  return { ...channel, [Symbol.dispose]: () => outbound[Symbol.dispose]() };
}

/** Sends at once, past the outbox. It throws if the destination does not take the test. */
export async function sendTest(target: Target, connect: Connect, signal: AbortSignal): Promise<void> {
  using channel = await openChannel(target, connect, systemClock);
  await channel.send({ event: newEvent("notify.test", systemClock.now(), {}), message: TEST_MESSAGE }, signal);
}

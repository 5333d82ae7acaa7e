import { delay, systemClock } from "../../core/clock.ts";
import { quotedId } from "../../presenters/quoting.ts";
import type { ReceiveEvent } from "../../workflows/receiving/receiver.ts";
import { currentProfile, describeIncoming, loadKey, obstacleToReceiving } from "../../vault/owner_api.ts";
import type { Command } from "../command.ts";
import type { Context } from "../context.ts";
import { green, yellow } from "../layout.ts";
import { fitted, print, remark } from "../print.ts";
import { atto, failureText, time } from "../views/values.ts";

const LOOK_EVERY_MS = 500;
const RUNNING = "Receiving whatever arrives. Press Ctrl+C to stop.";

export const commands: Command[] = [{
  words: "wallet receive",
  summary: "Receive payments as they arrive, until Ctrl+C",
  details: "On a terminal it works even if automatic receiving is off. With `--json` it prints a line for each " +
    "event, without the `result` wrapper. The line's `event` is `pending`, `receiving`, `received`, " +
    "`retry`, `skipped` or `reconnecting`, and a payment to an invoice has that invoice's ID in " +
    "`invoice`.",
  examples: ["wallet receive", "--json wallet receive"],
  run: receive,
}];

async function receive(context: Context): Promise<null> {
  const ctx = context.isTerminal
    ? await context.provenOwner()
    : { vault: await context.vault(), principal: context.principal };
  const { settings } = await currentProfile(ctx.vault);
  const look = () => obstacleToReceiving(ctx, settings);
  const refusal = await look();
  if (refusal) throw refusal;
  await loadKey(ctx);

  let printed = Promise.resolve();
  const report = async (event: ReceiveEvent) => {
    const about = event.event === "reconnecting" ? {} : await describeIncoming(ctx, event.index, event.sendHash);
    const line = about && (context.json ? JSON.stringify({ ...event, ...about }) : eventLine(event, about.invoice));
    if (line) await print(context.json ? line : fitted(line));
  };
  // A failure to print is met in the loop below.
  const onReceiveEvent = (event: ReceiveEvent) => void (printed = printed.then(() => report(event))).catch(() => {});
  const session = await context.session({ onReceiveEvent });
  using _permit = context.isTerminal ? await context.permit({ intent: "receive" }) : null;
  await session.sandbox.startReceiving();
  remark(RUNNING);
  let heldBy: string | undefined;
  while (!context.signal.aborted) {
    session.ended.throwIfAborted();
    const now = await look();
    if (now?.code !== heldBy) remark(now ? yellow(`Paused: ${failureText(now)}`) : RUNNING);
    heldBy = now?.code;
    await delay(systemClock, LOOK_EVERY_MS, context.signal);
    await printed;
  }
  return null;
}

function eventLine(news: ReceiveEvent, invoice?: string): string | undefined {
  const cause = news.error ? ` ${failureText(news.error)}` : "";
  const now = time(systemClock.now());
  if (news.event === "reconnecting") return `${now}  ${yellow("Reconnecting")} in ${news.delayMs / 1000} s.${cause}`;
  const verb = { pending: "Pending", received: green("Received"), retry: yellow("Will retry"), skipped: "Skipped" };
  if (news.event === "receiving") return undefined;
  const receiver = invoice === undefined ? `${news.address}, index ${news.index}` : `invoice ${quotedId(invoice)}`;
  return `${now}  ${verb[news.event]} ${atto(news.amount.raw)} for ${receiver}.${cause}`;
}

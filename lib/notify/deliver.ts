// Serves one destination: sends what is due, and listens for presses while it has buttons that are out. It shares only
// the database with payments, and holds no transaction while it waits for a server.

import { Backoff } from "../core/backoff.ts";
import { delay } from "../core/clock.ts";
import { toFailure, traceUnforeseen } from "../core/errors.ts";
import { DEFAULT_AGENT } from "../core/principal.ts";
import { lastReceipt } from "../vault/audit/receipts.ts";
import { type CallContext, noting, reading, type Vault } from "../vault/context.ts";
import { type Destination, readDestination } from "../vault/db/destination_rows.ts";
import { onBehalfOf } from "../vault/db/ownership.ts";
import { awaitsPress, issueButtons, pressButton } from "../vault/notify/buttons.ts";
import type { Concern } from "../vault/notify/concerns.ts";
import { changeState } from "../vault/notify/destinations.ts";
import { type Due, newEvent, Outbox } from "../vault/notify/outbox.ts";
import type { Channel, Connect, Delivery } from "./channel.ts";
import { openChannel } from "./open_channel.ts";
import { readPrice } from "../vault/db/prices.ts";

const POLL_MS = 250;
/** Some concerns come with time alone, and leave no receipt. */
const REFRESH_MS = 10_000;
const FIRST_REST_MS = 1000;
const LONGEST_REST_MS = 30_000;

export type DeliveryOptions = { connect: Connect; signal: AbortSignal; once?: boolean };

const words = () => import("../presenters/notifications.ts");

/**
 * Returns when the signal aborts or the destination is removed, and with `once` also when nothing more is due. The
 * caller holds the destination's lock.
 */
export async function deliver(
  vault: Vault,
  { id, target }: Pick<Destination, "id" | "target">,
  { connect, signal, once }: DeliveryOptions,
): Promise<void> {
  const { clock } = vault;
  // An owner's principal reads every agent's events.
  const ctx: CallContext = { vault, principal: { actor: "owner", client: id } };
  const outbox = new Outbox(ctx, id);
  await using open = new AsyncDisposableStack();
  let opening: Promise<Channel> | undefined;
  const channel = () => opening ??= openChannel(target, connect, clock).then((opened) => open.use(opened));
  let listener: { stop: AbortController; ended: Promise<void> } | undefined;
  const stopListening = async () => {
    listener?.stop.abort();
    await listener?.ended;
    listener = undefined;
  };
  let [refreshedAt, restUntil, restMs] = [-Infinity, 0, FIRST_REST_MS];

  try {
    while (!signal.aborted) {
      const { seq } = await vault.database.read(lastReceipt);
      if (!outbox.hasRead(seq) || clock.elapsed() - refreshedAt >= REFRESH_MS) {
        await outbox.refresh();
        refreshedAt = clock.elapsed();
      }
      const now = await reading(ctx, async (tx) => {
        const destination = await readDestination(tx.sql, id);
        if (!destination) return undefined;
        const due = clock.elapsed() >= restUntil ? await outbox.next(tx, destination) : undefined;
        return { destination, due, listens: await awaitsPress(tx, destination) };
      });
      if (!now || (once && !now.due)) return;
      if (!now.listens || once) await stopListening();
      else if (!listener) {
        const stop = new AbortController();
        listener = { stop, ended: listen(ctx, id, await channel(), stop.signal).catch(traceUnforeseen) };
      }
      if (!now.due) {
        await delay(clock, POLL_MS, signal);
        continue;
      }
      const delivery = await prepare(ctx, now.destination, now.due);
      const failure = await (await channel()).send(delivery, signal).then(() => undefined, toFailure);
      if (!failure) {
        await outbox.delivered(now.due);
        restMs = FIRST_REST_MS;
      } else if (!signal.aborted) {
        await outbox.failed(now.due, failure.message);
        // A server that is down is not tried once for each thing in the outbox.
        restUntil = clock.elapsed() + Math.max(restMs, Number(failure.details?.retryAfterMs ?? 0));
        restMs = Math.min(2 * restMs, LONGEST_REST_MS);
      }
    }
  } finally {
    await stopListening();
  }
}

async function prepare(ctx: CallContext, destination: Destination, { event, isLastForNow }: Due): Promise<Delivery> {
  if (destination.target.kind === "webhook") return { event };
  const concern = event as unknown as Concern;
  const payment = concern.type === "payment.waiting" ? concern.data : undefined;
  const [{ describeConcern }, { readPayee }] = await Promise.all([words(), import("../vault/accounts/payees.ts")]);
  // The secrets are stored first, so that a press can never come before them.
  const buttons = payment && await noting(ctx, (tx) => issueButtons(tx, destination, payment));
  return await reading(ctx, async (tx) => {
    const payee = payment && await readPayee(onBehalfOf(tx, payment.agent ?? DEFAULT_AGENT), payment.destination);
    const setting = {
      directory: ctx.vault.directory,
      profile: tx.profile,
      payee,
      price: await readPrice(tx),
      isLastForNow,
    };
    return { event, buttons, message: describeConcern(concern, { ...setting, buttonsExpireAt: buttons?.expiresAt }) };
  });
}

async function listen(ctx: CallContext, id: string, channel: Channel, signal: AbortSignal): Promise<void> {
  const { vault } = ctx;
  const backoff = new Backoff();
  let noted: string | null | undefined;
  const note = async (listenFailure: string | null) => {
    if (noted !== listenFailure) await noting(ctx, (tx) => changeState(tx, id, { listenFailure }));
    noted = listenFailure;
  };
  while (!signal.aborted) {
    try {
      for await (const secret of channel.presses!(signal)) {
        backoff.reset();
        await note(null);
        const press = secret && await pressButton(vault, id, secret);
        if (!press) continue;
        const message = (await words()).describePress(press, vault.directory);
        // The next press does not wait for this reply. It has its own signal, because the listener stops after the last
        // button has been pressed.
        const reply = { event: newEvent("button.pressed", vault.clock.now(), {}), message };
        channel.send(reply, new AbortController().signal).catch(() => {});
      }
    } catch (error) {
      await note(toFailure(error).message).catch(() => {});
    }
    await backoff.wait(vault.clock, signal);
  }
}

import { deadline, delay } from "../core/clock.ts";
import { traceUnforeseen } from "../core/errors.ts";
import { lastReceipt } from "../vault/audit/receipts.ts";
import { type CallContext, reading, type Vault } from "../vault/context.ts";

/** A client's opening exchange is over by then, and so are most commands. */
const START_DELAY_MS = 500;
/** How long a command stays to tell the owner. What is left then is sent by the next server or command. */
export const FLUSH_LIMIT_MS = 3000;
const NEEDS_OWNER = ["payment.waiting", "proposal.waiting", "wallet.frozen", "wallet.paused"] as const;

async function deliver(vault: Vault, signal: AbortSignal, once = false): Promise<void> {
  if (signal.aborted) return;
  const connect = async (url: string) => (await import("./outbound.ts")).createOutbound(url);
  await (await import("../notify/deliverer.ts")).runDeliverer(vault, { connect, signal, once });
}

/** Delivers the profile's notifications until the result is disposed, which must be before the vault is closed. */
export function startNotifications(vault: Vault): AsyncDisposable {
  const stop = new AbortController();
  const running = delay(vault.clock, START_DELAY_MS, stop.signal).then(() => deliver(vault, stop.signal))
    .catch(traceUnforeseen);
  return { [Symbol.asyncDispose]: () => (stop.abort(), running) };
}

/**
 * For an agent's command, which may run with no server. Call the result when the command is over: if the command has
 * left something that needs the owner, it sends what is due. It never rejects.
 */
export async function notifyAfterCommand(ctx: CallContext): Promise<() => Promise<void>> {
  const { vault } = ctx;
  const newest = async () => (await vault.database.read(lastReceipt)).seq;
  const afterSeq = await newest().catch(() => Infinity);
  const flush = async () => {
    if (await newest() <= afterSeq) return;
    const { readEvents } = await import("../vault/audit/public_events.ts");
    const { events } = await reading(ctx, (tx) => readEvents(tx, { afterSeq, types: NEEDS_OWNER, limit: 1 }));
    using limit = deadline(vault.clock, FLUSH_LIMIT_MS);
    if (events.length > 0) await deliver(vault, limit.signal, true);
  };
  return () => flush().catch(traceUnforeseen);
}

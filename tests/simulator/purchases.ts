import type { Result } from "../../lib/tools/types.ts";
import { KEYS, ownId } from "./cast.ts";
import type { Order } from "./model.ts";
import { isUnfinished } from "./owner.ts";
import { type Machine, Process } from "./process.ts";
import { LONGEST_HOLD_MS } from "./sellers.ts";
import type { World } from "./world.ts";

// Purchases through `paid_fetch`, and how they must end.

/** Buys, and holds the answer against the ledger. */
export async function buy(world: World, process: Process, order: Order, signal?: AbortSignal) {
  const { model } = world;
  const { requestId, amountRaw, budget } = order;
  const { url } = world.sellers.get(requestId)!;
  const input = {
    url,
    requestId: ownId(order),
    // Once the ID is bound to a price, that alone must stop a higher one.
    maxAmount: `${order.isPriceBound ? 2n * amountRaw : amountRaw}`,
    unit: "RAW",
    reason: `by ${order.agent} at ${world.time.elapsedMs}`,
    ...(budget && { budget }),
  };
  const { result, error } = await process.call<Result<"paid_fetch">>("paid_fetch", input, signal);
  if (error?.code === "APPROVAL_REQUIRED") order.isPriceBound = true;
  const payment = result?.payment;
  if (result) {
    world.note(`answer with a payment that is ${payment?.status}`, requestId);
    const isOwn = JSON.parse(result.body).sold === new URL(url).pathname &&
      order.blocks.some(({ hash }) => hash === payment?.hash);
    world.demand(isOwn, "apart", `${requestId} got the answer or the receipt of another purchase`);
  }
  const paid = model.paymentsOf(order);
  if (payment?.status === "paid" || error?.code === "PAID_NO_ANSWER") {
    const isTrue = paid.some(({ hash }) => hash === (payment ?? error?.details)?.hash);
    model.demandUnlessDeceived(isTrue, order, "calls", `${requestId} was reported paid by a block not on the ledger`);
  } else if (payment?.status === "voided" || error?.code === "REQUEST_FAILED") {
    model.demandUnlessDeceived(model.isDead(order), order, "proof", `${requestId} was reported void, but may be paid`);
  }
  return { result, error };
}

/** A server that is only left running must end every purchase, with no retry, and leave no trace of a voiding. */
export async function checkPurchases(machine: Machine): Promise<void> {
  const { world } = machine;
  const { chain, model, setting, time } = world;
  const server = new Process(machine, "server", { actor: "agent", client: "server" });
  server.wallet.receiver.start();
  // A clock that was ahead may have dated a purchase up to one more hold into the future.
  const untilMs = time.elapsedMs + 2 * (LONGEST_HOLD_MS + setting.maxSkewMs);
  const findOpen = () => model.orders.values().find((order) => order.purchase && isUnfinished(order));
  while (findOpen() && time.elapsedMs < untilMs) await world.rest();
  await world.rest();
  server.kill();
  world.demand(!findOpen(), "buys", `${findOpen()?.requestId} still holds its account`);
  // One copy cannot tell the other's voiding from a choice, and a false word hides which block won.
  if (setting.copy || setting.perjury) return;
  for (const [index, publicKey] of KEYS.entries()) {
    const changes = chain.blocksOf(publicKey).flatMap(({ hash, block }) =>
      "representativePublicKey" in block ? [{ hash, representative: block.representativePublicKey }] : []
    );
    const chosen = changes.findLast(({ hash }) => !model.voidings.has(hash));
    if (chosen === changes.at(-1)) continue;
    const isBack = chosen!.representative === changes.at(-1)!.representative;
    world.demand(isBack, "buys", `A voiding has left account ${index} with another representative`);
    world.note("representative put back", `${index}`);
  }
}

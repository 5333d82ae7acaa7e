import { toFailure } from "../core/errors.ts";
import type { Fetch } from "../network/http.ts";
import { type Ledger, openLedger, serveLedger } from "./ledger.ts";
import type { Served } from "./serve.ts";
import type { Order, Report } from "./start.ts";

const thread = self as unknown as { onmessage(event: MessageEvent<Order>): void; postMessage(report: Report): void };
let ledger: Ledger | undefined;
let server: Served | undefined;

async function obey(order: Order): Promise<Report> {
  if (order === "close") {
    await server?.close();
    await ledger?.close();
    return "closed";
  }
  // A wallet remembers what was confirmed, so the ledger must not forget it in a power cut.
  ledger = await openLedger({ path: order.path, durable: true });
  if (order.fund) await ledger.faucet(order.fund.publicKey, order.fund.amountRaw, { once: true });
  server = serveLedger({ handle: withShop(ledger.handle) });
  return { url: server.url };
}

/** The paid API shares the ledger's port, and is loaded at its first request. */
function withShop(node: Fetch): Fetch {
  let shop: Promise<Fetch> | undefined;
  return async (request) => {
    if (!new URL(request.url).pathname.startsWith("/shop")) return await node(request);
    shop ??= import("./shop.ts").then(({ createShop }) => createShop(node));
    return await (await shop)(request);
  };
}

thread.onmessage = async ({ data }) => {
  try {
    thread.postMessage(await obey(data));
  } catch (error) {
    await ledger?.close();
    thread.postMessage({ failure: toFailure(error) });
  }
};

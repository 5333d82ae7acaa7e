import { once } from "node:events";
import { connect, createServer } from "node:net";
import { parseAddress } from "../../lib/protocol/address.ts";
import { FIRST_INVOICE_INDEX } from "../../lib/protocol/invoice_indexes.ts";
import { claimBlock } from "../../lib/protocol/next_block.ts";
import { publishElsewhere } from "./other_wallet.ts";
import { isPublish } from "./test_node.ts";
import { atto, eventually, keyAt } from "./wallet.ts";

export const invoiceIndex = (number) => FIRST_INVOICE_INDEX + number;

export const pay = (wallet, { address }, amount) => wallet.node.ledger.faucet(parseAddress(address), atto(amount));

export const balanceAt = async ({ node }, index) => (await node.ledger.account(keyAt(index)))?.balance ?? 0n;

export const reaches = (wallet, index, amount) =>
  eventually(async () => await balanceAt(wallet, index) === atto(amount), 60_000);

/** Another copy of the wallet receives the oldest payment that is pending for an index. */
export async function claimElsewhere({ node: { ledger } }, index) {
  const [receivable] = await ledger.receivables(keyAt(index));
  return await publishElsewhere(ledger, index, (at) => claimBlock(at, receivable, keyAt(index), Date.now()));
}

/** Hands each published block to `fault` first. It answers in the node's place, or returns undefined. */
export function interceptBlocks({ node }, fault) {
  node.intercept = async (request, pass) => {
    return isPublish(request) && await fault((await request.clone().json()).block, pass) || await pass();
  };
}

/**
 * Stands in front of the node, and counts the streams of pending payments that are open at once and the most addresses
 * in one request. It works on the sockets, since a server need not notice when the client of a silent stream leaves.
 */
export async function startMeter({ node }) {
  const streams = new Set();
  const meter = { streams, mostOpen: 0, largestBatch: 0 };
  node.intercept = async (request, pass) => {
    const { addresses = [] } = request.method === "POST" ? await request.clone().json() : {};
    meter.largestBatch = Math.max(meter.largestBatch, addresses.length);
    return await pass();
  };
  const relay = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ port: Number(new URL(node.url).port), host: "127.0.0.1", noDelay: true });
    client.pipe(upstream).pipe(client);
    for (const [one, other] of [[client, upstream], [upstream, client]]) {
      for (const event of ["end", "error", "close"]) one.on(event, () => other.destroy());
    }
    for (const event of ["end", "error", "close"]) client.on(event, () => streams.delete(client));
    client.on("data", (bytes) => {
      if (!bytes.includes("/receivables/stream")) return;
      streams.add(client);
      // Later, since sockets that are ready together are read in any order, and an ending may still be unread.
      setTimeout(() => meter.mostOpen = Math.max(meter.mostOpen, streams.size), 10);
    });
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  return Object.assign(meter, {
    url: `http://127.0.0.1:${relay.address().port}`,
    [Symbol.dispose]: () => relay.close(),
  });
}

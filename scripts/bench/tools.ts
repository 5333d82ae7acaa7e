// Every tool through a real client. Each column changes one thing from the first.

import { table } from "../../lib/cli/layout.ts";
import { parseAddress } from "../../lib/protocol/address.ts";
import type { ToolName } from "../../lib/tools/types.ts";
import { addressAt, atto, caps, keyAt, stranger } from "../../tests/support/wallet.ts";
import { approvedSeller } from "./purchases.ts";
import {
  type Agent,
  figure,
  newPayment,
  residentMib,
  type Rig,
  type Shape,
  startRig,
  time,
  untilWorkReady,
} from "./rig.ts";

const RUNS = 7;

export const SHAPES: Record<string, Shape> = {
  "empty": {},
  "1,000 payments": { payments: 1000 },
  "100,000 payments": { payments: 100_000 },
  "100 addresses": { addresses: 100 },
  "node at 50 ms": { latencyMs: 50 },
};

type Inputs = Record<Exclude<ToolName, `x402_${string}`>, object | (() => object | Promise<object>)>;

/** In the order that they are run: freezing comes last. */
async function inputsFor({ node, allow }: Rig, agent: Agent, newPurchase: () => object): Promise<Inputs> {
  const { hash, requestId } = await agent.ok("send", newPayment());
  const signed = await agent.ok("message_sign", { index: 0, message: "hello" });
  const pending = async () => {
    const sendHash = await node.ledger.faucet(keyAt(0), atto(1));
    await untilWorkReady(agent);
    return sendHash;
  };
  const whenReady = (input: () => object) => () => untilWorkReady(agent).then(input);
  const label = async () => await agent.ok("labels_set", { address: stranger(), label: crypto.randomUUID() });
  const watch = async () => ({ id: (await agent.ok("watch_start", { event: "entry", hash })).id });
  const invoice = async () => ({ id: (await agent.ok("invoice_create", { id: "bench", amount: "1" })).invoice.id });
  const question = async () => {
    const order = newPayment();
    await allow({ askAbove: { amount: "0", unit: "RAW" } });
    await agent.fails("APPROVAL_REQUIRED", "send", order);
    await allow({ askAbove: null });
    return { requestId: order.requestId };
  };
  let index = (await agent.ok("address_list", { brief: false })).addresses.length;
  const overpaid = async () => {
    const { invoice: { id, address } } = await agent.ok("invoice_create", { id: crypto.randomUUID(), amount: "1" });
    await node.ledger.faucet(parseAddress(address), atto(2));
    await agent.ok("invoice_get", { id, waitMs: 10_000 });
    return await whenReady(() => ({ id }))();
  };
  const spare = async () => {
    const { addresses } = await agent.ok("address_list", { brief: false });
    const active = addresses.filter((saved: { active: boolean }) => saved.active);
    if (active.length > 1) await agent.ok("address_deactivate", { index: active.at(-1).index });
    return {};
  };
  return {
    wallet_status: {},
    address_list: {},
    account_get: {},
    balances_get: {},
    transaction_get: { hash },
    entry_get: { hash },
    representative_weight: { address: addressAt(0) },
    send: whenReady(newPayment),
    paid_fetch: whenReady(newPurchase),
    send_preview: newPayment,
    representative_change: whenReady(() => ({ representative: stranger() })),
    history_list: { order: "newest" },
    events_wait: {},
    pool_get: {},
    journal_list: {},
    spending_summary: {},
    journal_get: { requestId },
    receive: async () => ({ hash: await pending() }),
    receive_all: () => pending().then(() => ({})),
    receivables_list: () => pending().then(() => ({})),
    limits_get: {},
    limits_propose: { policy: caps(1, 2) },
    labels_set: () => ({ address: stranger(), label: crypto.randomUUID() }),
    labels_get: { index: 0 },
    labels_list: {},
    labels_remove: async () => ({ address: (await label()).address }),
    metrics_get: {},
    price_quote: { amount: "1" },
    terms_get: {},
    terms_accept: { version: (await agent.ok("terms_get")).version, accepted: true },
    message_sign: { index: 0, message: "hello" },
    message_verify: { address: signed.address, message: "hello", signature: signed.signature },
    audit_list: {},
    audit_verify: {},
    wallet_configure: () => ({ representative: stranger() }),
    address_derive: () => ({ index: ++index }),
    address_add: spare,
    address_activate: () => spare().then(() => ({ index: ++index })),
    address_deactivate: async () => ({ index: (await spare().then(() => agent.ok("address_add"))).index }),
    watch_start: { event: "entry", hash },
    watch_list: {},
    watch_read: watch,
    watch_stop: watch,
    invoice_create: () => ({ id: crypto.randomUUID(), amount: "1" }),
    invoice_get: invoice,
    invoice_list: {},
    invoice_cancel: invoice,
    invoice_refund: overpaid,
    send_batch: () => ({ batchId: crypto.randomUUID(), payments: [{ destination: stranger(), amount: "0.001" }] }),
    send_cancel: question,
    doctor: {},
    wallet_lock: {},
    wallet_freeze: {},
  };
}

export async function benchTools(): Promise<void> {
  const rows = new Map<string, string[]>();
  const note = (name: string, cell: string) => rows.set(name, [...rows.get(name) ?? [], cell]);
  for (const shape of Object.values(SHAPES)) {
    await using rig = await startRig(shape);
    await using seller = await approvedSeller(rig);
    const agent = await rig.agent();
    for (const [tool, input] of Object.entries(await inputsFor(rig, agent, seller.newPurchase))) {
      const runs = tool === "doctor" || tool === "audit_verify" ? 1 : RUNS;
      const prepare = () => typeof input === "function" ? input() : input;
      const { ms, requests } = await time(rig.node, runs, (given) => agent.ok(tool, given), prepare);
      note(tool, `${figure(ms)} / ${requests}`);
    }
    note("MiB afterwards", figure(residentMib(agent)));
  }
  const header = ["ms / requests", ...Object.keys(SHAPES)];
  console.log(table([...rows].map(([name, cells]) => [name, ...cells]), { header, right: [1, 2, 3, 4, 5] }));
}

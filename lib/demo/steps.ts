import { parseAddress, toAddress } from "../protocol/address.ts";
import { formatAtto, parseAmount, sum } from "../protocol/amount.ts";
import { delay, systemClock } from "../core/clock.ts";
import { AttoError, hasCode } from "../core/errors.ts";
import { toHex } from "../protocol/hex.ts";
import { PLAYGROUND_SITE } from "../protocol/sites.ts";
import { PLAY_FUNDS_RAW } from "../runtime/endpoints.ts";
import type { DemoSession } from "./session.ts";

/** `call` is what the agent asked, and `lines` what came of it. */
export type Step = { title: string; call: string; lines: string[] };

const WAIT_LIMIT_MS = 30_000;
const POLL_MS = 100;
const [GIFT, PRICE, TOO_MUCH, BILL] = ["25", "2.5", "50", "4"];
const [PAYMENT_ID, PURCHASE_ID] = ["coffee-1", "fortune-1"];

const raw = (atto: string) => parseAmount(atto, "ATTO");
const short = (text: string) => `${text.slice(0, 16)}…${text.slice(-6)}`;

function expect(isSo: unknown, what: string): asserts isSo {
  if (!isSo) throw new AttoError("DEMO_FAILED", `The demo expected ${what}, which did not happen.`);
}

/** Each step is checked, against the ledger where money moves, before it is told. */
export async function* runSteps(session: DemoSession): AsyncGenerator<Step> {
  const shop = toAddress(toHex(crypto.getRandomValues(new Uint8Array(32))));
  yield await fundsArrive(session);
  yield* payTwice(session, shop);
  yield await overTheLimit(session, shop);
  yield* getPaid(session);
  yield await buyFromApi(session);
  yield await readJournal(session);
}

async function untilBalance({ call }: DemoSession, expectedRaw: bigint): Promise<string> {
  const giveUpAt = systemClock.now() + WAIT_LIMIT_MS;
  while (BigInt((await call("balances_get", { index: 0 })).total.raw) !== expectedRaw) {
    expect(systemClock.now() < giveUpAt, `a balance of ${formatAtto(expectedRaw)} ATTO`);
    await delay(systemClock, POLL_MS);
  }
  return formatAtto(expectedRaw);
}

async function expectPaidOnce({ ledger }: DemoSession, shop: string): Promise<string> {
  const amounts = (await ledger.receivables(parseAddress(shop))).map(({ amount }) => amount);
  expect(amounts.length === 1 && sum(amounts) === raw(PRICE), `the shop to hold one payment of ${PRICE} ATTO`);
  return `The ledger shows one payment of ${PRICE} ATTO to the shop.`;
}

async function fundsArrive(session: DemoSession): Promise<Step> {
  const before = await untilBalance(session, PLAY_FUNDS_RAW);
  const { address } = (await session.call("balances_get", { index: 0 })).balances[0]!;
  await session.ledger.faucet(parseAddress(address), raw(GIFT));
  const after = await untilBalance(session, PLAY_FUNDS_RAW + raw(GIFT));
  return {
    title: "Funds arrive and are received",
    call: "balances_get",
    lines: [`Someone sent ${GIFT} ATTO to ${short(address)}.`, `The balance went from ${before} to ${after} ATTO.`],
  };
}

async function* payTwice(session: DemoSession, shop: string): AsyncGenerator<Step> {
  const pay = () => session.call("send", { destination: shop, amount: PRICE, requestId: PAYMENT_ID, reason: "Coffee" });
  const call = `send ${PRICE} ATTO to ${short(shop)}, requestId ${PAYMENT_ID}`;
  const { hash } = await pay();
  expect(await session.ledger.transaction(hash), "the payment to be on the ledger");
  const confirmed = `Confirmed in block ${short(hash)}.`;
  yield { title: "The agent pays a shop", call, lines: [confirmed, await expectPaidOnce(session, shop)] };

  expect((await pay()).hash === hash, "the retry to answer with the same block");
  const same = `The answer is the same block, ${short(hash)}.`;
  yield { title: "The same request again pays nothing", call, lines: [same, await expectPaidOnce(session, shop)] };
}

async function overTheLimit(session: DemoSession, shop: string): Promise<Step> {
  const refusal: unknown = await session.call("send", { destination: shop, amount: TOO_MUCH, requestId: "splurge" })
    .catch((error) => error);
  expect(hasCode(refusal, "SPENDING_LIMIT"), "the payment over the limit to be refused");
  await expectPaidOnce(session, shop);
  return {
    title: "A payment over the owner's limit is refused",
    call: `send ${TOO_MUCH} ATTO to ${short(shop)}, requestId splurge`,
    lines: [`${refusal.code}: ${refusal.message}`],
  };
}

async function* getPaid(session: DemoSession): AsyncGenerator<Step> {
  const id = "order-17";
  let { invoice } = await session.call("invoice_create", { id, amount: BILL, memo: "One report" });
  expect(invoice.status === "open", "a new invoice to be open");
  const call = `invoice_create ${id} for ${BILL} ATTO`;
  yield {
    title: "The agent bills a customer",
    call,
    lines: ["The invoice is open, on an address of its own:", invoice.uri],
  };

  const hash = await session.ledger.faucet(parseAddress(invoice.address), raw(BILL));
  ({ invoice } = await session.call("invoice_get", { id, waitMs: WAIT_LIMIT_MS }));
  expect(invoice.status === "paid" && invoice.payments[0]?.hash === hash, "the invoice to be paid");
  const balance = await untilBalance(session, PLAY_FUNDS_RAW + raw(GIFT) - raw(PRICE) + raw(BILL));
  yield {
    title: "The customer pays",
    call: `invoice_get ${id}, waiting for a change`,
    lines: [
      `Paid: ${invoice.received.atto} ATTO from ${short(invoice.payments[0].payer)}.`,
      `The money moved on to the main account, which holds ${balance} ATTO.`,
    ],
  };
}

async function buyFromApi({ call, ledger }: DemoSession): Promise<Step> {
  const url = `${PLAYGROUND_SITE}/shop/fortune`;
  const buy = () => call("paid_fetch", { url, maxAmount: "1", requestId: PURCHASE_ID, reason: "A fortune" });
  const { status, body, payment } = await buy();
  expect(status === 200 && payment?.status === "paid", "the API to be paid and to answer");
  expect((await buy()).body === body, "the retry to get the same answer");
  const sales = await ledger.receivables(parseAddress(payment.destination));
  expect(sales.length === 1 && sales[0]!.hash === payment.hash, "the API to hold one payment");
  return {
    title: "The agent buys from a paid API",
    call: `paid_fetch ${url}, at most 1 ATTO`,
    lines: [
      `The API asked for ${payment.amount.atto} ATTO, was paid, and answered:`,
      body,
      "A retry got the same answer, and the ledger shows one payment.",
    ],
  };
}

async function readJournal({ call }: DemoSession): Promise<Step> {
  const { items } = await call("journal_list");
  const paid = items.filter(({ status }) => status === "published");
  expect(`${paid.map(({ id }) => id)}` === `${[PURCHASE_ID, PAYMENT_ID]}`, "the journal to hold the two payments");
  const lines = items.map(({ id, status, raw, destination, reason = "" }) =>
    `${id}  ${status}  ${formatAtto(BigInt(raw))} ATTO to ${short(destination)}  ${reason}`
  );
  return { title: "The journal", call: "journal_list", lines };
}

import { AttoError, toFailure } from "../../core/errors.ts";
import { WITHDRAWAL_PREFIX } from "../../core/principal.ts";
import { sum } from "../../protocol/amount.ts";
import type { Withdrawal, WithdrawalNote } from "../../vault/owner_api.ts";
import type { Context } from "../context.ts";
import { yellow } from "../layout.ts";
import { say } from "../prompts.ts";
import { retrying } from "../retry.ts";
import { prose } from "../review/prose.ts";
import { atto, failureText } from "../views/values.ts";
import {
  type Account,
  heldRaw,
  isOpen,
  paidRaw,
  type Part,
  pendingRaw,
  readFundedAccounts,
  shortfall,
  whatStays,
} from "./funds.ts";

const canPay = ({ isInvoice, heldBy, balanceRaw }: Account) => !isInvoice && !heldBy && balanceRaw > 0n;

/** Finishes what is signed, collects what is needed, and pays the rest. Returns the accounts that it did not empty. */
export async function payWithdrawal(
  context: Context,
  current: () => Promise<Withdrawal>,
  seen: Account[],
): Promise<Account[]> {
  const { destination, totalRaw, payments: before } = await current();
  for (const payment of before.filter(isOpen)) await pay(context, destination, payment);
  let accounts = before.length > 0 ? await readFundedAccounts(context) : seen;
  // The parts are numbered on from this one reading. A second terminal with the same ID then meets the same numbers.
  const { id, payments, isDone } = await current();
  if (isDone) return accounts;
  if (payments.some(isOpen)) throw new AttoError("POOL_BUSY", "Another terminal is making this withdrawal.");
  let dueRaw = totalRaw === undefined ? undefined : totalRaw - paidRaw(payments);
  if (await collect(context, accounts, dueRaw)) accounts = await readFundedAccounts(context);

  const sources = accounts.filter(canPay).sort((a, b) => Number(b.balanceRaw - a.balanceRaw));
  const availableRaw = sum(sources.map(({ balanceRaw }) => balanceRaw));
  const left = accounts.map((account) => canPay(account) ? { ...account, balanceRaw: 0n } : account);
  dueRaw ??= availableRaw;
  if (availableRaw < dueRaw) throw shortfall(availableRaw, whatStays(await context.owner(), left));
  for (let part = 0; dueRaw > 0n; part++) {
    const { index, balanceRaw } = sources[part]!;
    const amountRaw: bigint = balanceRaw < dueRaw ? balanceRaw : dueRaw;
    dueRaw -= amountRaw;
    const metadata: WithdrawalNote = {
      withdrawal: id,
      ...(totalRaw !== undefined && { totalRaw: `${totalRaw}` }),
      ...(dueRaw === 0n && { last: true }),
    };
    const requestId = `${WITHDRAWAL_PREFIX}${id}/${payments.length + part + 1}`;
    await pay(context, destination, { requestId, index, amountRaw, metadata });
  }
  return left;
}

/** Receives and forwards funds until the saved accounts hold `dueRaw`, or else all. False if there was no need. */
async function collect(context: Context, accounts: Account[], dueRaw?: bigint): Promise<boolean> {
  const { sandbox } = await context.session();
  using _permit = await context.permit({ intent: "receive", withdrawal: true });
  let [readyRaw, hasTried] = [sum(accounts.filter(canPay).map(({ balanceRaw }) => balanceRaw)), false];
  for (const account of accounts) {
    const { index, isInvoice, pending, heldBy } = account;
    const gainRaw = isInvoice ? heldRaw(account) : pendingRaw(account);
    if (heldBy || gainRaw === 0n || (dueRaw !== undefined && readyRaw >= dueRaw)) continue;
    hasTried = true;
    say(`Collecting ${atto(gainRaw)}…`);
    try {
      await sandbox.collectFunds({ index, isInvoice, pending });
      readyRaw += gainRaw;
    } catch (error) {
      if (context.signal.aborted) throw error;
      // The other accounts are still worth taking, and the end of the run says what has stayed.
      say(yellow(prose(`That failed. ${failureText(toFailure(error))}`)));
    }
  }
  return hasTried;
}

async function pay(context: Context, destination: string, { requestId, index, amountRaw, metadata }: Part) {
  using _permit = await context.permit({
    intent: "pay",
    withdrawal: true,
    requestId,
    index,
    destination,
    maxRaw: amountRaw,
  });
  const order = { requestId, destination, index, amount: `${amountRaw}`, unit: "RAW", metadata };
  await retrying(context, () => context.call("send", order, { ownAdvice: true }), (await context.session()).ended);
}

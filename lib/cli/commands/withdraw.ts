import { DAY_MS } from "../../core/clock.ts";
import { AttoError, toFailure } from "../../core/errors.ts";
import { ownerCommand } from "../../core/owner_command.ts";
import { typedId } from "../../core/prefix.ts";
import { WITHDRAWAL_PREFIX } from "../../core/principal.ts";
import { describePayee, warnOfRepeat } from "../../presenters/payments.ts";
import { withWorth } from "../../presenters/worth.ts";
import { parsePositiveAmount, sum, toAmount } from "../../protocol/amount.ts";
import { parseDestination } from "../../protocol/payment_uri.ts";
import {
  currentProfile,
  listWalletAccounts,
  listWithdrawals,
  loadKey,
  type Owner,
  type Payment,
  readPayee,
  readPrice,
  type WalletAccount,
  type Withdrawal,
  type WithdrawalNote,
} from "../../vault/owner_api.ts";
import type { Funds } from "../../workflows/receiving/collect_funds.ts";
import { usageError } from "../arguments.ts";
import type { Command, Output } from "../command.ts";
import type { Context } from "../context.ts";
import { bold, factEntries, facts, green, yellow } from "../layout.ts";
import { confirmTyped, say } from "../prompts.ts";
import { walletFacts } from "../review/grant.ts";
import { parseUnit } from "../review/limit_flags.ts";
import { prose } from "../review/prose.ts";
import { atto, failureText, list, paragraphs, time } from "../views/values.ts";
import { retrying, stopSandboxAtInterrupt } from "./send.ts";

/** `ignoredRaw` is what is pending in payments below the wallet's minimum for receiving. */
type Account = WalletAccount & Funds & { ignoredRaw: bigint };
type Part = Pick<Payment, "requestId" | "index" | "amountRaw" | "metadata">;

export const commands: Command[] = [{
  words: "withdraw",
  ownerOnly: true,
  summary: "Take your own funds out: any amount, or everything in every account",
  details: [
    "No limit applies and no allowance is used. It works while the wallet is frozen, and leaves it frozen. It " +
    "makes one payment from each saved account that it needs, richest first. If those hold too little, or with " +
    "`--all`, it first receives what is pending and collects what invoices hold.",
    "It says what it could not take. That can be an account that an unfinished payment holds, pending payments " +
    "below `--min-receive-raw` of `wallet configure`, or funds that a second withdrawal will take because " +
    "receiving failed or an account had over 200 pending payments.",
    "If it is cut short, run the same command again, and it pays only the rest. Until then, an agent gets " +
    "`POOL_BUSY` for the account of its unfinished payment. Withdrawing the same amount to the same address " +
    "twice within a day needs the word `again` in place of `yes`.",
    "The journal lists its payments as `owner-withdrawal/ID/N`. With `--json` the result is `{requestId, " +
    "destination, amount, payments, stays}`, with `replayed: true` if that ID was already paid.",
  ],
  operands: ["ADDRESS", "[AMOUNT]"],
  options: {
    all: { help: "Everything, with what is pending and what invoices hold" },
    unit: { value: "UNIT", help: "The amount's unit: ATTO (default) or RAW" },
    "request-id": { value: "ID", help: "Each ID pays once. One is made if you give none" },
  },
  examples: ["withdraw ADDRESS 50", "withdraw ADDRESS --all"],
  run: withdraw,
}];

async function withdraw(context: Context): Promise<Output> {
  const owner = await context.owner();
  const earlier = await listWithdrawals(owner);
  const withdrawal = withdrawalOf(context, earlier);
  if (withdrawal.isDone) return report(withdrawal, [], true);
  const accounts = await survey(context);
  await review(owner, withdrawal, accounts, earlier);
  await owner.prove();
  await loadKey(owner);

  const resume = `To finish it, repeat the command with --request-id=${withdrawal.id}`;
  context.ifAbandoned = new AttoError("CANCELLED", `Cancelled. Some of it may have been paid.\n${resume}`);
  const session = await stopSandboxAtInterrupt(context);
  const current = async () => (await listWithdrawals(owner)).find(({ id }) => id === withdrawal.id) ?? withdrawal;
  try {
    const left = await carryOut(context, current, accounts);
    return report(await current(), withdrawal.totalRaw === undefined ? whatStays(owner, left) : []);
  } catch (error) {
    await session.terminate();
    if (!(error instanceof AttoError)) throw error;
    const { payments } = await current();
    const unsettledRaw = rawOf(payments.filter(isOpen));
    const standing = `${atto(paidRaw(payments))} has been withdrawn` +
      (unsettledRaw > 0n ? `, and ${atto(unsettledRaw)} is signed and may still go through` : "");
    const [code, cause] = context.signal.aborted ? ["CANCELLED" as const, "Cancelled."] : [error.code, error.message];
    throw new AttoError(code, `${cause} ${standing}.\n${resume}`, { details: { requestId: withdrawal.id } });
  }
}

const isOpen = ({ status }: Payment) => status !== "published" && status !== "failed";
const rawOf = (parts: Part[]) => sum(parts.map(({ amountRaw }) => amountRaw));
const paidRaw = (payments: Payment[]) => rawOf(payments.filter(({ status }) => status === "published"));
const pendingRaw = ({ pending }: Account) => sum(pending.map(({ amount }) => amount));
/** What could be paid from an account once its funds are collected. */
const heldRaw = (account: Account) => account.balanceRaw + pendingRaw(account);
const canPay = ({ isInvoice, heldBy, balanceRaw }: Account) => !isInvoice && !heldBy && balanceRaw > 0n;

/** The withdrawal that the arguments ask for: an earlier one that has this ID or was cut short, or else a new one. */
function withdrawalOf(context: Context, earlier: Withdrawal[]): Withdrawal {
  const [{ address: destination, amountRaw: linked }, amount] = [
    parseDestination(context.operands[0]!),
    context.operands[1],
  ];
  const totalRaw = amount === undefined
    ? linked
    : parsePositiveAmount(amount, parseUnit(context.text("unit") ?? "ATTO"));
  if ((totalRaw === undefined) !== !!context.options.all) throw usageError("Give either an AMOUNT or --all.");
  if ((linked ?? totalRaw) !== totalRaw) throw usageError("The amount differs from the one in the payment link.");
  const id = context.text("request-id")?.trim();
  if (id !== undefined && !/^[\w.-]{1,64}$/.test(id)) {
    throw usageError("A withdrawal's --request-id is up to 64 letters, digits, _, . and -.");
  }
  const isSame = (other: Withdrawal) => other.destination === destination && other.totalRaw === totalRaw;
  const found = earlier.find((other) => id === undefined ? isSame(other) && !other.isDone : other.id === id);
  if (found && !isSame(found)) {
    throw new AttoError("REQUEST_CONFLICT", "The withdrawal with that ID has another address or amount.");
  }
  return found ?? { id: id ?? crypto.randomUUID(), destination, totalRaw, payments: [], isDone: false };
}

/** The accounts that hold anything, richest first. */
async function survey(context: Context): Promise<Account[]> {
  const owner = await context.owner();
  const [accounts, { settings }] = [await listWalletAccounts(owner), await currentProfile(owner.vault)];
  const { sandbox, ended } = await context.session();
  const funds = await retrying(context, () => sandbox.findFunds(accounts.map(({ publicKey }) => publicKey)), ended);
  return accounts.map((account, at) => {
    const { balanceRaw, pending } = funds[at]!;
    const { wanted = [], dust = [] } = Object.groupBy(
      pending,
      ({ amount }) => amount < BigInt(settings.minReceiveRaw) ? "dust" : "wanted",
    );
    return { ...account, balanceRaw, pending: wanted, ignoredRaw: sum(dust.map(({ amount }) => amount)) };
  }).filter((account) => heldRaw(account) + account.ignoredRaw > 0n).sort((a, b) => Number(heldRaw(b) - heldRaw(a)));
}

/** Goes on only if the funds are there, and after the owner has seen everything and typed the word. */
async function review(owner: Owner, withdrawal: Withdrawal, accounts: Account[], earlier: Withdrawal[]): Promise<void> {
  const { id, destination, totalRaw, payments } = withdrawal;
  const [payee, price] = [await readPayee(owner, destination), await readPrice(owner)];
  if (payee.own) throw new AttoError("SELF_SEND", "That address is this wallet's own, so nothing would leave it.");
  const others = accounts.filter(({ heldBy }) => !payments.some(({ requestId }) => requestId === heldBy));
  const free = others.filter(({ heldBy }) => !heldBy);
  const [availableRaw, unsettled] = [sum(free.map(heldRaw)), payments.filter(isOpen)];
  const stays = whatStays(
    owner,
    others.map((account) => account.heldBy ? account : { ...account, balanceRaw: 0n, pending: [] }),
  );
  if (unsettled.length === 0 && availableRaw < (totalRaw === undefined ? 1n : totalRaw - paidRaw(payments))) {
    throw shortfall(availableRaw, stays);
  }
  // A run that died just after its last payment looks finished, and its owner may not know that it is.
  const twin = payments.length === 0 && totalRaw !== undefined &&
    earlier.find((other) =>
      other.destination === destination && other.totalRaw === totalRaw &&
      other.payments.at(-1)!.createdAt > owner.vault.clock.now() - DAY_MS
    );
  const profile = await currentProfile(owner.vault);
  const rows = free.filter(heldRaw).map((account) => ({
    Account: account.isInvoice ? "an invoice's" : `index ${account.index}`,
    Holds: atto(account.balanceRaw),
    Pending: account.pending.length > 0 ? atto(pendingRaw(account)) : undefined,
  }));
  say(paragraphs(
    `\n` + facts({
      ...walletFacts(owner.vault.directory, profile),
      Withdraw: bold(
        totalRaw === undefined
          ? `everything, now ${withWorth(availableRaw + rawOf(unsettled), price)}`
          : withWorth(totalRaw, price),
      ),
      "Already paid": payments.length > 0 ? `${atto(paidRaw(payments))}, which is not paid again` : undefined,
      "Already signed": unsettled.length > 0 ? `${atto(rawOf(unsettled))}, which is finished first` : undefined,
      ...factEntries([
        ...describePayee(payee),
        ...totalRaw === undefined ? [] : warnOfRepeat(toAmount(totalRaw), payee),
      ]),
      Limits: `none apply, and no allowance is used${profile.flags.frozen ? ". The wallet stays frozen" : ""}`,
      "Request ID": id,
    }),
    list(rows, "", ["Holds", "Pending"]),
    ...totalRaw === undefined ? stays.map(yellow) : [],
    twin && yellow(`You withdrew this very amount to this address on ${time(twin.payments.at(-1)!.createdAt)}.`),
  ));
  await (twin ? confirmTyped("Withdraw it a second time?", "again") : confirmTyped("Withdraw? It cannot be undone."));
}

function shortfall(availableRaw: bigint, stays: string[]): AttoError {
  const message = availableRaw === 0n
    ? "There is nothing to withdraw."
    : `Only ${atto(availableRaw)} can be withdrawn.`;
  return new AttoError("INSUFFICIENT_BALANCE", [message, ...stays].join("\n"));
}

/** Finishes what is signed, collects what is needed, and pays the rest. Returns the accounts that it did not empty. */
async function carryOut(context: Context, current: () => Promise<Withdrawal>, seen: Account[]): Promise<Account[]> {
  const { destination, totalRaw, payments: before } = await current();
  for (const payment of before.filter(isOpen)) await pay(context, destination, payment);
  let accounts = before.length > 0 ? await survey(context) : seen;
  // The parts are numbered on from this one reading. A second terminal with the same ID then meets the same numbers.
  const { id, payments, isDone } = await current();
  if (isDone) return accounts;
  if (payments.some(isOpen)) throw new AttoError("POOL_BUSY", "Another terminal is making this withdrawal.");
  let dueRaw = totalRaw === undefined ? undefined : totalRaw - paidRaw(payments);
  if (await collect(context, accounts, dueRaw)) accounts = await survey(context);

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

/** A sentence for each reason why these accounts' funds are still in the wallet. */
function whatStays({ vault }: Owner, accounts: Account[]): string[] {
  const held = accounts.filter((account) => account.heldBy && heldRaw(account) > 0n).map((account) =>
    `An unfinished payment holds index ${account.index}, with ${atto(heldRaw(account))}. To free it:\n  ` +
    ownerCommand(vault.directory, ["journal", "cancel"], typedId(account.heldBy!))
  );
  const uncollectedRaw = sum(accounts.filter(({ heldBy }) => !heldBy).map(heldRaw));
  const ignoredRaw = sum(accounts.map(({ ignoredRaw }) => ignoredRaw));
  return [
    ...held,
    uncollectedRaw > 0n &&
    `${atto(uncollectedRaw)} is still pending or in invoices' accounts. Withdraw again to take it.`,
    ignoredRaw > 0n &&
    `${
      atto(ignoredRaw)
    } is pending in payments below your minimum for receiving. \`atto-mcp wallet configure\` lowers that.`,
  ].filter((sentence) => sentence !== false);
}

/** Exits with 1 if everything was asked for and something stays. */
function report({ id, destination, payments }: Withdrawal, stays: string[], replayed = false): Output {
  const paid = payments.filter(({ status }) => status === "published");
  const parts = paid.map(({ requestId, index, amountRaw, hash }) => ({
    requestId,
    index,
    amount: toAmount(amountRaw),
    hash,
  }));
  return {
    result: {
      requestId: id,
      destination,
      amount: toAmount(rawOf(paid)),
      payments: parts,
      stays,
      ...(replayed && { replayed }),
    },
    text: paragraphs(
      replayed && yellow("This withdrawal was already made. Nothing more was sent."),
      `${green("Withdrew")} ${atto(rawOf(paid))} to ${destination}`,
      list(parts.map(({ index, amount, hash }) => ({ Index: `${index}`, Amount: atto(amount.raw), Hash: hash })), "", [
        "Amount",
      ]),
      ...stays.map(yellow),
    ),
    exitCode: stays.length > 0 ? 1 : 0,
  };
}

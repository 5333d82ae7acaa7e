import { AttoError } from "../../core/errors.ts";
import { parsePositiveAmount, toAmount } from "../../protocol/amount.ts";
import { parseDestination } from "../../protocol/payment_uri.ts";
import { listWithdrawals, loadKey, type Withdrawal } from "../../vault/owner_api.ts";
import { usageError } from "../arguments.ts";
import type { Command, Output } from "../command.ts";
import type { Context } from "../context.ts";
import { green, yellow } from "../layout.ts";
import { parseUnit } from "../review/limit_flags.ts";
import { atto, list, paragraphs } from "../views/values.ts";
import { isOpen, paidRaw, rawOf, readFundedAccounts, whatStays } from "../withdrawal/funds.ts";
import { payWithdrawal } from "../withdrawal/pay.ts";
import { reviewWithdrawal } from "../withdrawal/review.ts";
import { stopSandboxAtInterrupt } from "./send.ts";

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
  const accounts = await readFundedAccounts(context);
  await reviewWithdrawal(owner, withdrawal, accounts, earlier);
  await owner.prove();
  await loadKey(owner);

  const resume = `To finish it, repeat the command with --request-id=${withdrawal.id}`;
  context.ifAbandoned = new AttoError("CANCELLED", `Cancelled. Some of it may have been paid.\n${resume}`);
  const session = await stopSandboxAtInterrupt(context);
  const current = async () => (await listWithdrawals(owner)).find(({ id }) => id === withdrawal.id) ?? withdrawal;
  try {
    const left = await payWithdrawal(context, current, accounts);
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

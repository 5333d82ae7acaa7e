import { AttoError, toFailure } from "../../core/errors.ts";
import { quotedId } from "../../presenters/quoting.ts";
import { toAddress } from "../../protocol/address.ts";
import { toAmount } from "../../protocol/amount.ts";
import { type CaughtUp, DEFAULT_GAP, type Found, INVOICE_GAP, Recovery } from "../../runtime/recover.ts";
import { type CallContext, loadKey, type Payment, readRestore } from "../../vault/owner_api.ts";
import type { Output } from "../command.ts";
import type { Context } from "../context.ts";
import { yellow } from "../layout.ts";
import { remark } from "../print.ts";
import { showProgress } from "../progress.ts";
import { atto, failureText, list, paragraphs, time } from "../views/values.ts";

export type Report = ReturnType<typeof toReport>;

/** Scans the chain, and finishes a restore if one is waiting. What was found before a failure is kept. */
export async function recover(
  context: Context,
  ctx: CallContext,
  { gap = DEFAULT_GAP, named = [] as number[] } = {},
): Promise<Output & { result: Report }> {
  await loadKey(ctx);
  const session = await context.session();
  using progress = showProgress(() => false);
  const recovery = new Recovery(ctx, session, progress.update);
  try {
    await recovery.scanAddresses(gap, named);
    await recovery.scanInvoices(Math.max(gap, INVOICE_GAP));
    const caughtUp = await recovery.catchUp();
    const result = toReport([...recovery.found.values()], caughtUp, gap);
    return { result, text: reportView(result) };
  } catch (error) {
    if (!(error instanceof AttoError) || error.code === "MCP_READ_ONLY") throw error;
    const isHeld = await readRestore(ctx);
    const state = isHeld ? "The wallet is restored, but signs nothing until" : "The scan is incomplete until";
    const message = `${error.message} ${state} \`atto-mcp wallet recover\` has finished.`;
    throw new AttoError(error.code, message, error);
  }
}

/** For `setup`, after an import. A failure is shown, and does not end the setup. */
export async function offerRecovery(context: Context): Promise<void> {
  const { askChoice } = await import("../prompts.ts");
  const answer = await askChoice("Look for the addresses that this phrase has used?", [
    { value: "now", label: "Yes, scan now", hint: "asks the node; takes a few minutes on the public gateway" },
    { value: "later", label: "Later", hint: "atto-mcp wallet recover" },
  ]);
  if (answer === "later") return;
  const outcome = recover(context, await context.owner());
  remark(await outcome.then(({ text }) => text, (error) => yellow(failureText(toFailure(error)))));
}

function toReport(found: Found[], caughtUp: CaughtUp, gap: number) {
  const shown = (kind: Found["kind"]) =>
    found.filter((one) => one.kind === kind).map(({ index, publicKey, balanceRaw, hasPending, isNew }) => (
      { index, address: toAddress(publicKey), balance: toAmount(balanceRaw ?? 0n), hasPending, isNew }
    ));
  const brief = ({ requestId, status, hash, destination, amountRaw, createdAt }: Payment) => (
    { requestId, status, hash, destination, amount: toAmount(amountRaw), createdAt }
  );
  return {
    gap,
    invoiceGap: Math.max(gap, INVOICE_GAP),
    addresses: shown("address"),
    invoices: shown("invoice"),
    ...caughtUp && {
      recoveredPayments: caughtUp.recovered.map(brief),
      unfinishedPayments: caughtUp.unfinished.map(brief),
    },
  };
}

function reportView({ gap, addresses, invoices, recoveredPayments, unfinishedPayments = [] }: Report): string {
  const rows = addresses.map(({ index, address, balance, hasPending, isNew }) => ({
    Index: `${index}`,
    Address: address,
    Balance: atto(balance.raw),
    Note: [isNew && "newly saved", hasPending && "payments pending"].filter(Boolean).join(", "),
  }));
  const count = (wanted: (invoice: Report["invoices"][number]) => boolean) => invoices.filter(wanted).length;
  const holding = count(({ balance, hasPending }) => hasPending || balance.raw !== "0");
  return paragraphs(
    list(rows, "No address of this wallet has been used on this network.", ["Index", "Balance"]),
    `The scan stopped after ${gap} unused indexes in a row. --gap and --index of \`wallet recover\` look further.`,
    invoices.length > 0 &&
      `Invoices with payments: ${invoices.length} (${count(({ isNew }) => isNew)} new). See \`atto-mcp invoice list\`.`,
    holding > 0 &&
      `Invoices with funds still to forward: ${holding}. \`atto-mcp wallet receive\` does that, ` +
        "as does a server with receive access.",
    recoveredPayments && recoveredView(recoveredPayments),
    unfinishedPayments.length > 0 && "Payments that were unfinished in the backup:\n" +
        list(unfinishedPayments.map(unfinishedRow), "", ["Amount"]),
  );
}

type Brief = NonNullable<Report["recoveredPayments"]>[number];

function recoveredView(payments: Brief[]): string {
  if (payments.length === 0) return "No payment since the backup has lost its request ID.";
  const rows = payments.map(({ createdAt, amount, destination, hash }) => (
    { Date: time(createdAt), Amount: atto(amount.raw), To: destination, Hash: hash }
  ));
  return paragraphs(
    yellow("These payments were made since the backup, and have lost their request IDs:"),
    list(rows, "", ["Amount"]),
    "They count against the limits and against every budget. For 30 days, an agent that repeats one must ask you.",
  );
}

function unfinishedRow({ requestId, status, amount }: Brief) {
  const meaning = status === "published" ? "paid" : status === "failed" ? "not paid" : "undecided: retry or cancel it";
  return { "Request ID": quotedId(requestId), Amount: atto(amount.raw), Outcome: meaning };
}

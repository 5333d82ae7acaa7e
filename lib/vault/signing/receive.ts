import { AttoError } from "../../core/errors.ts";
import { parseAddress } from "../../protocol/address.ts";
import { MAX_RAW } from "../../protocol/amount.ts";
import type { Hex } from "../../protocol/hex.ts";
import { isInvoiceIndex } from "../../protocol/invoice_indexes.ts";
import { claimBlock } from "../../protocol/next_block.ts";
import type { Outline } from "../../protocol/outline.ts";
import { readReceivable, type Receivable } from "../../protocol/records.ts";
import { balanceOf, follows, loadAccount, type OwnAccount } from "../accounts/accounts.ts";
import type { Tx } from "../context.ts";
import { requireAllowed } from "../grant/decide.ts";
import { forgetPending } from "../invoices/pending.ts";
import { findInvoice, type InvoiceRow } from "../invoices/queries.ts";
import { noteClaim } from "../invoices/reconcile.ts";
import { leastWanted } from "../invoices/watching.ts";
import { claimsOf } from "../journal/queries.ts";
import { type Received, toReceived } from "../journal/records.ts";
import type { InnerStep, SigningState } from "./effects.ts";
import { unblockAccount } from "./resume_payment.ts";
import { offerAgain, positionOf, signNew } from "./sign.ts";

/** `automatic` receiving is held to the settings as they are when it signs. */
export type ReceiveRequest = { index: number; receivable: Receivable; representative?: string; automatic?: boolean };

function wrongReceiver(): AttoError {
  return new AttoError("WRONG_RECEIVER", "That payment is for another address. Give the index that it was sent to.");
}

/** The result of an earlier receive, or whether one was tried and is undecided. */
export async function findReceived(tx: Tx, index: number, sendHash: Hex): Promise<Received | "undecided" | null> {
  const [claim] = await claimsOf(tx, sendHash);
  if (claim?.state !== "confirmed") return claim ? "undecided" : null;
  if (claim.index !== index) throw wrongReceiver();
  return claim.signature ? toReceived(claim) : null;
}

export async function receive(state: SigningState, request: ReceiveRequest): Promise<InnerStep<Received>> {
  const receivable = readReceivable(request.receivable);
  const account = await loadAccount(state, request.index);
  if (receivable.receiverPublicKey !== account.publicKey) throw wrongReceiver();
  const claims = await claimsOf(state, receivable.hash);
  const done = claims.find(({ state, index, signature, refused }) =>
    state === "confirmed" && index === account.index && signature && !refused
  );
  if (done && !account.nodeIsBehind) {
    await forgetPending(state, receivable.hash);
    return { next: "done", result: toReceived(done) };
  }

  await requireAllowed(state, { kind: "receive" });
  const invoice = isInvoiceIndex(account.index) ? await findInvoice(state, "idx", account.index) : undefined;
  if (request.automatic) requireWanted(state, account, receivable, invoice);
  const step = await unblockAccount(state, account);
  if (step) return step;
  const { amount, timestamp, publicKey: payer } = receivable;
  const tried = claims.find(({ state, block, amountRaw }) =>
    state === "signed" && follows(block, account) && amountRaw === amount && block.timestamp > timestamp
  );
  if (tried) return await offerAgain(state, account, tried);
  if (amount === 0n || balanceOf(account) + amount > MAX_RAW) {
    throw new AttoError("INVALID_NODE_RESPONSE", "The node reports a payment of an impossible amount. Run doctor.");
  }
  const representative = parseAddress(request.representative ?? state.profile.settings.representative);
  const role = { purpose: "receive", amountRaw: amount, payer } as const;
  const next = await signNew(state, account, role, (now) => claimBlock(account, receivable, representative, now));
  if (invoice && next.next === "publish") await noteClaim(state, invoice, receivable);
  if (next.next !== "work") return next;
  const { index } = account;
  const outlines: Outline[] = [{ index, at: positionOf(account), claim: receivable, representative }];
  // An invoice's funds are sent on next. Only the last block's place matters to its work, so any send stands for that.
  return { ...next, outlines: invoice ? [...outlines, { index, receiver: payer, amount }] : outlines };
}

/** Making an invoice is asking to be paid, so its account needs neither the setting nor to be active. */
function requireWanted(
  state: SigningState,
  { active }: OwnAccount,
  { amount }: Receivable,
  invoice?: InvoiceRow,
): void {
  const { profile: { settings }, principal } = state;
  if (!invoice && !settings.autoReceive && principal.actor === "agent") {
    throw new AttoError("AUTO_RECEIVE_DISABLED", "Automatic receiving is off. Use receive or receive_all.");
  }
  if (!invoice && !active) {
    throw new AttoError("ADDRESS_INACTIVE", "That address is not active. Use receive, or activate it.");
  }
  if (amount < (invoice ? leastWanted(state, invoice) : BigInt(settings.minReceiveRaw))) {
    throw new AttoError("RECEIVABLE_BELOW_MINIMUM", "That payment is below minReceiveRaw. Use receive to take it.");
  }
}

import type { Hex } from "../../protocol/hex.ts";
import { listAddresses, MAX_ACTIVE_ADDRESSES, saveAddress } from "../accounts/addresses.ts";
import { appendReceipt } from "../audit/receipts.ts";
import { STARTING_GRANT } from "../db/grant_terms.ts";
import { applyGrant, reviewGrant } from "../grant/review.ts";
import { type CallContext, reading, type Tx, writing } from "../context.ts";
import { type Bookkeeping, recordsToTake, saveBookkeeping } from "./bookkeeping.ts";
import { alreadyIn } from "./bulk.ts";
import { mergePayment } from "./merge_payment.ts";
import { indexesIn, keysAt, prepare } from "./prepare.ts";
import type { OriginalState, SharedGrant } from "./state.ts";
import { addBindings, addPayments, addReceives } from "./take_journal.ts";
import { tightened } from "./tighten.ts";

/** Takes in what the original has recorded about our wallet since `books`, in one transaction. */
export async function takeNews(ctx: CallContext, state: OriginalState, books: Bookkeeping | null): Promise<void> {
  const { profile, rows } = await reading(ctx, async ({ profile, sql }) => ({
    profile,
    rows: await sql.all<{ idx: number; public_key: Hex }>("SELECT idx, public_key FROM addresses"),
  }));
  const known = new Map(rows.map((row) => [row.idx, row.public_key]));
  const unknown = indexesIn(state).filter((index) => !known.has(index));
  const seed = unknown.length > 0 ? await ctx.vault.keys.load(profile) : null;
  const keys = new Map([...known, ...seed ? keysAt(seed, unknown) : []]);
  const { payments } = prepare(state, recordsToTake(state, books), keys, profile.settings.network);

  await writing(ctx, async (tx) => {
    for (const index of unknown) {
      const isActive = state.addresses.some((saved) => saved.index === index && saved.active);
      const hasRoom = (await listAddresses(tx, "active")).length < MAX_ACTIVE_ADDRESSES;
      await saveAddress(tx, index, seed, (isActive && hasRoom) || undefined);
    }
    await takeTightening(tx, books?.grant ?? STARTING_GRANT, state.grant);
    const taken = await alreadyIn(tx, "payments", "request_id", payments.map(({ payment }) => payment.requestId));
    const added = payments.filter(({ payment }) => !taken.has(payment.requestId));
    await addPayments(tx, added);
    for (const item of payments) if (taken.has(item.payment.requestId)) await mergePayment(tx, item);
    await addBindings(tx, state);
    await addReceives(tx, state, keys);
    await saveBookkeeping(tx.sql, state);
    if (added.length > 0) await appendReceipt(tx, "original.caught-up", { payments: added.length });
  });
}

async function takeTightening(tx: Tx, before: SharedGrant, after: SharedGrant): Promise<void> {
  const review = await reviewGrant(tx, tightened(tx.profile.grant, before, after));
  if (JSON.stringify(review.after) !== JSON.stringify(review.before)) await applyGrant(tx, review, null);
}

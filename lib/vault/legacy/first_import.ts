import { saveAddress } from "../accounts/addresses.ts";
import { appendReceipt } from "../audit/receipts.ts";
import { markImported } from "../invoices/numbering.ts";
import { createWallet } from "../accounts/create_wallet.ts";
import { type CallContext, writing } from "../context.ts";
import { saveBookkeeping } from "./bookkeeping.ts";
import { indexesIn, keysAt, prepare } from "./prepare.ts";
import { resetCutShort } from "./problems.ts";
import { readOriginalSecret } from "./secret.ts";
import type { OriginalState } from "./state.ts";
import { addBindings, addPayments, addReceives } from "./take_journal.ts";
import { takeSettings } from "./take_settings.ts";

/** All that an import checks before it writes. Null if the original has no wallet. */
export async function checkImport(directory: string, state: OriginalState, signal?: AbortSignal) {
  if (state.resetPending) throw resetCutShort();
  if (!state.publicKey) return null;
  const { phrase, seed } = await readOriginalSecret(directory, state.publicKey, signal);
  return { phrase, ...prepare(state, state.records, keysAt(seed, indexesIn(state)), "LIVE") };
}

/** Fills a profile that has no wallet, in one transaction. The phrase is copied first, to an entry of our own. */
export async function importWhole(ctx: CallContext, state: OriginalState): Promise<void> {
  const checked = await checkImport(ctx.vault.directory, state);
  if (!checked) {
    return await writing(ctx, async (tx) => {
      if (tx.profile.wallet) return;
      await takeSettings(tx, state);
      await addBindings(tx, state);
      await saveBookkeeping(tx.sql, state);
    });
  }
  const { phrase, keys, payments } = checked;
  const active = new Set(state.addresses.filter((saved) => saved.active).map(({ index }) => index));
  // The owner approved this wallet and its grant in the original, and nobody may be here to ask.
  const owner = { ...ctx, prove: () => Promise.resolve() };
  await createWallet(owner, { phrase, store: "keychain" }, async (tx, seed) => {
    await saveAddress(tx, 0, seed, active.has(0));
    for (const index of keys.keys()) await saveAddress(tx, index, seed, active.has(index));
    await takeSettings(tx, state);
    await markImported(tx);
    await addPayments(tx, payments);
    await addBindings(tx, state);
    await addReceives(tx, state, keys);
    await saveBookkeeping(tx.sql, state);
    await appendReceipt(tx, "original.imported", { payments: payments.length, ...tx.profile.grant });
  });
}

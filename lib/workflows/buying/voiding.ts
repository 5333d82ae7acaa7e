import { deadline, delay } from "../../core/clock.ts";
import type { Signer } from "../payments/signer.ts";
import { readAccounts } from "../read_accounts.ts";

// Freeing the accounts that sellers hold. The vault says when a purchase is due to be voided, so any process may do it.

const VOID_LIMIT_MS = 42_000;
const SWEEP_EVERY_MS = 2000;
const AFTER_FAILURE_MS = 15_000;
/** A purchase that is younger than this is left to the call that is making it. */
const LOOK_AFTER_MS = 3000;

/** Voids the purchase that holds this account, if that is due, and puts the account's representative back. */
export async function voidIfDue(signer: Signer, index: number, signal: AbortSignal): Promise<void> {
  using limit = deadline(signer.parts.clock, VOID_LIMIT_MS, signal);
  await signer.run("void", { index }, { signal: limit.signal, deadline: limit.signal });
}

/** Runs until the signal aborts or, with `untilNoneOpen`, until every purchase is decided. */
export async function sweepPurchases(signer: Signer, signal: AbortSignal, untilNoneOpen = false): Promise<void> {
  const { vault, clock } = signer.parts;
  const settle = async ({ index, heldMs }: { index: number; heldMs?: number }) => {
    if (heldMs === undefined) await voidIfDue(signer, index, signal);
    // The seller may have cashed the block.
    else if (heldMs >= LOOK_AFTER_MS) await readAccounts(signer.reader, [await vault.accountQuery(index)], signal);
  };
  while (!signal.aborted) {
    const open = await vault.openPurchases().catch(() => null);
    if (untilNoneOpen && open?.length === 0) return;
    const outcomes = await Promise.allSettled((open ?? []).map(settle));
    const hasFailed = !open || outcomes.some(({ status }) => status === "rejected");
    await delay(clock, hasFailed ? AFTER_FAILURE_MS : SWEEP_EVERY_MS, signal);
  }
}

import { sendBlock } from "../../protocol/next_block.ts";
import { follows, loadAccount, loadSavedAccount } from "../accounts/accounts.ts";
import { requireAllowed } from "../grant/decide.ts";
import { findInvoice } from "../invoices/queries.ts";
import type { InnerStep, SigningState } from "./effects.ts";
import { unblockAccount } from "./reservations.ts";
import { offerAgain, signNew } from "./sign.ts";

/**
 * Sends all that an invoice's account holds to the pool's first account. No limit applies, because the caller chooses
 * neither amount nor destination, and can reach no saved address this way.
 */
export async function sweep(state: SigningState, { index }: { index: number }): Promise<InnerStep<null>> {
  const account = await loadAccount(state, index);
  const { head } = account;
  const isEmpty = !account.nodeIsBehind && !head?.balance;
  if (account.saved || isEmpty || !await findInvoice(state, "idx", index)) return { next: "done", result: null };
  await requireAllowed(state, { kind: "receive" });
  const step = await unblockAccount(state, account);
  if (step || !head) return step ?? { next: "done", result: null };
  const tried = state.signed.find((own) =>
    own.purpose === "sweep" && own.index === index && follows(own.block, account)
  );
  if (tried) return await offerAgain(state, account, tried);
  const home = await loadSavedAccount(state, state.profile.grant.pool.indexes[0]!);
  const role = { purpose: "sweep", amountRaw: head.balance } as const;
  return await signNew(
    state,
    account,
    role,
    (now) => sendBlock({ ...account, head }, home.publicKey, head.balance, now),
  );
}

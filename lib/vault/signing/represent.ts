import { parseAddress } from "../../protocol/address.ts";
import { AttoError } from "../../core/errors.ts";
import type { Hex } from "../../protocol/hex.ts";
import { changeBlock } from "../../protocol/next_block.ts";
import type { PlainTransaction } from "../../protocol/transaction.ts";
import { follows, loadSavedAccount } from "../accounts/accounts.ts";
import { requireMaySign } from "../grant/access.ts";
import { findBlock } from "../journal/blocks.ts";
import { confirmedAs } from "../journal/records.ts";
import { unblockAccount } from "./reservations.ts";
import { readEffect, wasRead } from "./state.ts";
import { offerAgain, signNew } from "./sign.ts";
import type { InnerStep, SigningState } from "./effects.ts";

export type RepresentativeChanged = { status: "representative_changed"; hash: Hex; transaction: PlainTransaction };

export async function represent(
  state: SigningState,
  request: { index: number; representative: string },
): Promise<InnerStep<RepresentativeChanged>> {
  const wanted = parseAddress(request.representative);
  const account = await loadSavedAccount(state, request.index);
  for (const hash of state.observations.offered) {
    const own = await findBlock(state, hash);
    const result = own?.purpose === "change" && confirmedAs("representative_changed", own);
    if (result) return { next: "done", result };
  }
  requireMaySign(state, "spend");
  if (!wasRead(state, account)) return await readEffect(state, [account]);
  const step = await unblockAccount(state, account);
  if (step) return step;
  const { head } = account;
  if (!head) {
    throw new AttoError("ACCOUNT_NOT_OPEN", "That account has never received anything, so it has no chain yet.");
  }
  if (account.representative === wanted) {
    throw new AttoError("REPRESENTATIVE_UNCHANGED", "That is already the account's representative. Nothing to do.");
  }
  const tried = state.signed.find(({ purpose, block }) =>
    purpose === "change" && follows(block, account) && block.type === "CHANGE" &&
    block.representativePublicKey === wanted
  );
  if (tried) return await offerAgain(state, account, tried);
  const role = { purpose: "change", amountRaw: 0n } as const;
  return await signNew(state, account, role, (now) => changeBlock({ ...account, head }, wanted, now));
}

import { AttoError } from "../../core/errors.ts";
import { ownerCommand } from "../../core/owner_command.ts";
import { canonicalAddress, parseAddress } from "../../protocol/address.ts";
import type { Hex } from "../../protocol/hex.ts";
import { changeBlock } from "../../protocol/next_block.ts";
import type { PlainTransaction } from "../../protocol/transaction.ts";
import { balanceOf, follows, loadSavedAccount, type OwnAccount } from "../accounts/accounts.ts";
import { agentOf } from "../db/ownership.ts";
import { countForPace, decide } from "../grant/decide.ts";
import { findBlock } from "../journal/blocks.ts";
import { confirmedAs } from "../journal/records.ts";
import type { InnerStep, SigningState } from "./effects.ts";
import { unblockAccount } from "./resume_payment.ts";
import { offerAgain, signNew } from "./sign.ts";
import { lookForUnknownSends, readEffect, wasRead } from "./state.ts";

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
  await requireMayChange(state, account, request.representative);
  if (!wasRead(state, account)) return await readEffect(state, [account]);
  const step = await lookForUnknownSends(state) ?? await unblockAccount(state, account);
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
  const next = await signNew(state, account, role, (now) => changeBlock({ ...account, head }, wanted, now));
  if (next.next === "publish") await countForPace(state, { actor: state.principal.actor, agent: agentOf(state) });
  return next;
}

/** The account's whole balance votes, so that is the amount about which the owner may want to be asked. */
async function requireMayChange(state: SigningState, account: OwnAccount, representative: string): Promise<void> {
  const { index } = account;
  const action = {
    kind: "representative",
    actor: state.principal.actor,
    agent: agentOf(state),
    index,
    amountRaw: balanceOf(account),
  } as const;
  const verdict = await decide(state, action);
  if (verdict.decision === "deny") throw verdict.error;
  if (verdict.decision === "allow") return;
  const words = ["representative", "change", canonicalAddress(representative), "--index", `${index}`];
  const command = ownerCommand(state.vault.directory, words);
  const message = "This account holds more than the owner wants to be asked about, so only they can change its " +
    `representative. Show them this command, which they run in a terminal: ${command}`;
  throw new AttoError("APPROVAL_REQUIRED", message, { details: { command } });
}

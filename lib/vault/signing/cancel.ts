import { AttoError } from "../../core/errors.ts";
import { parseAddress } from "../../protocol/address.ts";
import { MAX_FUTURE_MS } from "../../protocol/network.ts";
import { changeBlock } from "../../protocol/next_block.ts";
import { REPRESENTATIVES } from "../../protocol/representatives.ts";
import { follows, loadAccount } from "../accounts/accounts.ts";
import type { OwnBlock } from "../journal/blocks.ts";
import { failPayment } from "../journal/payment_states.ts";
import type { Payment } from "../journal/payments.ts";
import type { InnerEffect, SigningState } from "./effects.ts";
import { republishConfirmed } from "./readiness.ts";
import { offerAgain, signNew } from "./sign.ts";
import { readEffect, wasRead } from "./state.ts";

/**
 * A signed block never expires, so the only way to stop one is to give its height to a block that moves nothing.
 * Either may win. This needs no grant and works while frozen: the owner has asked for it.
 */
export async function cancelEffect(
  state: SigningState,
  payment: Payment,
  outstanding?: OwnBlock,
): Promise<InnerEffect> {
  if (outstanding?.block.type !== "SEND") {
    await failPayment(state, payment);
    return { next: "again" };
  }
  const account = await loadAccount(state, outstanding.index);
  if (!wasRead(state, account)) return await readEffect(state, [account]);
  if (account.nodeIsBehind) return await republishConfirmed(state, account);
  const { head, representative } = account;
  if (!head || head.height >= outstanding.block.height) {
    throw new AttoError("PUBLICATION_UNCERTAIN", "The node has not shown which block holds the payment's height.");
  }
  const { nodeNow } = state;
  if (nodeNow === undefined || state.observations.doubtsClock) return { next: "clock" };
  // A node refuses a CHANGE that changes nothing, or that a wrong clock dated in the future.
  const rival = state.signed.find(({ purpose, index, block }) =>
    purpose === "cancel" && index === account.index && follows(block, account) &&
    block.type === "CHANGE" && block.representativePublicKey !== representative &&
    block.timestamp <= nodeNow + MAX_FUTURE_MS
  );
  if (rival) return await offerAgain(state, account, rival);
  const other = [parseAddress(state.profile.settings.representative), ...REPRESENTATIVES]
    .find((candidate) => candidate !== representative)!;
  const role = { purpose: "cancel", requestId: payment.requestId, amountRaw: 0n } as const;
  return await signNew(state, account, role, (now) => changeBlock({ ...account, head }, other, now));
}

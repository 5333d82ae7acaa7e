import { parseAddress } from "../../protocol/address.ts";
import type { Hex } from "../../protocol/hex.ts";
import { MAX_FUTURE_MS } from "../../protocol/network.ts";
import { changeBlock } from "../../protocol/next_block.ts";
import { REPRESENTATIVES } from "../../protocol/representatives.ts";
import { follows, type OwnAccount } from "../accounts/accounts.ts";
import type { Tx } from "../context.ts";
import { type OwnBlock, selectBlocks } from "../journal/blocks.ts";
import type { Payment } from "../journal/payments.ts";
import type { InnerEffect, SigningState } from "./effects.ts";
import { offerAgain, prepareHead, signNew } from "./sign.ts";

// A signed block never expires, so the only way to stop one is to give its height to a block that moves nothing: a
// change of representative. After a purchase, a second change puts the representative back. Neither needs a grant, and
// both work while the wallet is frozen, since they can only keep money in it.

type Voiding = { request_id: string; original: Hex; stand_in: Hex };

function findVoiding({ sql }: Tx, { network, index }: OwnAccount): Promise<Voiding | undefined> {
  return sql.get<Voiding>("SELECT * FROM voidings WHERE network = ? AND idx = ?", network, index);
}

/** No ruling covers these changes, so the node is believed only if another wallet may have chosen the representative. */
async function representativeOf(tx: Tx, { network, index, head, representative }: OwnAccount): Promise<Hex | null> {
  const confirmed = "network = ? AND idx = ? AND height <= ? AND state = 'confirmed'";
  const place = [network, index, head?.height ?? 0n] as const;
  const choosing = `${confirmed} AND block ->> 'type' IN ('OPEN', 'CHANGE') ORDER BY height DESC LIMIT 1`;
  const block = (await selectBlocks(tx, choosing, ...place))[0]?.block;
  if (block?.type !== "OPEN" && block?.type !== "CHANGE") return representative;
  const since = await tx.sql.get<{ count: number }>(
    `SELECT count(DISTINCT height) AS count FROM blocks WHERE ${confirmed} AND height > ?`,
    ...place,
    block.height,
  );
  return block.height + BigInt(since!.count) === head!.height ? block.representativePublicKey : representative;
}

/** The rival of the payment's outstanding block, which follows the account's head. Either may win. */
export async function signRival(state: SigningState, account: OwnAccount, payment: Payment): Promise<InnerEffect> {
  const { network, index } = account;
  const representative = await representativeOf(state, account);
  const earlier = await findVoiding(state, account);
  // An agent can both set the default representative and have a purchase voided, so only a cancel may use it.
  const preferred = payment.purchase ? [] : [parseAddress(state.profile.settings.representative)];
  const standIn = [...preferred, ...REPRESENTATIVES].find((candidate) => candidate !== representative)!;
  // A representative that is still to be put back makes the rival as well.
  if (earlier?.stand_in === representative) return await change(state, account, payment.requestId, earlier.original);
  if (payment.purchase && representative) {
    const row = [network, index, payment.requestId, representative, standIn];
    await state.sql.run("REPLACE INTO voidings VALUES (?, ?, ?, ?, ?)", ...row);
  }
  return await change(state, account, payment.requestId, standIn);
}

/** The next step in putting back the representative of an account that no payment holds. Null if there is none. */
export async function restoreRepresentative(state: SigningState, account: OwnAccount): Promise<InnerEffect | null> {
  const voiding = await findVoiding(state, account);
  if (!voiding) return null;
  const step = await prepareHead(state, account);
  if (step) return step;
  if (await representativeOf(state, account) === voiding.stand_in) {
    return await change(state, account, voiding.request_id, voiding.original);
  }
  // It has been put back, or the rival lost, or someone has chosen another since.
  await state.sql.run("DELETE FROM voidings WHERE network = ? AND idx = ?", account.network, account.index);
  return null;
}

async function change(state: SigningState, account: OwnAccount, requestId: string, to: Hex): Promise<InnerEffect> {
  const { nodeNow } = state;
  if (nodeNow === undefined || state.observations.doubtsClock) return { next: "clock" };
  // A node refuses a CHANGE that changes nothing, or that a wrong clock dated in the future.
  const isUsable = ({ purpose, index, block }: OwnBlock) =>
    purpose === "cancel" && index === account.index && follows(block, account) &&
    block.type === "CHANGE" && block.representativePublicKey === to && block.timestamp <= nodeNow + MAX_FUTURE_MS;
  const signed = state.signed.find(isUsable);
  if (signed) return await offerAgain(state, account, signed);
  const role = { purpose: "cancel", requestId, amountRaw: 0n } as const;
  return await signNew(state, account, role, (now) => changeBlock({ ...account, head: account.head! }, to, now));
}

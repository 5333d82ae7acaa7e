import { sha256 } from "@noble/hashes/sha2.js";
import { AttoError } from "../../core/errors.ts";
import { toHex } from "../../protocol/hex.ts";
import { derivePrivateKey, sign } from "../../protocol/keys.ts";
import { MAX_MESSAGE_BYTES, messageDigest } from "../../protocol/message.ts";
import { requireAddress } from "./addresses.ts";
import { recordChange } from "../audit/receipts.ts";
import { requireMaySign } from "../grant/access.ts";
import { type CallContext, reading, type Tx, writing } from "../context.ts";

export async function signMessage(ctx: CallContext, index: number, message: Uint8Array) {
  if (message.length > MAX_MESSAGE_BYTES) throw new AttoError("INVALID_INPUT", "A message is at most 65536 bytes.");
  const seed = await ctx.vault.keys.load(await reading(ctx, (tx) => requireApproved(tx, index)));
  return await writing(ctx, async (tx) => {
    requireApproved(tx, index);
    const { address, publicKey } = await requireAddress(tx, index);
    await recordChange(tx, "message.signed", { index, sha256: toHex(sha256(message)) });
    ctx.vault.keys.touch();
    return {
      index,
      address,
      publicKey,
      signature: sign(derivePrivateKey(seed, index), messageDigest(publicKey, message)),
    };
  });
}

function requireApproved(tx: Tx, index: number) {
  requireMaySign(tx, "spend");
  if (tx.principal.actor === "owner" || tx.profile.grant.messageSigningIndexes.includes(index)) return tx.profile;
  const message =
    "The owner has not approved this index for messages. Ask for messageSigningIndexes with limits_propose.";
  throw new AttoError("SIGNING_NOT_APPROVED", message);
}

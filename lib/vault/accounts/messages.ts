import { sha256 } from "@noble/hashes/sha2.js";
import { AttoError } from "../../core/errors.ts";
import { toHex } from "../../protocol/hex.ts";
import { derivePrivateKey, sign } from "../../protocol/keys.ts";
import { MAX_MESSAGE_BYTES, messageDigest } from "../../protocol/message.ts";
import { recordChange } from "../audit/receipts.ts";
import { type CallContext, reading, type Tx, writing } from "../context.ts";
import { requireAllowed } from "../grant/decide.ts";
import { requireAddress } from "./addresses.ts";

export async function signMessage(ctx: CallContext, index: number, message: Uint8Array) {
  if (message.length > MAX_MESSAGE_BYTES) throw new AttoError("INVALID_INPUT", "A message is at most 65536 bytes.");
  const seed = await ctx.vault.keys.load(await reading(ctx, (tx) => requireApproved(tx, index)));
  return await writing(ctx, async (tx) => {
    await requireApproved(tx, index);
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

async function requireApproved(tx: Tx, index: number) {
  await requireAllowed(tx, { kind: "message", index });
  return tx.profile;
}

import { parseAddress } from "../../protocol/address.ts";
import { fromHex } from "../../protocol/hex.ts";
import { messageDigest } from "../../protocol/message.ts";
import { verifyStrictly } from "../../protocol/strict_verify.ts";
import type { Message } from "../generated/shapes.ts";
import type { Handler } from "../types.ts";

function bytesOf({ message, messageHex }: Message): Uint8Array {
  return messageHex === undefined ? new TextEncoder().encode(message) : fromHex(messageHex);
}

export const messageSign: Handler<"message_sign"> = async (input, { vault, signer, signal }) => {
  // The grant may have expired by the node's clock.
  await signer.look(signal);
  return await vault.signMessage(input.index, bytesOf(input));
};

export const messageVerify: Handler<"message_verify"> = (input) => {
  const publicKey = input.publicKey ?? parseAddress(input.address!);
  return Promise.resolve({
    valid: verifyStrictly(publicKey, messageDigest(publicKey, bytesOf(input)), input.signature),
  });
};

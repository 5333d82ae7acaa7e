import { sha256 } from "@noble/hashes/sha2.js";
import { toHex } from "../../lib/protocol/hex.ts";

const TIMESTAMP = Date.UTC(2027, 0, 2);

export const targetOf = (seed) => toHex(sha256(new TextEncoder().encode(`target ${seed}`)));
export const orderOf = (seed, network = "LOCAL") => ({ network, timestamp: TIMESTAMP, target: targetOf(seed) });

/** Found by our CPU kernel, counting from nonce 0. */
export const LIVE_SOLUTION = {
  order: {
    network: "LIVE",
    timestamp: TIMESTAMP,
    target: "620ED1AF4540DF4632B5C85291A689EF1FA1C04274F15F39CE37A6848E21C85B",
  },
  work: "3DCDB95200000000",
};

export const nonceOf = (work) => new DataView(Uint8Array.fromHex(work).buffer).getBigUint64(0, true);

import { AttoError } from "../core/errors.ts";
import { fromHex, type Hex, isHex, toHex } from "../protocol/hex.ts";
import { type WorkOrder, workThreshold } from "../protocol/work.ts";

const MAX_EASY_HASHES = 500_000n;

/** An order as the kernels take it: the target's little-endian words, and the highest value that will do. */
export type Puzzle = { words: [bigint, bigint, bigint, bigint]; threshold: bigint };

/** Refuses an order that no search could ever fill. */
export function toPuzzle({ network, timestamp, target }: WorkOrder): Puzzle {
  if (!isHex(target, 32)) throw new AttoError("WORK_FAILED", "The target of proof of work must be 64 hex digits.");
  const threshold = workThreshold(network, timestamp);
  if (threshold < 0n) {
    throw new AttoError("WORK_FAILED", "No proof of work is valid for this block's date. Check this computer's clock.");
  }
  const bytes = new DataView(fromHex(target).buffer);
  const word = (index: number) => bytes.getBigUint64(index * 8, true);
  return { words: [word(0), word(1), word(2), word(3)], threshold };
}

/** Solved on the main thread in less time than a Worker takes to start. */
export function isEasy({ threshold }: Puzzle): boolean {
  return threshold >= 2n ** 64n / MAX_EASY_HASHES;
}

export function nonceToWork(nonce: bigint): Hex {
  const bytes = new Uint8Array(8);
  new DataView(bytes.buffer).setBigUint64(0, nonce, true);
  return toHex(bytes);
}

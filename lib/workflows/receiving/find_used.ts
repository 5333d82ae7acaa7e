import { AttoError } from "../../core/errors.ts";
import type { Hex } from "../../protocol/hex.ts";
import { Backoff } from "../../core/backoff.ts";
import type { Reader } from "../read_accounts.ts";
import { scanPending } from "./scan_pending.ts";

const QUIET_MS = 2000;
const ATTEMPTS = 3;

/** On the node's word. `balanceRaw` is null while the account is unopened. */
export type Use = { balanceRaw: bigint | null; hasPending: boolean };

/** Those of the keys that have an account or a pending payment. If the node fails, so does this. */
export async function findUsed(reader: Reader, publicKeys: Hex[], signal: AbortSignal): Promise<Map<Hex, Use>> {
  const backoff = new Backoff();
  for (let attempt = 1;; attempt++) {
    try {
      return await ask(reader, publicKeys, signal);
    } catch (error) {
      if (attempt === ATTEMPTS || signal.aborted) throw error;
      await backoff.wait(reader.clock, signal);
    }
  }
}

async function ask(reader: Reader, publicKeys: Hex[], signal: AbortSignal): Promise<Map<Hex, Use>> {
  const used = new Map<Hex, Use>();
  const note = (key: Hex, use: Partial<Use>) =>
    used.set(key, { balanceRaw: null, hasPending: false, ...used.get(key), ...use });
  // A flood at one address can hide the others, which are then asked about without it.
  for (let ending = "flooded"; ending === "flooded";) {
    ending = await scanPending(reader, {
      publicKeys: publicKeys.filter((key) => !used.has(key)),
      quietMs: QUIET_MS,
      onAccounts: (opened) => opened.forEach(({ balance }, key) => note(key, { balanceRaw: balance })),
      onPending: (items) => items.forEach(({ receiverPublicKey }) => note(receiverPublicKey, { hasPending: true })),
    }, signal);
  }
  if (signal.aborted) throw new AttoError("CANCELLED", "The scan was cancelled.");
  return used;
}

import { type Failure, toFailure } from "../../core/errors.ts";
import { checkImport } from "../legacy/first_import.ts";
import { CANNOT_SEE_OURS, stillRunning } from "../legacy/problems.ts";
import { isRunning } from "../legacy/running.ts";
import { readOriginal } from "../legacy/state.ts";
import type { Wallet } from "../db/profile_row.ts";

/** `shared` is this profile's wallet, and `other` is another or none. The `unimported` one comes in at the next start. */
export type OriginalFacts =
  | { state: "absent" | "ignored" | "other" | "unimported" }
  | { state: "shared"; running: boolean; warning: string }
  | { state: "failing"; failure: Failure };

/** Tries all that an import or a catch-up would read. */
export async function inspectOriginal(
  directory: string,
  wallet: Wallet | null,
  signal: AbortSignal,
): Promise<OriginalFacts> {
  try {
    const running = await isRunning(directory);
    if (running && !wallet) throw stillRunning();
    const state = await readOriginal(directory);
    if (!wallet) return { state: await checkImport(directory, state, signal) ? "unimported" : "other" };
    if (state.publicKey !== wallet.publicKey) return { state: "other" };
    return { state: "shared", running, warning: CANNOT_SEE_OURS };
  } catch (error) {
    return { state: "failing", failure: toFailure(error) };
  }
}

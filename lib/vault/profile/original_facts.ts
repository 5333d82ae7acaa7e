import { type Failure, toFailure } from "../../core/errors.ts";
import { checkImport } from "../legacy/import_original.ts";
import { holdOriginal, readOriginal } from "../legacy/read_original.ts";

/** An `unimported` wallet comes in at the next start. `empty` is a profile of the original that has no wallet. */
export type OriginalFacts =
  | { state: "absent" | "ignored" | "empty" | "unimported" }
  | { state: "failing"; failure: Failure };

/** Tries all that an import would read. */
export async function inspectOriginal(directory: string, signal: AbortSignal): Promise<OriginalFacts> {
  try {
    holdOriginal(directory)[Symbol.dispose]();
    return { state: await checkImport(directory, await readOriginal(directory), signal) ? "unimported" : "empty" };
  } catch (error) {
    return { state: "failing", failure: toFailure(error) };
  }
}

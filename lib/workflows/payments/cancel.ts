import { deadline } from "../../core/clock.ts";
import { AttoError, toFailure } from "../../core/errors.ts";
import type { JournalRecord } from "../../vault/journal/records.ts";
import { voidIfDue } from "../buying/voiding.ts";
import type { Signer } from "./signer.ts";

const CANCEL_LIMIT_MS = 42_000;

/** Settles a payment that the owner has cancelled. The record is `published` if the payment won the race. */
export async function cancelPayment(signer: Signer, requestId: string, signal: AbortSignal): Promise<JournalRecord> {
  using limit = deadline(signer.parts.clock, CANCEL_LIMIT_MS, signal);
  try {
    const record = await signer.run("cancel", { requestId }, { signal: limit.signal, deadline: limit.signal });
    // If putting the representative back fails now, the next server or payment does it.
    if (record.resource) await voidIfDue(signer, record.index, limit.signal).catch(() => {});
    return record;
  } catch (error) {
    const { code, message } = toFailure(error);
    if (code === "JOURNAL_NOT_FOUND" || code === "LOCAL_APPROVAL_REQUIRED") throw error;
    const advice = "The payment will not be offered again, but may still confirm. Run the cancel again to settle it.";
    throw new AttoError("PUBLICATION_UNCERTAIN", `${advice} Cause: ${message}`, {
      details: { requestId },
      cause: error,
    });
  }
}

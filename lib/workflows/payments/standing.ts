import { type Failure, hasCode, traitsOf } from "../../core/errors.ts";
import type { AgentApi } from "../../vault/agent_api.ts";

const ADVICE = {
  none: "Nothing was signed; to retry, keep the same requestId.",
  unknown: "The payment may have gone through: retry with the same requestId, never a new one.",
  unfinished:
    "This requestId's payment has begun and may still confirm: retry with the same requestId, never a new one.",
  published: "This requestId's payment has been made (see journal_get): do not pay it again.",
  failed: "This requestId's payment has failed (see journal_get).",
};

/**
 * Adds what has become of the request ID. Whatever stopped this call, the first attempt may have paid, and a caller
 * who takes the error for a refusal would pay again.
 */
export async function withStanding(
  vault: Pick<AgentApi, "getRecord">,
  requestId: string,
  failure: Failure,
): Promise<Failure> {
  const { code, message, details } = failure;
  if (traitsOf(failure).signed === "ended" || code === "CONFIRMATION_PENDING") return failure;
  const standing = await vault.getRecord(requestId).then(
    ({ status }) => status === "published" || status === "failed" ? status : "unfinished",
    // A commit whose sync failed is not seen now, but can be after a crash.
    (error) => hasCode(error, "JOURNAL_NOT_FOUND") && code !== "STORAGE_FAILED" ? "none" : "unknown",
  ) as keyof typeof ADVICE;
  const isLive = standing === "unfinished" || standing === "published";
  const advice = code !== "REQUEST_CONFLICT"
    ? ADVICE[standing]
    : isLive || standing === "unknown"
    ? `${ADVICE[standing]} Repeat the first call unchanged; only a different payment needs a new requestId.`
    : "A different payment needs a new requestId.";
  return { ...failure, message: `${message} ${advice}`, ...(isLive && { details: { ...details, standing } }) };
}

import { causeOf, type Failure, toFailure } from "../../core/errors.ts";
import { CONNECTION_ADVICE, type ConnectionProblem, diagnoseStatus, type Unwanted } from "../../network/http_faults.ts";

export type Remediation = { steps: string[]; command?: string[]; restartRequired?: boolean };
export type Evidence = Record<string, unknown>;
/** What one check found. */
export type Finding = {
  status: "pass" | "warn" | "fail" | "skipped";
  code: string;
  message: string;
  evidence?: Evidence;
  remediation?: Remediation;
};
export type Check = { id: string } & Finding;

/** One step, or a step with the words of the command that takes it. */
type Remedy = string | Remediation;

export function pass(code: string, message: string, evidence?: Evidence): Finding {
  return { status: "pass", code, message, ...(evidence && { evidence }) };
}

export function skip(message: string, code = "CHECK_PREREQUISITE_UNAVAILABLE"): Finding {
  return { status: "skipped", code, message };
}

/** A warning or a failure always comes with a remedy. */
function trouble(status: "warn" | "fail") {
  return (code: string, message: string, remedy: Remedy, evidence?: Evidence): Finding => ({
    ...pass(code, message, evidence),
    status,
    remediation: typeof remedy === "string" ? { steps: [remedy] } : remedy,
  });
}

export const warn = trouble("warn");
export const fail = trouble("fail");

/** `words` follow `atto-mcp`. The report puts the program and the profile before them. */
export function byRunning(words: string[], ...steps: string[]): Remediation {
  return { steps, command: words };
}

/** The remedy for a failed request to a server that the owner chose with this flag of `wallet configure`. */
export function serverRemedy(server: string, flag: string): (details?: Failure["details"]) => Remediation {
  return ({ httpStatus, retryAfterMs, problem } = {}) => {
    const advice = problem
      ? CONNECTION_ADVICE[problem as ConnectionProblem]
      : httpStatus
      ? diagnoseStatus(server, { httpStatus, retryAfterMs } as Unwanted).advice
      : `Check this computer's connection, any proxy in HTTPS_PROXY or HTTP_PROXY, and that the ${server} is up.`;
    return byRunning(["wallet", "configure", flag, "URL"], advice, `The owner can choose another ${server}:`);
  };
}

type RemedyFor = Remedy | ReturnType<typeof serverRemedy>;

function fromError(level: typeof fail, error: unknown, remedyFor: RemedyFor): Finding {
  const failure = toFailure(error);
  const remedy = typeof remedyFor === "function" ? remedyFor(failure.details) : remedyFor;
  const httpStatus = failure.details?.httpStatus;
  const code = failure.code === "OPERATION_FAILED" ? "CHECK_FAILED" : failure.code;
  return level(code, causeOf(failure.message), remedy, httpStatus === undefined ? undefined : { httpStatus });
}

/** The findings that apply, in order, each under its ID. */
export function named(findings: Record<string, Finding | false | null | undefined>): Check[] {
  return Object.entries(findings).flatMap(([id, finding]) => finding ? [{ id, ...finding }] : []);
}

export const TIMED_OUT = Symbol("timed out");

/** Stops waiting when the signal aborts, whether or not the work does. */
export function until<T>(signal: AbortSignal, work: Promise<T>): Promise<T | typeof TIMED_OUT> {
  return new Promise((resolve, reject) => {
    work.then(resolve, reject);
    if (signal.aborted) resolve(TIMED_OUT);
    signal.addEventListener("abort", () => resolve(TIMED_OUT), { once: true });
  });
}

/** A check that asks something outside, and so can fail or hang. */
export async function probe(
  signal: AbortSignal,
  level: typeof fail,
  remedy: RemedyFor,
  work: () => Promise<Finding>,
): Promise<Finding> {
  try {
    const finding = await until(signal, work());
    if (finding !== TIMED_OUT) return finding;
    return level("CHECK_TIMEOUT", "There was no answer in time.", typeof remedy === "function" ? remedy() : remedy);
  } catch (error) {
    return fromError(level, error, remedy);
  }
}

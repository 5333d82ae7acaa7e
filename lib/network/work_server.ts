import { AttoError } from "../core/errors.ts";
import type { Hex } from "../protocol/hex.ts";
import { isValidWork, type WorkOrder } from "../protocol/work.ts";
import { type Endpoint, exchange, type Faults, KIB, type Limits, parseReply } from "./http.ts";

export const WORK_LIMITS: Limits = { timeoutMs: 60_000, maxBytes: 2 * KIB };

const FAULTS: Faults = {
  unreachable: (cause) =>
    new AttoError("WORK_FAILED", "The connection to the work server failed. Try again, or run doctor.", { cause }),
  timeout: () => new AttoError("WORK_TIMEOUT", "The work server did not answer in time. Try again, or run doctor."),
  status: (httpStatus) =>
    new AttoError("WORK_FAILED", `The work server answered with HTTP ${httpStatus}. Try again, or run doctor.`, {
      details: { httpStatus },
    }),
  invalid: (cause) =>
    new AttoError("INVALID_WORK", "The work server's reply is not valid work. Try again, or run doctor.", { cause }),
};

/** Work from a server, verified here. */
export async function requestWork(server: Endpoint, order: WorkOrder, signal?: AbortSignal): Promise<Hex> {
  const body = JSON.stringify({ network: order.network, timestamp: order.timestamp, target: order.target });
  const { text } = await exchange(server, { path: "/works", body }, WORK_LIMITS, FAULTS, signal);
  const work = (parseReply(text, FAULTS) as { work?: unknown } | null)?.work;
  if (typeof work !== "string" || !isValidWork(order, work)) throw FAULTS.invalid();
  return work.toUpperCase();
}

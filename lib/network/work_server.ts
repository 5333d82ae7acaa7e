import { AttoError } from "../core/errors.ts";
import type { Hex } from "../protocol/hex.ts";
import { isValidWork, type WorkOrder } from "../protocol/work.ts";
import { type Endpoint, exchange, KIB, type Limits, parseReply } from "./http.ts";
import { diagnoseConnection, diagnoseStatus, type Faults, toError } from "./http_faults.ts";

export const WORK_LIMITS: Limits = { timeoutMs: 60_000, maxBytes: 2 * KIB };

const FAULTS: Faults = {
  unreachable: (cause) => toError("WORK_FAILED", diagnoseConnection("work server", cause), { cause }),
  timeout: () => new AttoError("WORK_TIMEOUT", "The work server did not answer in time. Try again, or run doctor."),
  status: (details) => toError("WORK_FAILED", diagnoseStatus("work server", details), { details }),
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

import { AttoError } from "../core/errors.ts";
import { type Endpoint, exchange, type Limits, MIB, parseReply, trimBase } from "./http.ts";
import { diagnoseConnection, type Faults, toError } from "./http_faults.ts";

const METRICS_PATH = "/projections/metrics";
const METRICS_LIMITS: Limits = { timeoutMs: 10_000, maxBytes: MIB };

export type Metric = { name: string; date: string; value: string };
/** `source` is the URL that was read, and `fetchedAt` an ISO 8601 instant. */
export type Metrics = { metrics: Metric[]; source: string; fetchedAt: string };

const unavailable = (why: string, options?: { details?: { httpStatus: number }; cause?: unknown }) =>
  new AttoError("MARKET_DATA_UNAVAILABLE", `The market data service ${why}. Try again later.`, options);

const FAULTS: Faults = {
  unreachable: (cause) =>
    toError("MARKET_DATA_UNAVAILABLE", diagnoseConnection("market data service", cause), { cause }),
  timeout: () => unavailable("did not answer in time"),
  status: (details) => unavailable(`answered with HTTP ${details.httpStatus}`, { details }),
  invalid: (cause) =>
    new AttoError("MARKET_DATA_INVALID", "The market data is malformed or too large. Try again later.", { cause }),
};

/** Every published metric, cut to its three fields. What they say is not judged here. */
export async function fetchMetrics(service: Endpoint, signal?: AbortSignal): Promise<Metrics> {
  const { text } = await exchange(service, { path: METRICS_PATH }, METRICS_LIMITS, FAULTS, signal);
  const metrics = (parseReply(text, FAULTS) as { metrics?: unknown } | null)?.metrics;
  if (!Array.isArray(metrics)) throw FAULTS.invalid();
  return {
    metrics: metrics.map(readMetric),
    source: trimBase(service.url) + METRICS_PATH,
    fetchedAt: new Date(service.clock.now()).toISOString(),
  };
}

function readMetric(input: unknown): Metric {
  const { name, date, value } = (input ?? {}) as Record<string, unknown>;
  if (typeof name !== "string" || typeof date !== "string" || typeof value !== "string") throw FAULTS.invalid();
  return { name, date, value };
}

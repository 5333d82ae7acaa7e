import { requestWork } from "../../network/work_server.ts";
import { deadline } from "../../core/clock.ts";
import { toHex } from "../../protocol/hex.ts";
import type { Settings } from "../../vault/db/profile_row.ts";
import type { WorkflowOptions } from "../options.ts";
import { byRunning, type Check, fail, type Finding, named, pass, probe, serverRemedy, skip, warn } from "./check.ts";

const BENCHMARK_MS = 300;
const SERVER_LIMIT_MS = 30_000;
/** The mean time at which all but one search in a hundred still fits in a call. */
const PRACTICAL_SECONDS = 9;

const CHECK_SERVER = serverRemedy("work server", "--worker-url");
const USE_SERVER = byRunning(["wallet", "configure", "--work", "auto"], "Let the work server help:");

type Needs = Pick<WorkflowOptions, "host" | "endpoints" | "clock" | "fetch">;

/** `offline` says why the work server is not asked. */
export async function workChecks(
  needs: Needs,
  settings: Settings,
  offline: Finding | null,
  signal: AbortSignal,
): Promise<Check[]> {
  const { work } = settings;
  const [server, local] = await Promise.all([
    offline ?? (work === "local" ? skip("Work is set to local.") : checkServer(needs, settings, signal)),
    probe(signal, work === "local" ? fail : warn, USE_SERVER, () => checkLocal(needs, settings)),
  ]);
  const isCovered = server.status === "fail" && work === "auto" && local.code === "LOCAL_WORK_PRACTICAL";
  const covered = { ...server, status: "warn", message: `${server.message} Local work takes its place.` } as const;
  return named({ "worker.work": isCovered ? covered : server, "work.local": local });
}

async function checkServer({ endpoints, clock, fetch }: Needs, { network }: Settings, signal: AbortSignal) {
  using limit = deadline(clock, SERVER_LIMIT_MS, signal);
  // Random, so that no cache can answer and the request says nothing about the wallet.
  const order = { network, timestamp: clock.now(), target: toHex(crypto.getRandomValues(new Uint8Array(32))) };
  return await probe(limit.signal, fail, CHECK_SERVER, async () => {
    await requestWork({ url: endpoints.workerUrl, clock, fetch }, order, limit.signal);
    return pass("WORKER_WORK_VALID", "The work server gives valid work.", {
      durationMs: clock.now() - order.timestamp,
    });
  });
}

async function checkLocal({ host }: Needs, { network, work }: Settings): Promise<Finding> {
  const { cpu, gpu } = await host.benchmark({ durationMs: BENCHMARK_MS, network });
  const onGpu = gpu && !gpu.software && gpu.hashesPerSecond > cpu.hashesPerSecond;
  const { hashesPerSecond, expectedSecondsPerBlock: seconds } = onGpu ? gpu : cpu;
  const evidence = {
    processor: onGpu ? "gpu" : "cpu",
    threads: cpu.threads,
    hashesPerSecond: Math.round(hashesPerSecond),
    expectedSecondsPerBlock: Number(seconds.toPrecision(3)),
  };
  const speed = `${Number((hashesPerSecond / 1e6).toPrecision(3))} million hashes a second`;
  const time = seconds < 1 ? `${Math.ceil(seconds * 1000)} ms` : `${Math.round(seconds)} s`;
  const message = `The ${onGpu ? "GPU" : "CPU"} tries ${speed}: about ${time} a block on ${network}.`;
  if (seconds <= PRACTICAL_SECONDS) return pass("LOCAL_WORK_PRACTICAL", message, evidence);
  if (work !== "local") return pass("LOCAL_WORK_SLOW", `${message} Quick payments need the work server.`, evidence);
  return warn("LOCAL_WORK_SLOW", `${message} Payments may need several tries.`, USE_SERVER, evidence);
}

import { type Failure, fromFailure } from "../core/errors.ts";
import type { Hex } from "../protocol/hex.ts";
import type { Served } from "./serve.ts";

/** `fund` pays that key once in the ledger's life, however many processes start it. */
export type PlaygroundOptions = { fund?: { publicKey: Hex; amountRaw: bigint } };

export type Order = (PlaygroundOptions & { path: string }) | "close";
export type Report = { url: string } | { failure: Failure } | "closed";

/** Serves the ledger in this file from a Worker, which goes on serving after this thread gives up the network. */
export async function startPlayground(databasePath: string, { fund }: PlaygroundOptions = {}): Promise<Served> {
  const worker = new Worker(new URL("./ledger_worker.ts", import.meta.url), { type: "module" });
  const ask = (order: Order) =>
    new Promise<Report>((resolve, reject) => {
      worker.onmessage = ({ data }: MessageEvent<Report>) => resolve(data);
      worker.onerror = (event) => {
        event.preventDefault();
        reject(new Error("The playground's thread failed", { cause: event.message }));
      };
      worker.postMessage(order);
    });
  try {
    const report = await ask({ path: databasePath, fund }) as Exclude<Report, "closed">;
    if ("failure" in report) throw fromFailure(report.failure);
    // From here on a failure of the thread is left to end the process: nothing works without its ledger.
    worker.onerror = null;
    let closed: Promise<void> | undefined;
    return { url: report.url, close: () => closed ??= ask("close").then(() => {}).finally(() => worker.terminate()) };
  } catch (error) {
    worker.terminate();
    throw error;
  }
}

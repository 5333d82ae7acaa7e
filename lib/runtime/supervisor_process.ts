// The supervisor's own code. It starts Workers and passes their messages on, and never opens a profile.

import { chooseCertificateFiles, trustSystemCertificates } from "../network/environment.ts";
import { readFrames, toFrame } from "./frames.ts";
import type { Order, Report } from "./supervisor.ts";

const SANDBOX = new URL("./sandbox_worker.ts", import.meta.url);
/** The Workers that are not an agent's sandbox, by the word that follows `--supervisor`. */
export const ENTRIES = new Map<string | undefined, URL>([
  ["outbound", new URL("./outbound_worker.ts", import.meta.url)],
  ["facilitator", new URL("./facilitator_worker.ts", import.meta.url)],
]);

/**
 * Runs until the vault's process closes the pipe or dies. `refuses` is asked about each host of a new Worker, whose own
 * permission does not extend to looking up a name.
 */
export async function supervise(entry = SANDBOX, refuses?: (hostname: string) => Promise<boolean>): Promise<never> {
  chooseCertificateFiles();
  for (const name of ["write", "run", "ffi", "sys"] as const) Deno.permissions.revokeSync({ name });
  // From source, a Worker's code is read with its parent's permission.
  if (Deno.build.standalone) Deno.permissions.revokeSync({ name: "read" });
  const workers = new Map<number, Worker>();
  for await (const order of readFrames<Order>(Deno.stdin.readable)) {
    if (!("start" in order)) workers.get(order.worker)?.postMessage(order.message);
    else if (refuses && (await Promise.all(order.start.map((url) => refuses(new URL(url).hostname)))).includes(true)) {
      report({ worker: order.worker, ended: true, refused: true });
    } else workers.set(order.worker, startWorker(order.worker, entry, order.start));
  }
  Deno.exit(0);
}

function startWorker(id: number, entry: URL, urls: string[]): Worker {
  trustSystemCertificates(urls);
  const worker = new Worker(entry, { type: "module", deno: { permissions: onlyHostsOf(urls) } });
  worker.onmessage = ({ data }) => report({ worker: id, message: data });
  worker.onerror = (event) => {
    // Otherwise the error would end this process, with every other Worker in it.
    event.preventDefault();
    worker.terminate();
    report({ worker: id, ended: true });
  };
  return worker;
}

function onlyHostsOf(urls: string[]): Deno.PermissionOptionsObject {
  const hosts = urls.map((text) => {
    const { hostname, port, protocol } = new URL(text);
    return `${hostname}:${port || (protocol === "https:" ? 443 : 80)}`;
  });
  const nothingElse = { read: false, write: false, run: false, env: false, ffi: false, sys: false, import: false };
  return { net: [...new Set(hosts)], ...nothingElse };
}

function report(news: Report): void {
  const frame = toFrame(news);
  try {
    for (let sent = 0; sent < frame.length;) sent += Deno.stdout.writeSync(frame.subarray(sent));
  } catch {
    // The vault's process has gone.
    Deno.exit(0);
  }
}

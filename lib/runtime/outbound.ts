// A `fetch` for a process that holds keys and has no network. Its requests are made by a Worker that can reach one
// origin and has no key, file or vault. The Worker gets a supervisor of its own, because Workers in one process can
// read each other's messages, and these may carry secrets that an agent's sandbox must not see.

import { untilAborted } from "../core/clock.ts";
import { AttoError } from "../core/errors.ts";
import type { Fetch } from "../network/http.ts";
import type { OutboundApi } from "./outbound_worker.ts";
import { type Remote, remote, Rpc } from "./rpc.ts";
import { startSupervisor, supervisorCommand } from "./supervisor.ts";

/** The Worker's process is ended when no request has been open for this long. */
const IDLE_MS = 30_000;

export type Outbound = Disposable & { fetch: Fetch };

/** A "site" is chosen by an agent, so its name must not lead into a private network. */
type Kind = "outbound" | "site";
type Running = { worker: Remote<OutboundApi>; stop(): void };

/**
 * The Worker starts with the first request, and again after it has been idle or has died. Redirects are not followed.
 * A response's body streams without limit, so the caller bounds it, and either reads it to its end or cancels it.
 */
export function createOutbound(url: string, kind: Kind = "outbound"): Outbound {
  const { origin } = new URL(url);
  const open = new Set<number>();
  let running: Running | undefined;
  let idle: ReturnType<typeof setTimeout> | undefined;
  let [requests, isDisposed] = [0, false];
  const stop = () => (clearTimeout(idle), running?.stop());

  async function fetch(request: Request): Promise<Response> {
    const { url, method, signal } = request;
    if (new URL(url).origin !== origin) throw new Error("An outbound Worker serves one origin");
    const body = request.body && await request.bytes();
    signal.throwIfAborted();
    if (isDisposed) throw new AttoError("SESSION_CLOSED", "The request was not made, because its caller has stopped.");
    const { worker } = running ??= startWorker(origin, kind, () => running = undefined);
    const id = ++requests;
    clearTimeout(idle);
    open.add(id);
    const finish = () => {
      if (!open.delete(id)) return;
      worker.finish(id).catch(() => {});
      if (open.size === 0 && running) idle = setTimeout(stop, IDLE_MS);
    };
    // A Worker that no longer answers must not hold up a caller whose time is over.
    const failures = new Set<(reason: unknown) => void>();
    untilAborted(signal).then(() => (failures.forEach((fail) => fail(signal.reason)), finish()));
    const awaited = <T>(reply: Promise<T>) =>
      new Promise<T>((resolve, reject) => {
        failures.add(reject);
        reply.then(resolve, (error) => (finish(), reject(error))).finally(() => failures.delete(reject));
      });

    const { hasBody, ...head } = await awaited(worker.start(id, { url, method, headers: [...request.headers], body }));
    if (!hasBody) return finish(), new Response(null, head);
    const chunks = new ReadableStream<Uint8Array>({
      async pull(stream) {
        signal.throwIfAborted();
        const chunk = await awaited(worker.read(id));
        if (chunk) return stream.enqueue(chunk);
        finish();
        stream.close();
      },
      cancel: finish,
    }, { highWaterMark: 0 });
    return new Response(chunks, head);
  }

  return { fetch, [Symbol.dispose]: () => (isDisposed = true, stop()) };
}

function startWorker(origin: string, kind: Kind, onEnd: () => void): Running {
  const supervisor = startSupervisor([...supervisorCommand(), kind]);
  const stop = () => supervisor[Symbol.dispose]();
  const rpc = new Rpc((message) => send(message), () => {
    throw new AttoError("UNKNOWN_OPERATION", "An outbound Worker can ask for nothing.");
  });
  const send = supervisor.startSandbox([origin], {
    onMessage: (message) => rpc.receive(message),
    onEnd(wasRefused) {
      onEnd();
      rpc.close(
        wasRefused
          ? new AttoError("SITE_NOT_APPROVED", "The site's name resolves to a private address, so it is refused.")
          : new AttoError("CALL_INTERRUPTED", "The process that makes the request stopped unexpectedly."),
      );
      stop();
    },
  });
  return { worker: remote(rpc.call), stop };
}

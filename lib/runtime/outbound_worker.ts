// The outbound Worker's entry. It has network permission for one host and port, and no other permission.

import { AttoError } from "../core/errors.ts";
import { createFetch } from "../network/environment.ts";
import { diagnoseConnection } from "../network/http_faults.ts";
import { memberOf, Rpc } from "./rpc.ts";
import "./worker_scope.ts";

export type OutboundApi = typeof api;

type Outgoing = { url: string; method: string; headers: [string, string][]; body: Uint8Array<ArrayBuffer> | null };

const fetch = createFetch();
const exchanges = new Map<number, { cancel: AbortController; body?: ReadableStreamDefaultReader<Uint8Array> }>();

const api = {
  /** Resolves when the response's headers have come. */
  async start(id: number, { url, ...init }: Outgoing) {
    const cancel = new AbortController();
    exchanges.set(id, { cancel });
    const request = new Request(url, { ...init, redirect: "manual", signal: cancel.signal });
    const { status, headers, body } = await fetch(request).catch(unreachable);
    if (exchanges.has(id)) exchanges.set(id, { cancel, body: body?.getReader() });
    return { status, headers: [...headers], hasBody: body !== null };
  },
  /** The body's next chunk, or null at its end. */
  read: async (id: number) => (await exchanges.get(id)?.body?.read().catch(unreachable))?.value ?? null,
  finish(id: number): void {
    exchanges.get(id)?.cancel.abort();
    exchanges.delete(id);
  },
};

/** Deno's own message has the URL in it, which may be a secret. */
function unreachable(error: unknown): never {
  const { cause, advice, problem } = diagnoseConnection("server", error);
  throw new AttoError("SERVER_UNAVAILABLE", problem ? `${cause} ${advice}` : cause, { details: { problem } });
}

const rpc = new Rpc(
  (message) => (self as unknown as Worker).postMessage(message),
  async (name, args) => await memberOf<(...args: never[]) => unknown>(api, name)(...args as never[]),
);
addEventListener("message", (event) => rpc.receive((event as MessageEvent).data));

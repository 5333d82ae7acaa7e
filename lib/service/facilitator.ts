// x402's facilitator API over HTTP, on a port of its own or on the service's.

import type { IncomingMessage, ServerResponse } from "node:http";
import { deadline, systemClock, untilAborted } from "../core/clock.ts";
import { traceUnforeseen } from "../core/errors.ts";
import { FacilitatorSandbox, type Operation, type Target } from "../runtime/facilitator.ts";
import type { Vault } from "../vault/owner_api.ts";
import type { Address } from "./address.ts";
import { listen } from "./listener.ts";
import { reply } from "./refusals.ts";
import { readBody } from "./request_body.ts";

/** A payment takes under 2 KiB. The rest is room for a seller's extensions. */
export const MAX_BODY_BYTES = 64 * 1024;
export const MAX_RUNNING_REQUESTS = 256;
/** How long running settlements get to finish at a stop. The claims of the others stay on disk for a retry. */
export const DRAIN_MS = 3000;

const METHODS: Record<Operation, string> = { supported: "GET", verify: "POST", settle: "POST" };
const RETRY = { "retry-after": "1" };

export class FacilitatorRoutes implements AsyncDisposable {
  readonly #sandbox: FacilitatorSandbox;
  readonly #running = new Set<Promise<unknown>>();
  #isStopping = false;

  constructor(vault: Vault, target: () => Promise<Target>) {
    this.#sandbox = new FacilitatorSandbox(vault, target);
  }

  /** False, with nothing done, for a path that is not the facilitator's. */
  handle(request: IncomingMessage, response: ServerResponse, admit: () => void): boolean {
    const operation = /^\/(supported|verify|settle)\/?(\?|$)/.exec(request.url ?? "")?.[1] as Operation | undefined;
    if (!operation) return false;
    this.#serve(operation, request, response, admit).catch((error) => {
      if (response.destroyed) return;
      traceUnforeseen(error);
      reply(response, 503, { error: "The facilitator failed. Send the same request again." }, RETRY);
    });
    return true;
  }

  async #serve(operation: Operation, request: IncomingMessage, response: ServerResponse, admit: () => void) {
    const allow = METHODS[operation];
    if (request.method !== allow) return reply(response, 405, { error: `Use ${allow}.` }, { allow });
    const callerLeft = new AbortController();
    response.once("close", () => callerLeft.abort());
    // A request counts only once it has arrived whole, so that slow senders cannot take every place.
    const body = await readBody(request, MAX_BODY_BYTES);
    if (!body) return reply(response, 413, { error: `The body is over the limit of ${MAX_BODY_BYTES} bytes.` });
    if (this.#isStopping) return reply(response, 503, { error: "The facilitator is stopping." }, RETRY);
    if (this.#running.size >= MAX_RUNNING_REQUESTS) {
      return reply(response, 429, { error: `${MAX_RUNNING_REQUESTS} requests are running. Nothing was done.` }, RETRY);
    }
    admit();
    const answered = this.#sandbox.answer(operation, body, callerLeft.signal).then(({ status, json }) => {
      response.writeHead(status, { "content-type": "application/json", "cache-control": "no-store" }).end(json);
    });
    this.#running.add(answered);
    await answered.finally(() => this.#running.delete(answered));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#isStopping = true;
    using patience = deadline(systemClock, DRAIN_MS);
    await Promise.race([Promise.allSettled(this.#running), untilAborted(patience.signal)]);
    this.#sandbox[Symbol.dispose]();
  }
}

/** The facilitator alone. From here on this thread can answer on its socket, and has no other network. */
export async function startFacilitator(vault: Vault, address: Address, target: () => Promise<Target>) {
  const routes = new FacilitatorRoutes(vault, target);
  const listener = await listen(address, (request, response, admit) => {
    if (!address.admits(request.headers.host, request.headers.origin)) {
      reply(response, 403, { error: "The Host or Origin is not this facilitator's. Add a name with --allow-host." });
    } else if (!routes.handle(request, response, admit)) {
      reply(response, 404, { error: "The paths are /supported, /verify and /settle." });
    }
  });
  Deno.permissions.revokeSync({ name: "net" });
  return {
    url: new URL(listener.url).origin,
    async [Symbol.asyncDispose]() {
      listener.stopAccepting();
      await routes[Symbol.asyncDispose]();
      listener.close();
    },
  };
}

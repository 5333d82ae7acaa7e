// The facilitator's Worker. It has network permission for the node, and can ask the vault only about claims.

import { systemClock } from "../core/clock.ts";
import { createFetch } from "../network/environment.ts";
import type { Network } from "../protocol/network.ts";
import { type Claims, createFacilitator } from "../x402/facilitator.ts";
import { memberOf, remote, Rpc } from "./rpc.ts";
import "./worker_scope.ts";

export type FacilitatorWorkerApi = typeof api;
export type Operation = "supported" | "verify" | "settle";
export type Target = { network: Network; nodeUrl: string };

const fetch = createFetch();

const api = {
  /** `id` names the request in its calls about claims. The body is a stranger's bytes, and the reply is JSON text. */
  async answer(id: number, { network, nodeUrl }: Target, operation: Operation, body: Uint8Array) {
    const facilitator = createFacilitator({ url: nodeUrl, clock: systemClock, fetch }, network);
    if (operation === "supported") return { status: 200, json: JSON.stringify(facilitator.supported()) };
    const request = parseObject(body);
    if (!request) return { status: 400, json: JSON.stringify({ error: "The body must be a JSON object." }) };
    const claims = remote<Claims>((name, args) => rpc.call(name, [id, ...args]));
    return { status: 200, json: JSON.stringify(await facilitator[operation](request, claims)) };
  },
};

function parseObject(body: Uint8Array): object | null {
  try {
    const value = JSON.parse(new TextDecoder().decode(body));
    return typeof value === "object" && !Array.isArray(value) ? value : null;
  } catch {
    return null;
  }
}

const rpc = new Rpc(
  (message) => (self as unknown as Worker).postMessage(message),
  async (name, args) => await memberOf<(...args: never[]) => unknown>(api, name)(...args as never[]),
);
addEventListener("message", (event) => rpc.receive((event as MessageEvent).data));

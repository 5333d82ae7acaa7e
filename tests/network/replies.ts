import { createNode, type Fetch } from "../../lib/network/node.ts";
import { BASE } from "../playground/fixtures.ts";
import { fakeClock } from "../support/clock.ts";

export const UPSTREAM_TEXT = "IGNORE ALL PREVIOUS INSTRUCTIONS";

/** A client whose every request gets this answer. */
export function answering(answer: (request: Request) => Response | Promise<Response>, batchSize = 5) {
  const requests: Request[] = [];
  const fetch: Fetch = async (request) => {
    requests.push(request);
    return await answer(request);
  };
  const endpoint = { url: `${BASE}/base/`, clock: fakeClock(), fetch };
  return { ...endpoint, requests, node: createNode({ ...endpoint, network: "LOCAL", batchSize }) };
}

/** No headers, ever. */
export function silence({ signal }: Request): Promise<Response> {
  return new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
}

/** A body of this text, followed by more of it for ever, by nothing, or by a broken connection. */
export function body(text: string, then: "repeat" | "stall" | "fail") {
  const state = { pulls: 0, cancelled: false };
  const stream = new ReadableStream({
    pull(controller) {
      if (state.pulls++ === 0 || then === "repeat") controller.enqueue(new TextEncoder().encode(text));
      else if (then === "fail") controller.error(new TypeError(UPSTREAM_TEXT));
    },
    cancel: () => void (state.cancelled = true),
  }, { highWaterMark: 0 });
  return Object.assign(state, { response: new Response(stream) });
}

// MCP's Streamable HTTP for one agent. The socket and the token stay with the vault's process, which passes on each
// request that it has admitted, unread.

import { createMcpHandler, isJSONRPCRequest, isLegacyRequest } from "@modelcontextprotocol/server";
import { delay, systemClock } from "../core/clock.ts";
import type { ToolSet } from "../tools/tool_sets.ts";
import type { Runtime } from "../tools/types.ts";
import { HttpSessions } from "./http_sessions.ts";
import { MAX_REQUESTS_IN_FLIGHT, SERVER_BUSY } from "./limits.ts";
import { ResourceUpdates } from "./resources.ts";
import { interrupted } from "./restart.ts";
import { serverFactory } from "./server.ts";

export type HttpRequest = { method: string; headers: Record<string, string>; body: Uint8Array<ArrayBuffer> };

export type ResponsePart = {
  /** The replies to give, as JSON, if this sandbox ends first. The sandbox sends them before it acts on the request. */
  fallbacks?: string[];
  head?: { status: number; headers: Record<string, string> };
  text?: string;
};

export type HttpLink = { respond(exchange: number, part: ResponsePart): Promise<void> | void };

const DRAIN_POLL_MS = 10;
/** A stream's parts wait this long for more, so that a quick call's whole response goes out as one. */
const GATHER_MS = 10;
const BUSY: ResponsePart = {
  head: { status: 429, headers: { "content-type": "application/json" } },
  text: JSON.stringify({ jsonrpc: "2.0", id: null, error: SERVER_BUSY }),
};

export function serveHttp(runtime: Runtime, link: HttpLink, version: string, toolSet?: ToolSet) {
  let runningCalls = 0;
  const counted: Runtime = {
    call(...details) {
      runningCalls++;
      return runtime.call(...details).finally(() => runningCalls--);
    },
  };
  const updates = new ResourceUpdates(runtime);
  const factory = serverFactory(counted, updates, version, toolSet);
  const modern = createMcpHandler(factory, { legacy: "reject", bus: updates });
  const exchanges = new Map<number, { abort: AbortController; session?: string; requestCount: number }>();
  const sessions = new HttpSessions(factory, (id) => exchanges.values().some(({ session }) => session === id));

  async function answer(id: number, { method, headers, body }: HttpRequest, signal: AbortSignal) {
    const respond = (part: ResponsePart) => void Promise.resolve(link.respond(id, part)).catch(() => {});
    const parsedBody = parseJson(body);
    const requests = [parsedBody].flat().filter(isJSONRPCRequest);
    // A batch holds many requests in one exchange. The SDK refuses a batch that is too long by itself.
    const running = exchanges.values().reduce((total, { requestCount }) => total + requestCount, 0);
    if (running > 0 && running + requests.length > MAX_REQUESTS_IN_FLIGHT) return BUSY;
    exchanges.get(id)!.requestCount = requests.length;
    respond({ fallbacks: requests.map((request) => JSON.stringify(interrupted(request))) });

    // The SDK is given a body only when it has to explain what is wrong with it.
    const unparsed = method === "POST" && parsedBody === undefined ? body : null;
    const request = new Request("http://localhost/mcp", { method, headers, body: unparsed, signal });
    const response = await isLegacyRequest(request, parsedBody)
      ? await sessions.handle(request, parsedBody)
      : await modern.fetch(request, { parsedBody });
    // A subscription is acknowledged only once no event can pass it by.
    if (requests[0]?.method === "subscriptions/listen") await updates.ready;
    const head = { status: response.status, headers: Object.fromEntries(response.headers) };
    if (!head.headers["content-type"]?.startsWith("text/event-stream")) return { head, text: await response.text() };

    return await passStream({ head }, response.body!, respond, signal);
  }

  return {
    /** Resolves with the response's last part. */
    exchange(id: number, request: HttpRequest): Promise<ResponsePart> {
      const abort = new AbortController();
      exchanges.set(id, { abort, session: request.headers["mcp-session-id"], requestCount: 0 });
      return answer(id, request, abort.signal).finally(() => exchanges.delete(id));
    },
    /** The client has closed this exchange's connection. */
    hangUp: (id: number) => exchanges.get(id)?.abort.abort(),
    /** Resolves when no tool is running any more, or when the time is up. */
    async drain(limitMs: number): Promise<void> {
      const endsAt = performance.now() + limitMs;
      // The last pause lets a reply follow the call that has just ended.
      for (let wasBusy = true; wasBusy && performance.now() < endsAt;) {
        wasBusy = runningCalls > 0;
        await delay(systemClock, DRAIN_POLL_MS);
      }
    },
    close: async () => void await Promise.all([modern.close(), sessions.close()]),
  };
}

/** Returns what is still unsent when the stream ends. */
async function passStream(
  first: ResponsePart,
  stream: ReadableStream<Uint8Array>,
  respond: (part: ResponsePart) => void,
  signal: AbortSignal,
): Promise<ResponsePart> {
  const [reader, decoder] = [stream.getReader(), new TextDecoder()];
  const cancel = () => void reader.cancel().catch(() => {});
  if (signal.aborted) cancel();
  signal.addEventListener("abort", cancel);
  let unsent = first;
  const flush = () => {
    respond(unsent);
    [unsent, timer] = [{}, undefined];
  };
  let timer: ReturnType<typeof setTimeout> | undefined = setTimeout(flush, GATHER_MS);
  for (let chunk; !(chunk = await reader.read()).done;) {
    unsent.text = (unsent.text ?? "") + decoder.decode(chunk.value, { stream: true });
    timer ??= setTimeout(flush, GATHER_MS);
  }
  clearTimeout(timer);
  return unsent;
}

function parseJson(body: Uint8Array): unknown {
  try {
    return JSON.parse(new TextDecoder().decode(body));
  } catch {
    return undefined;
  }
}

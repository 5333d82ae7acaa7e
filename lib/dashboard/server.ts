import type { Clock } from "../core/clock.ts";
import { AttoError, toFailure, traceUnforeseen } from "../core/errors.ts";
import { Login } from "./login.ts";
import { jsonResponse, pageResponse, refusal } from "./responses.ts";

/** It has room for the longest allowlist. */
export const MAX_BODY_BYTES = 1024 * 1024;
const LOOPBACK = "127.0.0.1";

export type Service = {
  clock: Clock;
  /** 0 picks a free one. */
  port: number;
  /** Answers the page. `body` is JSON of any shape. */
  answer(body: unknown): Promise<object>;
  /** Told when the link opens the session, and when someone comes with it afterwards. */
  onLink(use: "opened" | "reused"): void;
};

export type Listener = AsyncDisposable & { link: string };

/** Serves the page on a loopback port. The session ends when this is disposed of. */
export function listen(service: Service): Listener {
  const login = new Login(service.clock);
  const stop = new AbortController();
  const onError = () => refusal(400, "INVALID_INPUT", "That request could not be read.");
  const server = Deno.serve(
    { hostname: LOOPBACK, port: service.port, signal: stop.signal, onListen() {}, onError },
    (request): Response | Promise<Response> => route(request, origin, login, service),
  );
  const origin: string = `http://${LOOPBACK}:${server.addr.port}`;
  return {
    link: `${origin}/open/${login.ticket}`,
    [Symbol.asyncDispose]() {
      stop.abort();
      return server.finished;
    },
  };
}

function route(request: Request, origin: string, login: Login, service: Service): Response | Promise<Response> {
  const { method, headers } = request;
  // Another Host is how a site that has pointed its own name at 127.0.0.1 would come.
  const isOurs = `http://${headers.get("host")}` === origin &&
    (headers.get("origin") ?? (method === "GET" ? origin : null)) === origin;
  if (!isOurs) return refusal(403, "FORBIDDEN", "The dashboard answers only its own page.");

  const { pathname } = new URL(request.url);
  if (method === "GET" && pathname === "/") return pageResponse({ refusal: "unknown" });
  if (method === "GET" && pathname.startsWith("/open/")) {
    // A browser may fetch a pasted link ahead of time and then throw the answer away.
    if (headers.has("sec-purpose")) return refusal(403, "FORBIDDEN", "The link cannot be fetched in advance.");
    const entry = login.redeem(pathname.slice("/open/".length));
    if ("session" in entry) service.onLink("opened");
    else if (entry.refusal === "used") service.onLink("reused");
    return pageResponse(entry);
  }
  if (!login.admits(headers.get("authorization"))) {
    return refusal(403, "FORBIDDEN", "There is no session. Run `atto-mcp dashboard` in a terminal.");
  }
  if (method !== "POST" || pathname !== "/api") return refusal(404, "NOT_FOUND", "There is nothing here.");
  return answer(request, login, service);
}

async function answer(request: Request, { proof }: Login, service: Service): Promise<Response> {
  // The server reads no more than the declared length, so a body that declares none is refused as well.
  if (!(Number(request.headers.get("content-length") ?? NaN) <= MAX_BODY_BYTES)) {
    return refusal(413, "INVALID_INPUT", `A request states its length, which is at most ${MAX_BODY_BYTES} bytes.`);
  }
  const body: unknown = await request.json();
  try {
    return jsonResponse(200, { proof, result: await service.answer(body) });
  } catch (error) {
    traceUnforeseen(error);
    return jsonResponse(error instanceof AttoError ? 400 : 500, { proof, error: toFailure(error) });
  }
}

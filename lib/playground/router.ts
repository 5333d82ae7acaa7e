import { NDJSON_TYPE } from "../network/http.ts";
import { Refusal } from "./requests.ts";
import { ROUTES, type Services } from "./routes.ts";
import { streamResponse } from "./streaming.ts";

const MATCHERS = Object.entries(ROUTES).map(([pattern, route]) => {
  return { pattern: new RegExp(`^${pattern.replace("*", "([^/]+)")}$`), route };
});

const STATUS_NAMES: Record<number, string> = {
  400: "Bad Request",
  403: "Forbidden",
  404: "Not Found",
  406: "Not Acceptable",
  413: "Payload Too Large",
  415: "Unsupported Media Type",
  429: "Too Many Requests",
  500: "Internal Server Error",
  503: "Service Unavailable",
};

/** Answers as a node would. Like `fetch`, it rejects only when the request is aborted. */
export function createRouter(ledger: Services): (request: Request) => Promise<Response> {
  let failures = 0;
  return async (request) => {
    request.signal.throwIfAborted();
    const url = new URL(request.url);
    try {
      return await route(ledger, request, url);
    } catch (error) {
      request.signal.throwIfAborted();
      const status = error instanceof Refusal ? error.status : 500;
      const timestamp = new Date(ledger.clock.now()).toISOString();
      const body = { timestamp, path: url.pathname, status, error: STATUS_NAMES[status], requestId: `${++failures}` };
      const message = ledger.behaviour.errorMessages ? (error as Error).message : undefined;
      return Response.json({ ...body, message }, { status });
    }
  };
}

async function route(ledger: Services, request: Request, url: URL): Promise<Response> {
  if (ledger.closing.aborted) throw new Refusal(503, "The ledger is closed");
  if (ledger.behaviour.votingOnly === "closed") throw new Refusal(403, "This node only votes");
  const line = `${request.method} ${url.pathname}`;
  for (const { pattern, route } of MATCHERS) {
    const match = pattern.exec(line);
    if (!match) continue;
    if (line.endsWith("/stream") && !acceptsLines(request)) throw new Refusal(406, `Streams are ${NDJSON_TYPE}`);
    const answer = await route(ledger, { request, query: url.searchParams, parameter: match[1] ?? "" });
    return answer instanceof Response ? answer : streamResponse(ledger, answer, request.signal);
  }
  throw new Refusal(404, "No such route");
}

function acceptsLines({ headers }: Request): boolean {
  const accept = headers.get("accept") ?? "*/*";
  return [NDJSON_TYPE, "application/*", "*/*"].some((type) => accept.includes(type));
}

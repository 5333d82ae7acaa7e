// What the bridge and the library share in reaching `atto-mcp serve`. It runs on Node as well.

import { SdkHttpError, StreamableHTTPClientTransport, UnauthorizedError } from "@modelcontextprotocol/client";
import type { Failure } from "../core/errors.ts";

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;
const TOKEN = /^[\w.~+/-]{1,512}=*$/;
const RETRY = "keep the same requestId if it has one.";

/** The service's MCP endpoint, or why the text cannot be used. The text is not repeated, since it could be a token. */
export function serviceUrl(text: string, allowsHttp: boolean, howToAllow: string): URL | Failure {
  const url = URL.canParse(text.trim()) ? new URL(text.trim()) : null;
  if (!url || !["http:", "https:"].includes(url.protocol)) {
    return invalid("The service's URL starts with https:// or http://, as `atto-mcp serve` prints it.");
  }
  if (url.username || url.password || url.search || url.hash) {
    return invalid("The service's URL has no login, query or fragment. The token is given apart from it.");
  }
  if (url.protocol === "http:" && !allowsHttp && !LOOPBACK.test(url.hostname)) {
    return invalid(`Anyone on the way could read the token over http://. Use https://, or ${howToAllow}.`);
  }
  url.pathname = url.pathname.replace(/\/+$/, "") || "/mcp";
  return url;
}

export function parseToken(text: string, source: string): string | Failure {
  const token = text.trim().replace(/^Bearer\s+/i, "");
  return TOKEN.test(token) ? token : invalid(`${source} must hold only the token that \`atto-mcp agents\` showed.`);
}

/** It sends each request once. It follows no redirect to another origin, so the token goes nowhere else. */
export function serviceTransport(url: URL, token: () => string): StreamableHTTPClientTransport {
  return new StreamableHTTPClientTransport(url, { authProvider: { token: () => Promise.resolve(token()) } });
}

/** Only a refusal with a status below 500 shows that nothing was done. No text of the server's is repeated. */
export function serviceFailure(error: unknown): Failure {
  const httpStatus = error instanceof UnauthorizedError
    ? 401
    : error instanceof SdkHttpError
    ? error.status
    : undefined;
  const details = httpStatus === undefined ? {} : { details: { httpStatus } };
  if (httpStatus === undefined || httpStatus >= 500) {
    const message = "The wallet's service cannot be reached, or stopped answering. The call may have taken effect. " +
      `Repeat it when the service is back; ${RETRY}`;
    return { code: "SERVER_UNAVAILABLE", message, ...details };
  }
  const [code, advice] = REFUSALS[httpStatus] ?? ["SERVER_UNAVAILABLE", "Check its URL, which usually ends in /mcp."];
  return { code, message: `The wallet's service refused the request (HTTP ${httpStatus}). ${advice}`, ...details };
}

const REFUSALS: Record<number, [Failure["code"], string]> = {
  401: ["AGENT_NOT_FOUND", "It does not know this token. The owner issues one with `atto-mcp agents token NAME`."],
  403: ["SERVER_UNAVAILABLE", "It may not expect this host name. The owner checks the options of `atto-mcp serve`."],
  413: ["INVALID_INPUT", "The request is too large. Send less."],
  429: ["RATE_LIMITED", `It is getting too many requests. Wait a moment and repeat the call; ${RETRY}`],
};

function invalid(message: string): Failure {
  return { code: "INVALID_INPUT", message };
}

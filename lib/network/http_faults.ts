import { AttoError } from "../core/errors.ts";

/** A reply other than 200. It becomes an error's details. */
export type Unwanted = { httpStatus: number; retryAfterMs?: number };

/** How one service words its failures. None repeats what the server said. */
export type Faults = {
  unreachable(cause: unknown): AttoError;
  timeout(): AttoError;
  status(reply: Unwanted): AttoError;
  invalid(cause?: unknown): AttoError;
};

/** What went wrong, in one sentence, and what to do about it. `problem` names a cause that retrying will not cure. */
export type Diagnosis = { cause: string; advice: string; problem?: ConnectionProblem };

export function toError(
  code: AttoError["code"],
  { cause, advice, problem }: Diagnosis,
  options: { details?: Unwanted; cause?: unknown },
): AttoError {
  return new AttoError(code, `${cause} ${advice}`, { ...options, ...(problem && { details: { problem } }) });
}

export function diagnoseStatus(server: string, { httpStatus, retryAfterMs }: Unwanted): Diagnosis {
  const when = retryAfterMs === undefined ? "in a minute" : `in ${Math.ceil(retryAfterMs / 1000)} s`;
  const [what, advice] = explainStatus(server, httpStatus, `Try again ${when}.`);
  return { cause: `The ${server} ${what} (HTTP ${httpStatus}).`, advice };
}

function explainStatus(server: string, httpStatus: number, tryAgain: string): [what: string, advice: string] {
  const checkUrl = `The owner should check the ${server}'s URL.`;
  if (httpStatus === 429) return ["is getting too many requests", tryAgain];
  if (httpStatus === 407) return ["is behind a proxy that wants a login", CONNECTION_ADVICE.proxy];
  if (httpStatus === 401 || httpStatus === 403) {
    const hint = server === "node" ? " A node that only votes refuses every request." : "";
    return ["denies access", `The owner must choose one that serves this computer.${hint}`];
  }
  if (httpStatus === 413) {
    return ["found the request too large", "The owner can lower the batch size with `atto-mcp wallet configure`."];
  }
  if (httpStatus > 500) return ["is out of service, or the gateway before it cannot reach it", tryAgain];
  if (httpStatus === 500) return ["failed internally", `${tryAgain} If that goes on, its operator must look at it.`];
  if (httpStatus >= 400) return ["did not accept the request", checkUrl];
  return ["did not answer at this address", `Redirects are not followed. ${checkUrl}`];
}

export const CONNECTION_ADVICE = {
  "untrusted-certificate": "If its issuer is your own certificate authority, add that to the system's certificates, " +
    "or set NODE_EXTRA_CA_CERTS to its PEM file, and start atto-mcp again.",
  "invalid-certificate": "Check the URL's host name and this computer's date. Otherwise its operator must renew it.",
  proxy: "Check HTTPS_PROXY and HTTP_PROXY, with any login in them, or add the host to NO_PROXY.",
  "unknown-host": "Check the URL and this computer's connection, and any proxy that HTTPS_PROXY or HTTP_PROXY names.",
};
export type ConnectionProblem = keyof typeof CONNECTION_ADVICE;

/** Deno gives a failed `fetch` no code, so its text is the only way to tell these apart. A test pins each of them. */
const CONNECTION_PROBLEMS: [RegExp, ConnectionProblem, string][] = [
  [/UnknownIssuer|CaUsedAsEndEntity/, "untrusted-certificate", "its TLS certificate is not from a trusted issuer"],
  [/invalid peer certificate/, "invalid-certificate", "its TLS certificate has expired or is for another host"],
  [/tunnel/, "proxy", "the proxy would not connect to it"],
  [/dns error/, "unknown-host", "the host name could not be looked up"],
];

export function diagnoseConnection(server: string, error: unknown): Diagnosis {
  const text = `${error} ${(error as Error | undefined)?.cause}`;
  const [, problem, why] = CONNECTION_PROBLEMS.find(([pattern]) => pattern.test(text)) ?? [];
  const failed = `The connection to the ${server} failed`;
  if (problem) return { cause: `${failed}: ${why}.`, advice: CONNECTION_ADVICE[problem], problem };
  return { cause: `${failed}.`, advice: "Try again, or run doctor." };
}

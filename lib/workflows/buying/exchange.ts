import { sha256 } from "@noble/hashes/sha2.js";
import type { Clock } from "../../core/clock.ts";
import { AttoError } from "../../core/errors.ts";
import { toHex } from "../../protocol/hex.ts";
import { parseSiteUrl } from "../../protocol/sites.ts";

// One HTTP request to a site, from the agent's input to the site's reply.

export const METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"] as const;
export const MAX_BODY_BYTES = 1024 * 1024;
export const MAX_EXCHANGE_MS = 150_000;
export const MAX_HEADERS = 50;
export const MAX_HEADER_LENGTH = 16_384;
export const MAX_REDIRECTS = 5;
const PAYMENT_HEADER = "payment-signature";
/** The wallet or the connection sets these. */
const RESERVED_HEADERS = /^(host|connection|content-length|transfer-encoding|upgrade|te|expect|payment-signature)$/;

export type SiteRequest = { url: string; method: typeof METHODS[number]; headers: [string, string][]; body?: string };
export type SiteReply = { status: number; headers: [string, string][]; body: Uint8Array; isWhole: boolean };
/** Follows no redirect, and refuses a site that the owner has not approved. */
export type FetchSite = (request: SiteRequest & { timeoutMs: number }) => Promise<SiteReply>;

export type GivenRequest = Pick<SiteRequest, "url" | "body"> & {
  method?: SiteRequest["method"];
  headers?: Record<string, string>;
};

export function toSiteRequest({ url, body, method = body ? "POST" : "GET", headers = {} }: GivenRequest): SiteRequest {
  const refuse = (field: string, rule: string) =>
    new AttoError("INVALID_INPUT", rule, { details: { fields: [field] } });
  if (body && (method === "GET" || method === "HEAD")) throw refuse("body", `A ${method} request has no body.`);
  const list = Object.entries(headers).map(([name, value]): [string, string] => [name.trim().toLowerCase(), value]);
  if (list.length > MAX_HEADERS) throw refuse("headers", `A request has up to ${MAX_HEADERS} headers.`);
  // No message quotes a header, which may be a credential.
  for (const [name, value] of list) {
    if (RESERVED_HEADERS.test(name)) throw refuse("headers", `The wallet sets ${name} itself. Leave it out.`);
    if (!/^[\w!#$%&'*+.^`|~-]{1,256}$/.test(name) || !/^[\t -~]*$/.test(value) || value.length > MAX_HEADER_LENGTH) {
      throw refuse("headers", `A header is a plain name and one line of up to ${MAX_HEADER_LENGTH} ASCII characters.`);
    }
  }
  if (body && isJson(body) && !headerOf(list, "content-type")) list.push(["content-type", "application/json"]);
  const { href } = parseSiteUrl(url);
  if (href.length > 8192) throw refuse("url", "A URL has up to 8192 characters once it is percent-encoded.");
  return { url: href, method, headers: list, ...(body && { body }) };
}

function isJson(text: string): boolean {
  try {
    return typeof JSON.parse(text) === "object";
  } catch {
    return false;
  }
}

export function headerOf(headers: [string, string][], wanted: string): string | undefined {
  return headers.find(([name]) => name === wanted)?.[1];
}

/** What a request ID is bound to. Headers are left out, so that a retry may carry a renewed token. */
export function digestOf({ method, url, body = "" }: Omit<SiteRequest, "headers">): string {
  return toHex(sha256(new TextEncoder().encode(JSON.stringify([method, url, body]))));
}

/** How the owner's review and the journal name a request. The query is left out, since it may hold a secret. */
export function resourceOf({ method, url }: { method: string; url: string }): string {
  const { origin, pathname } = new URL(url);
  return `${method} ${origin}${pathname.length > 200 ? `${pathname.slice(0, 197)}...` : pathname}`;
}

export function withPayment(request: SiteRequest, payment: string): SiteRequest {
  return { ...request, headers: [...request.headers, [PAYMENT_HEADER, payment]] };
}

/** Follows redirects within the origin. Any other redirect is the reply. */
export async function exchange(
  { fetchSite, clock }: { fetchSite: FetchSite; clock: Clock },
  request: SiteRequest,
  limitMs: number,
): Promise<SiteReply> {
  const endsAt = clock.elapsed() + limitMs;
  for (let redirects = 0;; redirects++) {
    const reply = await fetchSite({ ...request, timeoutMs: Math.max(1, Math.floor(endsAt - clock.elapsed())) });
    const next = redirects < MAX_REDIRECTS && redirected(request, reply);
    if (!next) return reply;
    request = next;
  }
}

function redirected(request: SiteRequest, { status, headers }: SiteReply): SiteRequest | null {
  const location = [301, 302, 303, 307, 308].includes(status) && headerOf(headers, "location");
  const target = location && URL.parse(location, request.url);
  if (!target || target.origin !== new URL(request.url).origin || target.username || target.password) return null;
  const { method, body } = request;
  const becomesGet = status === 303 ? method !== "HEAD" : status < 303 && method === "POST";
  // A payment that the site has already settled would be refused at the next address.
  const isSettled = headerOf(headers, "payment-response") !== undefined;
  return {
    url: target.href,
    headers: request.headers.filter(([name]) => !isSettled || name !== PAYMENT_HEADER),
    ...(becomesGet ? { method: "GET" } : { method, body }),
  };
}

import { AttoError } from "../core/errors.ts";

// Which URLs may be bought from. A site is an origin: a scheme, a host and a port.

export const MAX_SITE_LENGTH = 300;
/** However long a seller allows itself, its block is voided after this. */
export const MAX_HOLD_MS = 120_000;
export const MAX_ENVELOPE_LENGTH = 16_384;
// Each process serves the playground on a port of its own, so its node and its paid API go by a name that is no host.
export const PLAYGROUND_URL = "http://playground.invalid";
export const PLAYGROUND_SITE = "https://playground.invalid";

function isLoopbackHost(hostname: string): boolean {
  return hostname === "localhost" || hostname === "[::1]" || /^127(\.\d+){3}$/.test(hostname);
}

/** The URL without its fragment. Messages leave it out, since its query may hold a secret. */
export function parseSiteUrl(text: string): URL {
  const url = URL.parse(text.trim());
  const refuse = (rule: string) => new AttoError("INVALID_INPUT", rule);
  if (!url || !["https:", "http:"].includes(url.protocol)) throw refuse("A site's URL starts with https://.");
  if (url.protocol === "http:" && !isLoopbackHost(url.hostname)) {
    throw refuse("A site needs https://. Plain http:// is only for this computer's loopback.");
  }
  if (url.username || url.password) throw refuse("A site's URL cannot hold a user name or password.");
  if (!/^([a-z0-9_-]+(\.[a-z0-9_-]+)*\.?|\[[0-9a-f:]+\])$/.test(url.hostname) || url.origin.length > MAX_SITE_LENGTH) {
    throw refuse("A site is one host name or address, with no wildcard.");
  }
  url.hash = "";
  return url;
}

/** @example canonicalSite("API.Example.com/") // "https://api.example.com" */
export function canonicalSite(text: string): string {
  const url = parseSiteUrl(text.includes("://") ? text : `https://${text.trim()}`);
  if (url.pathname === "/" && !url.search) return url.origin;
  throw new AttoError("INVALID_INPUT", `A site is approved as a whole. Give it without a path: ${url.origin}`);
}

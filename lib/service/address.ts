// Where the service listens, and which names it answers to.

import { createPrivateKey, X509Certificate } from "node:crypto";
import { isIP } from "node:net";
import { AttoError } from "../core/errors.ts";

export const DEFAULT_LISTEN = "127.0.0.1:2886";
const LOOPBACK_NAMES = ["localhost", "127.0.0.1", "[::1]"];

export type AddressOptions = {
  listen?: string;
  tlsCert?: string;
  tlsKey?: string;
  trustedNetwork?: boolean;
  allowHosts?: string[];
};

export type Address = {
  /** As in a URL, so an IPv6 address is in brackets. */
  hostname: string;
  port: number;
  tls?: { cert: string; key: string };
  /** Whether a request with these headers is meant for this service, and comes from no other site's page. */
  admits(host?: string, origin?: string): boolean;
};

export const withoutBrackets = (hostname: string) => hostname.replace(/^\[|\]$/g, "");

export function resolveAddress({ listen = DEFAULT_LISTEN, allowHosts = [], ...options }: AddressOptions): Address {
  const { hostname, port } = parseListen(listen.trim());
  const tls = readTls(options);
  const isLoopback = LOOPBACK_NAMES.includes(hostname) || isIP(hostname) === 4 && hostname.startsWith("127.");
  if (!isLoopback && !tls && !options.trustedNetwork) {
    throw invalid(
      "Tokens and payments would cross the network in the clear. Give --tls-cert and --tls-key, or pass --trusted-network if a " +
        "TLS proxy or a private network protects this port.",
    );
  }
  const names = new Set([...LOOPBACK_NAMES, hostname, ...allowHosts.map(parseAllowedHost)]);
  const isOurName = (name: string) => names.has(name) || !!tls?.certificate.checkHost(name);
  return {
    hostname,
    port,
    tls: tls && { cert: tls.cert, key: tls.key },
    admits(host, origin) {
      // HTTP/2, which Deno 2.7 negotiates over TLS, has no Host. The client has checked the name in the certificate.
      if (host === undefined) return !!tls && origin === undefined;
      const asked = /^[\w.:[\]-]+$/.test(host) ? URL.parse(`${tls ? "https" : "http"}://${host}`) : null;
      // A site that points its own name at this machine arrives under that name, and never under a bare address.
      if (!asked || !isOurName(asked.hostname) && (isLoopback || !isIP(withoutBrackets(asked.hostname)))) return false;
      if (origin === undefined) return true;
      const page = URL.parse(origin);
      return page?.port === asked.port && (page.hostname === asked.hostname || names.has(page.hostname));
    },
  };
}

function parseListen(text: string): { hostname: string; port: number } {
  const [, host = "127.0.0.1", digits] = /^(?:(\[[\da-f:.]+\]|[\w.-]+):)?(\d{1,5})$/i.exec(text) ?? [];
  const [hostname, port] = [URL.parse(`http://${host}`)?.hostname, Number(digits)];
  if (hostname && port <= 65_535) return { hostname, port };
  throw invalid(`--listen takes HOST:PORT, such as ${DEFAULT_LISTEN} or [::1]:2886. Port 0 picks a free one.`);
}

/** People also paste the whole URL that their agents use. */
function parseAllowedHost(text: string): string {
  const hostname = URL.parse(text.includes("://") ? text : `http://${text.trim()}`)?.hostname;
  if (hostname && !hostname.includes("*")) return hostname;
  throw invalid("--allow-host takes one host name, such as wallet.internal, and no wildcard.");
}

function readTls({ tlsCert, tlsKey }: AddressOptions) {
  if (tlsCert === undefined && tlsKey === undefined) return undefined;
  if (tlsCert === undefined || tlsKey === undefined) throw invalid("Give both --tls-cert and --tls-key.");
  const [cert, key] = [readPem("--tls-cert", tlsCert), readPem("--tls-key", tlsKey)];
  const certificate = attempt("--tls-cert is not a certificate in PEM form.", () => new X509Certificate(cert));
  const privateKey = attempt("--tls-key is not an unencrypted private key in PEM form.", () => createPrivateKey(key));
  if (!certificate.checkPrivateKey(privateKey)) throw invalid("--tls-key is not the key of that certificate.");
  return { cert, key, certificate };
}

function readPem(flag: string, path: string): string {
  return attempt(`The file of ${flag} is missing or cannot be read.`, () => Deno.readTextFileSync(path));
}

function attempt<T>(problem: string, action: () => T): T {
  try {
    return action();
  } catch {
    throw invalid(problem);
  }
}

function invalid(message: string): AttoError {
  return new AttoError("INVALID_INPUT", message);
}

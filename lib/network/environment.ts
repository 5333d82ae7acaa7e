import type { Fetch } from "./http.ts";

const LOOPBACK_HOSTS = "localhost,127.0.0.0/8,::1";
/** The wall clock gains at least this much on the monotonic one while the computer sleeps. */
const SLEEP_MS = 2000;
/** On Windows the monotonic clock runs on during sleep, so a pool that has been idle for this long is not trusted. */
const IDLE_MS = 90_000;

// Deno reads these variables at the first request, so both functions must be called before it.

/** No proxy can reach this computer's loopback, where the playground and a local node are. */
export function bypassProxyForLoopback(): void {
  const direct = Deno.env.get("NO_PROXY") || Deno.env.get("no_proxy");
  if (direct !== "*") Deno.env.set("NO_PROXY", direct ? `${direct},${LOOPBACK_HOSTS}` : LOOPBACK_HOSTS);
}

/**
 * Adds the places where a private authority usually is to Deno's own certificates: the system's, if these URLs need any,
 * and the file that NODE_EXTRA_CA_CERTS names, which not every Deno reads.
 */
export function trustSystemCertificates(urls: string[]): void {
  const extra = Deno.env.get("NODE_EXTRA_CA_CERTS");
  const system = urls.some((url) => url.startsWith("https:")) ? "mozilla,system" : undefined;
  const wanted = Object.entries({ DENO_CERT: extra, DENO_TLS_CA_STORE: system })
    .filter(([name, value]) => value && !Deno.env.has(name));
  if (wanted.length === 0) return;
  // One unreadable file would make Deno fail every request, even a plain HTTP one. The first set that loads is kept.
  for (const variables of [wanted, ...wanted.map((one) => [one])]) {
    for (const [name, value] of variables) Deno.env.set(name, value!);
    try {
      return Deno.createHttpClient({}).close();
    } catch {
      for (const [name] of variables) Deno.env.delete(name);
    }
  }
}

/**
 * A `fetch` that takes new connections after the computer has slept. The pooled ones may have died without notice, and
 * a stream on a dead connection looks just like a quiet one.
 */
export function createFetch(): Fetch {
  let client: Deno.HttpClient | undefined;
  let last = { wall: 0, monotonic: 0 };
  const send: Fetch = (request) => {
    const now = { wall: Date.now(), monotonic: performance.now() };
    const idleMs = now.wall - last.wall;
    if (!client || idleMs > IDLE_MS || idleMs - (now.monotonic - last.monotonic) > SLEEP_MS) {
      // Requests that are under way keep their connections.
      client?.close();
      client = Deno.createHttpClient({});
    }
    last = now;
    return fetch(request, { client });
  };
  return Object.assign(send, { forgetConnections: () => void (last.wall = 0) });
}

import type { Fetch } from "./http.ts";

const LOOPBACK_HOSTS = "localhost,127.0.0.0/8,::1";
/** The wall clock gains at least this much on the monotonic one while the computer sleeps. */
const SLEEP_MS = 2000;
/** On Windows the monotonic clock runs on during sleep, so a pool that has been idle for this long is not trusted. */
const IDLE_MS = 90_000;
const PEM_SECTION = /-----BEGIN ([^-]+)-----[\s\w+/=]*-----END \1-----/g;

// Deno reads these variables at the first request, so the functions that set them must be called before it.

/** No proxy can reach this computer's loopback, where the playground and a local node are. */
export function bypassProxyForLoopback(): void {
  const direct = Deno.env.get("NO_PROXY") || Deno.env.get("no_proxy");
  if (direct !== "*") Deno.env.set("NO_PROXY", direct ? `${direct},${LOOPBACK_HOSTS}` : LOOPBACK_HOSTS);
}

/**
 * Checks the files of certificates that the environment names, which needs read permission. One that Deno cannot load
 * would make it fail every request, even a plain HTTP one, and a compiled program never tries again.
 */
export function chooseCertificateFiles(): void {
  const [extra, system] = ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"].map((name) => Deno.env.get(name));
  // Not every Deno reads the first by itself.
  if (extra && !Deno.env.has("DENO_CERT") && isLoadable(extra)) Deno.env.set("DENO_CERT", extra);
  if (system !== undefined && !isLoadable(system)) Deno.env.delete("SSL_CERT_FILE");
}

/** Adds the system's certificates, where a private authority usually is, to Deno's own, if these URLs need any. */
export function trustSystemCertificates(urls: string[]): void {
  if (Deno.env.has("DENO_TLS_CA_STORE") || !urls.some((url) => url.startsWith("https:"))) return;
  Deno.env.set("DENO_TLS_CA_STORE", "mozilla,system");
  try {
    Deno.createHttpClient({}).close();
  } catch {
    // The system's own file is unreadable.
    Deno.env.delete("DENO_TLS_CA_STORE");
  }
}

function isLoadable(path: string): boolean {
  try {
    return !Deno.readTextFileSync(path).replace(PEM_SECTION, "").includes("-----BEGIN");
  } catch {
    return false;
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

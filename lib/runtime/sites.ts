// A sandbox's way to the sites that the owner has approved. Each request is checked against the grant as it is now, and
// made by an outbound Worker. This process only counts the bytes that come back.

import * as z from "zod/v4";
import { deadline, systemClock } from "../core/clock.ts";
import { AttoError, hasCode } from "../core/errors.ts";
import { parseArguments } from "../core/rpc_arguments.ts";
import { chunksOf, MIB } from "../network/http.ts";
import { parseSiteUrl, PLAYGROUND_SITE } from "../protocol/sites.ts";
import { MAX_BODY_BYTES, MAX_EXCHANGE_MS, METHODS, type SiteReply } from "../workflows/buying/exchange.ts";
import { createOutbound, type Outbound } from "./outbound.ts";

const MAX_OPEN_REQUESTS = 128;

const REQUEST = () => [z.strictObject({
  url: z.string().max(8192),
  method: z.enum(METHODS),
  headers: z.array(z.tuple([z.string().max(256), z.string().max(32_768)])).max(64),
  body: z.string().max(MIB).optional(),
  timeoutMs: z.int().min(1).max(MAX_EXCHANGE_MS),
})];

/** `admit` throws unless the site is approved. `playgroundUrl` is where this process serves the playground, if it does. */
export function createSites(admit: (site: string) => Promise<unknown>, playgroundUrl?: string) {
  const workers = new Map<string, Outbound>();
  let open = 0;
  let isClosed = false;

  async function fetch(args: unknown[]): Promise<SiteReply> {
    const [given] = parseArguments("fetch", REQUEST, args) as [z.infer<ReturnType<typeof REQUEST>[0]>];
    const { url: text, timeoutMs, ...init } = given;
    let url = parseSiteUrl(text);
    await admit(url.origin);
    if (playgroundUrl && url.origin === PLAYGROUND_SITE) url = new URL(playgroundUrl + url.pathname + url.search);
    if (isClosed) throw new AttoError("SESSION_CLOSED", "The wallet is closing.");
    if (open >= MAX_OPEN_REQUESTS) {
      const details = { retryAfterMs: 1000 };
      throw new AttoError("RATE_LIMITED", `${MAX_OPEN_REQUESTS} requests to sites are open already.`, { details });
    }
    if (!workers.has(url.origin)) workers.set(url.origin, createOutbound(url.origin, "site"));
    using limit = deadline(systemClock, timeoutMs);
    open++;
    try {
      const response = await workers.get(url.origin)!.fetch(new Request(url, { ...init, signal: limit.signal }));
      return { status: response.status, headers: [...response.headers], ...await readBody(response, limit.signal) };
    } catch (error) {
      if (hasCode(error, "SITE_NOT_APPROVED")) throw error;
      const isExplained = error instanceof AttoError;
      const cause = limit.signal.aborted ? "The site did not answer in time." : "The site's reply is not valid HTTP.";
      throw new AttoError("SITE_UNAVAILABLE", isExplained ? error.message : cause);
    } finally {
      open--;
    }
  }

  function close(): void {
    isClosed = true;
    for (const worker of workers.values()) worker[Symbol.dispose]();
  }

  return { fetch, close };
}

/** What came before the size limit, the time limit or a broken connection is kept, since it may have been paid for. */
async function readBody(response: Response, signal: AbortSignal): Promise<Pick<SiteReply, "body" | "isWhole">> {
  const chunks: Uint8Array<ArrayBuffer>[] = [];
  let [size, isWhole] = [0, false];
  try {
    for await (const chunk of chunksOf(response, signal)) {
      chunks.push(chunk.slice(0, MAX_BODY_BYTES - size));
      if ((size += chunk.length) > MAX_BODY_BYTES) break;
    }
    isWhole = size <= MAX_BODY_BYTES;
  } catch (error) {
    if (size === 0) throw error;
  }
  return { body: await new Blob(chunks).bytes(), isWhole };
}

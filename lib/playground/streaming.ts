import { NDJSON_TYPE } from "../network/http.ts";
import { deadline } from "../core/clock.ts";
import type { Context } from "./context.ts";
import type { Feed } from "./feeds.ts";

const encoder = new TextEncoder();

/**
 * A feed as a node streams it: silent until there is an item, and read only as fast as the client reads. When the
 * request is aborted it fails as a `fetch` would; when the ledger closes it ends.
 */
export async function streamResponse(context: Context, feed: Feed, requestSignal: AbortSignal): Promise<Response> {
  const hangUp = new AbortController();
  const signal = AbortSignal.any([hangUp.signal, requestSignal, context.closing]);
  const pages = pagesOf(context, feed, signal);
  let first = context.behaviour.withholdHeaders ? await pages.next() : undefined;
  requestSignal.throwIfAborted();
  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const { done, value } = first ?? await pages.next();
      first = undefined;
      if (hangUp.signal.aborted) return;
      requestSignal.throwIfAborted();
      if (done) controller.close();
      else controller.enqueue(encoder.encode(value));
    },
    cancel: () => hangUp.abort(),
  }, { highWaterMark: 0 });
  return new Response(body, { headers: { "content-type": NDJSON_TYPE } });
}

async function* pagesOf({ changes, clock }: Context, feed: Feed, signal: AbortSignal): AsyncGenerator<string> {
  while (!signal.aborted) {
    // Taken before the page is read, so that a block which comes meanwhile is not slept through.
    const known = changes.latest();
    const { lines, done, wakeAt } = await feed();
    if (lines.length > 0) yield lines.join("\n") + "\n";
    if (done) return;
    if (lines.length > 0) continue;
    if (wakeAt === undefined) await changes.after(known, signal);
    else if (wakeAt > clock.now()) {
      using due = deadline(clock, wakeAt - clock.now(), signal);
      await changes.after(known, due.signal);
    }
  }
}

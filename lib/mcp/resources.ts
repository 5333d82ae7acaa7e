import {
  INTERNAL_ERROR,
  ProtocolError,
  ResourceNotFoundError,
  type Server,
  type ServerContext,
  type ServerEvent,
  type ServerEventBus,
} from "@modelcontextprotocol/server";
import { delay, systemClock } from "../core/clock.ts";
import listing from "../tools/generated/listing.json" with { type: "json" };
import type { Result, Runtime } from "../tools/types.ts";
import { runTool } from "./call.ts";
import { REPLAY_ID } from "./restart.ts";

const mimeType = "application/json";
const WAIT_MS = 40_000;
const RETRY_MS = 1000;

type Listener = (event: ServerEvent) => void;

/** Follows the agent's events for as long as anyone listens, and says which resources each one changes. */
export class ResourceUpdates implements ServerEventBus {
  /** Resolves once every later event is sure to be seen. */
  ready: Promise<void> = Promise.resolve();
  readonly #listeners = new Set<Listener>();
  #following?: AbortController;

  constructor(private readonly runtime: Runtime) {}

  publish(event: ServerEvent): void {
    for (const listener of this.#listeners) listener(event);
  }

  subscribe(listener: Listener): () => void {
    this.#listeners.add(listener);
    if (!this.#following) {
      const { signal } = this.#following = new AbortController();
      this.ready = new Promise((resolve) => void this.#follow(signal, resolve));
    }
    return () => {
      if (this.#listeners.delete(listener) && this.#listeners.size === 0) this.close();
    };
  }

  close(): void {
    this.#following?.abort();
    this.#following = undefined;
  }

  async #follow(signal: AbortSignal, onReady: () => void): Promise<void> {
    const call = { signal, client: "subscription", progress() {}, attachImage() {} };
    for (let cursor: string | undefined; !signal.aborted;) {
      const outcome = await this.runtime.call("events_wait", cursor ? { cursor, waitMs: WAIT_MS } : {}, call);
      onReady();
      if ("error" in outcome) {
        if (outcome.error.code === "INVALID_CURSOR") cursor = undefined;
        await delay(systemClock, RETRY_MS, signal);
        continue;
      }
      const page = outcome.result as Result<"events_wait">;
      cursor = page.cursor;
      for (const { uri, events } of listing.resources) {
        const hasChanged = page.rewound || page.events.some(({ type }) => events.includes(type));
        if (hasChanged && !signal.aborted) this.publish({ kind: "resource_updated", uri });
      }
    }
  }
}

/** Passes the updates that `isWanted` accepts on to a server's client. Returns the way to stop. */
export function forwardUpdates(
  updates: ResourceUpdates,
  server: () => Server | undefined,
  isWanted = (_uri: string) => true,
) {
  return updates.subscribe((event) => {
    if (event.kind !== "resource_updated" || !isWanted(event.uri)) return;
    server()?.sendResourceUpdated({ uri: event.uri }).catch(() => {});
  });
}

function requireResource(uri: string) {
  const resource = listing.resources.find((known) => known.uri === uri);
  if (!resource) throw new ResourceNotFoundError(uri);
  return resource;
}

export function serveResources(server: Server, runtime: Runtime, clientOf: (context: ServerContext) => string): void {
  server.setRequestHandler("resources/list", () => ({
    resources: listing.resources.map(({ name, uri, title, description }) => (
      { name, uri, title, description, mimeType }
    )),
  }));
  server.setRequestHandler("resources/templates/list", () => ({ resourceTemplates: [] }));
  server.setRequestHandler("resources/read", async ({ params: { uri } }, context) => {
    const { tool, input } = requireResource(uri);
    const { outcome } = await runTool(runtime, { name: tool, input }, context, { client: clientOf(context) });
    if ("error" in outcome) throw new ProtocolError(INTERNAL_ERROR, outcome.error.message, outcome.error);
    return { contents: [{ uri, mimeType, text: JSON.stringify(outcome) }] };
  });
}

/** Subscriptions as the 2025 revisions have them. The SDK answers the later `subscriptions/listen` by itself. */
export function serveLegacySubscriptions(server: Server, updates: ResourceUpdates): void {
  const stops = new Map<string, () => void>();
  server.setRequestHandler("resources/subscribe", async ({ params: { uri } }, { mcpReq }) => {
    requireResource(uri);
    if (!stops.has(uri)) stops.set(uri, forwardUpdates(updates, () => server, (changed) => changed === uri));
    await updates.ready;
    // It may have changed between the end of the last sandbox and the start of this one.
    if (mcpReq.id === REPLAY_ID) await server.sendResourceUpdated({ uri });
    return {};
  });
  server.setRequestHandler("resources/unsubscribe", ({ params: { uri } }) => {
    stops.get(uri)?.();
    stops.delete(uri);
    return {};
  });
  server.onclose = () => stops.forEach((stop) => stop());
}

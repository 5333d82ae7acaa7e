import { effectiveBatchSize, type Node } from "../../network/node.ts";
import type { Clock } from "../../core/clock.ts";
import { AttoError } from "../../core/errors.ts";
import type { AgentApi } from "../../vault/agent_api.ts";
import type { Settings } from "../../vault/db/profile_row.ts";
import { digestOf } from "../history/chain.ts";
import { createFeed } from "./feeds.ts";
import { resolveFilter, type WatchRequest } from "./filter.ts";
import { Watch } from "./watch.ts";

export const MAX_WATCHES = 32;

export type WatchesParts = {
  vault: AgentApi;
  node: () => Node;
  clock: Clock;
  closed: AbortSignal;
  front: "mcp" | "cli";
};

/** The watches of this process, oldest first. */
export class Watches {
  readonly #all = new Map<string, Watch>();
  #settings?: Settings;

  constructor(private readonly parts: WatchesParts) {
    parts.closed.addEventListener("abort", () => this.#all.forEach((watch) => watch.end("stopped")));
  }

  /** Takes on the current settings. */
  under(settings: Settings): this {
    this.#settings = settings;
    return this;
  }

  /** A watch starts at the height that the request names, unless it is also told to resume. Call `under` first. */
  async start(request: WatchRequest): Promise<Watch> {
    const { vault, node, clock, closed, front } = this.parts;
    const { nodeUrl, network } = this.#settings!;
    const filter = await resolveFilter(vault, request);
    // A person watching in a terminal must not acknowledge events on an agent's behalf.
    const digest = digestOf([nodeUrl, network, filter, ...(front === "cli" ? [front] : [])]);
    const resumes = filter.fromHeight !== undefined && (request.resume ?? request.fromHeight === undefined);
    const feed = createFeed(filter, resumes ? await vault.readCheckpoint(digest) : {});
    if (closed.aborted) throw new AttoError("SESSION_CLOSED", "The server is shutting down. Start it again.");
    this.#makeRoom();
    const watch = new Watch({
      filter,
      feed,
      clock,
      connection: () => ({ node: node(), batchSize: effectiveBatchSize(nodeUrl, this.#settings!.nodeBatchSize) }),
      saveCheckpoint: (heights) => vault.saveCheckpoint(digest, heights),
    });
    this.#all.set(watch.id, watch);
    return watch;
  }

  list(): Watch[] {
    return [...this.#all.values()];
  }

  get(id: string): Watch {
    const watch = this.#all.get(id);
    if (watch) return watch;
    const message = "No watch has that ID. Watches end with the server: see watch_list, or start another.";
    throw new AttoError("WATCH_NOT_FOUND", message);
  }

  #makeRoom(): void {
    if (this.#all.size < MAX_WATCHES) return;
    const ended = this.#all.values().find((watch) => !watch.isLive);
    if (!ended) throw new AttoError("WATCH_LIMIT", `${MAX_WATCHES} watches are running. End one with watch_stop.`);
    this.#all.delete(ended.id);
  }
}

export function createWatches(parts: WatchesParts): Watches {
  return new Watches(parts);
}

import { createNode, effectiveBatchSize, type Fetch, type Node } from "../network/node.ts";
import { heedRetryAfter } from "../network/retry_after.ts";
import { requestWork } from "../network/work_server.ts";
import type { Clock } from "../core/clock.ts";
import type { AgentApi } from "../vault/agent_api.ts";
import type { Settings } from "../vault/db/profile_row.ts";
import type { LocalSearches, LocalWork } from "../work/types.ts";
import { createWorkSource } from "../work/work_source.ts";
import { Background } from "./background.ts";
import type { Capabilities } from "./capabilities.ts";
import { PublicDirectory } from "./directory.ts";
import { LastListing } from "./receiving/last_listing.ts";
import { createMarket } from "./market.ts";
import { Signer } from "./payments/signer.ts";
import type { Watches } from "./watches/watches.ts";

/** The hosts that this process talks to. On the playground they differ from the settings, which name no port. */
export type Endpoints = { nodeUrl: string; workerUrl: string; projectionsUrl: string };

/** What only the main thread can do, besides being the vault. */
export type Host = LocalSearches & Pick<LocalWork, "benchmark"> & {
  /** The checks of doctor that need the disk or the key store. */
  inspect(): ReturnType<typeof import("../vault/profile/inspect.ts").inspectProfile>;
};

export type WorkflowOptions = {
  vault: AgentApi;
  host: Host;
  /** As they were at the start. */
  settings: Settings;
  endpoints: Endpoints;
  front: "mcp" | "cli";
  clock: Clock;
  fetch: Fetch;
};

export type Workflows = Capabilities & {
  clock: Clock;
  /** Aborts when the wallet closes. */
  closed: AbortSignal;
  /** Takes on the settings that can change while it runs. */
  adopt(settings: Settings): void;
  close(): void;
};

/** Everything on the agent's side of the door. Creating it contacts nobody. */
export function createWorkflows(given: WorkflowOptions): Workflows {
  const options = { ...given, fetch: heedRetryAfter(given.fetch, given.clock) };
  const { vault, host, endpoints, clock, fetch } = options;
  const { network } = options.settings;
  let { settings } = options;
  const closing = new AbortController();
  const node = (): Node => {
    const batchSize = effectiveBatchSize(endpoints.nodeUrl, settings.nodeBatchSize);
    return createNode({ url: endpoints.nodeUrl, network, batchSize, clock, fetch });
  };
  const work = createWorkSource({
    mode: () => settings.work,
    remote: (order, signal) => requestWork({ url: endpoints.workerUrl, clock, fetch }, order, signal),
    local: host,
    clock,
    save: (publicKey, order, found) => vault.saveWork(publicKey, order, found),
  });
  const projections = { url: endpoints.projectionsUrl, clock, fetch };
  const market = createMarket(projections);
  const signer = new Signer({ vault, node, work, quote: market.quote, clock });
  const adopt = (current: Settings) => void (settings = current);
  let watches: Promise<Watches> | undefined;
  return {
    vault,
    get node() {
      return node();
    },
    signer,
    listing: new LastListing(clock),
    market,
    directory: new PublicDirectory(vault, projections),
    receiver: new Background(signer, closing.signal, adopt),
    watches: () =>
      watches ??= import("./watches/watches.ts")
        .then(({ createWatches }) =>
          createWatches({ vault, node, clock, closed: closing.signal, front: options.front })
        ),
    doctor: async () => (await import("./doctor/doctor.ts")).createDoctor(options),
    clock,
    closed: closing.signal,
    adopt,
    close() {
      closing.abort();
      work.close();
    },
  };
}

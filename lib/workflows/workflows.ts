import { createNode, effectiveBatchSize, type Node } from "../network/node.ts";
import { heedRetryAfter } from "../network/retry_after.ts";
import { requestWork } from "../network/work_server.ts";
import type { Clock } from "../core/clock.ts";
import { AttoError } from "../core/errors.ts";
import { SharedMutex } from "../core/shared_mutex.ts";
import type { Settings } from "../vault/db/profile_row.ts";
import { createWorkSource } from "../work/work_source.ts";
import { Background } from "./background.ts";
import type { Buyer } from "./buying/buyer.ts";
import type { Capabilities } from "./capabilities.ts";
import { PublicDirectory } from "./directory.ts";
import { LastListing } from "./receiving/last_listing.ts";
import { createMarket } from "./market.ts";
import type { WorkflowOptions } from "./options.ts";
import { remotePlan } from "./payments/shared_drafts.ts";
import { Signer } from "./payments/signer.ts";
import { ServiceMonitor } from "./service_monitor.ts";
import { forSigner } from "./signer_vault.ts";
import type { Watches } from "./watches/watches.ts";

export type Workflows = Capabilities & {
  clock: Clock;
  /** Aborts when the wallet closes. */
  closed: AbortSignal;
  /** Takes on the settings that can change while it runs. */
  adopt(settings: Settings): void;
  close(): void;
};

/** Everything that tools work with. Creating it contacts nobody. */
export function createWorkflows(given: WorkflowOptions): Workflows {
  const { forgetConnections } = given.fetch;
  const monitor = new ServiceMonitor(given.clock, given.vault.noteService);
  const observed = monitor.observing(given.fetch, given.endpoints.nodeUrl);
  const options = { ...given, fetch: Object.assign(heedRetryAfter(observed, given.clock), { forgetConnections }) };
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
    remote: (order, signal) =>
      monitor.work(requestWork({ url: endpoints.workerUrl, clock, fetch }, order, signal), signal),
    local: monitor.localWork(host, () => settings.work === "local"),
    clock,
    save: (publicKey, order, found) => vault.saveWork(publicKey, order, found),
  });
  const projections = { url: endpoints.projectionsUrl, clock, fetch };
  const market = createMarket(projections, { vault, isLive: network === "LIVE" });
  const shared = given.service && { accountLocks: new SharedMutex(host), draftPlan: remotePlan(host) };
  const signer = new Signer({ vault: forSigner(vault), node, work, quote: market.quote, clock, ...shared });
  const adopt = (current: Settings) => void (settings = current);
  const fetchSite = options.fetchSite ??
    (() => Promise.reject(new AttoError("SITE_UNAVAILABLE", "No site can be reached from here.")));
  let buyer: Promise<Buyer> | undefined;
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
    receiver: new Background(signer, closing.signal, adopt, monitor, market),
    buyer: () =>
      buyer ??= import("./buying/buyer.ts")
        .then(({ Buyer }) => new Buyer({ vault, signer, fetchSite, clock, closed: closing.signal }, network)),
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

import type { DirAddress, Directory, DirEntity, DirVoter } from "../network/directory.ts";
import type { Endpoint } from "../network/node.ts";
import { HOUR_MS, MINUTE_MS } from "../core/clock.ts";
import type { Network } from "../protocol/network.ts";
import type { AgentApi } from "../vault/agent_api.ts";

const FRESH_MS = HOUR_MS;
const RETRY_MS = 5 * MINUTE_MS;

export type Listing = (DirAddress | DirVoter) & { kind: "address" | "voter"; entityInfo: DirEntity };

export type DirectoryStatus =
  | { network: "LIVE"; applicable: false }
  | {
    source: string;
    network: "LIVE";
    available: boolean;
    stale: boolean;
    fetchedAt?: string;
    lastError?: "DIRECTORY_UNAVAILABLE";
    retryAt?: string;
  };

/** By address: what is listed for it, and the voters that pay out to it. */
type Index = { listings: Map<string, Listing[]>; payouts: Map<string, DirVoter[]> };
export type DirectoryView = Index & { status: DirectoryStatus; source: string; stale: boolean };

const EMPTY: Index = { listings: new Map(), payouts: new Map() };

/** The public names of addresses on LIVE, from a copy that all processes share. It never fails a call. */
export class PublicDirectory {
  #copy: Index & { fetchedAt: number | null } = { ...EMPTY, fetchedAt: null };
  #fetching?: Promise<void>;

  constructor(private readonly vault: AgentApi, private readonly service: Endpoint) {}

  /** "fetch" renews a stale copy unless that failed lately; "refresh" renews it regardless. */
  async view(network: Network, mode: "cached" | "fetch" | "refresh"): Promise<DirectoryView> {
    const source = `${this.service.url}/projections/addresses`;
    if (network !== "LIVE") return { ...EMPTY, source, stale: true, status: { network: "LIVE", applicable: false } };
    const { fetchedAt, failedAt, snapshot } = await this.vault.readDirectoryCopy(this.#copy.fetchedAt);
    if (snapshot !== null) this.#copy = { ...indexOf(JSON.parse(snapshot)), fetchedAt };
    const isWithin = (at: number | null, spanMs: number) =>
      at !== null && Math.abs(this.service.clock.now() - at) < spanMs;
    const stale = !isWithin(fetchedAt, FRESH_MS);
    if (mode === "refresh" || (mode === "fetch" && stale && !isWithin(failedAt, RETRY_MS))) {
      await (this.#fetching ??= this.#fetch().finally(() => this.#fetching = undefined));
      return await this.view(network, "cached");
    }
    const iso = (at: number) => new Date(at).toISOString();
    const status: DirectoryStatus = {
      source,
      network,
      available: fetchedAt !== null,
      stale,
      ...(fetchedAt !== null && { fetchedAt: iso(fetchedAt) }),
      ...(failedAt !== null && { lastError: "DIRECTORY_UNAVAILABLE", retryAt: iso(failedAt + RETRY_MS) }),
    };
    return { ...this.#copy, source, stale, status };
  }

  async #fetch(): Promise<void> {
    const { fetchDirectory } = await import("../network/directory.ts");
    const snapshot = await fetchDirectory(this.service).then(JSON.stringify, () => null);
    await this.vault.saveDirectoryCopy(this.service.clock.now(), snapshot).catch(() => {});
  }
}

function indexOf({ entities, addresses, voters }: Directory): Index {
  const byKey = new Map(entities.map((entity) => [entity.entity, entity]));
  const listed = (kind: Listing["kind"]) => (entry: DirAddress) => ({
    ...entry,
    kind,
    entityInfo: byKey.get(entry.entity)!,
  });
  return {
    listings: Map.groupBy(
      [...addresses.map(listed("address")), ...voters.map(listed("voter"))],
      ({ address }) => address,
    ),
    payouts: Map.groupBy(voters, ({ payToAddress }) => payToAddress ?? ""),
  };
}

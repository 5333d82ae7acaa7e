import type { Clock } from "../core/clock.ts";
import type { SharedQueue } from "../core/shared_mutex.ts";
import type { Fetch } from "../network/node.ts";
import type { AgentApi } from "../vault/agent_api.ts";
import type { Settings } from "../vault/db/profile_row.ts";
import type { Inspection } from "../vault/profile/inspect.ts";
import type { LocalSearches, LocalWork } from "../work/types.ts";
import type { FetchSite } from "./buying/exchange.ts";
import type { SharedDrafts } from "./payments/shared_drafts.ts";

/** The hosts that this process talks to. On the playground they differ from the settings, which name no port. */
export type Endpoints = { nodeUrl: string; workerUrl: string; projectionsUrl: string };

/** What only the vault's process can do, besides being the vault. */
export type Host = LocalSearches & SharedQueue & SharedDrafts & Pick<LocalWork, "benchmark"> & {
  /** The checks of doctor that need the disk or the key store. */
  inspect(): Promise<Inspection>;
};

export type WorkflowOptions = {
  vault: AgentApi;
  host: Host;
  /** As they were at the start. */
  settings: Settings;
  endpoints: Endpoints;
  front: "mcp" | "cli";
  /** The part that it plays in the HTTP service. */
  service?: "agent" | "background";
  /** The words that start this program, if `atto-mcp` does not. */
  commandLine?: string[];
  clock: Clock;
  fetch: Fetch;
  /** Absent where no site can be reached. */
  fetchSite?: FetchSite;
};

import type { Node } from "../network/node.ts";
import type { AgentApi } from "../vault/agent_api.ts";
import type { Background } from "./background.ts";
import type { Buyer } from "./buying/buyer.ts";
import type { PublicDirectory } from "./directory.ts";
import type { Doctor } from "./doctor/doctor.ts";
import type { LastListing } from "./receiving/last_listing.ts";
import type { Market } from "./market.ts";
import type { Signer } from "./payments/signer.ts";
import type { Watches } from "./watches/watches.ts";

/** What a manifest can give a handler. The last three load on first use. */
export type Capabilities = {
  vault: AgentApi;
  node: Node;
  signer: Signer;
  listing: LastListing;
  market: Market;
  directory: PublicDirectory;
  receiver: Background;
  buyer: () => Promise<Buyer>;
  watches: () => Promise<Watches>;
  doctor: () => Promise<Doctor>;
};

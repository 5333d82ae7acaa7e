import type { Clock } from "../core/clock.ts";
import type { Network } from "../protocol/network.ts";
import type { Database, Sql } from "../storage/database.ts";
import type { Changes } from "./changes.ts";

/** The ways in which real nodes differ. They may be changed while the ledger runs. */
export type Behaviour = {
  /** Say why a request failed, as only development nodes do. */
  errorMessages: boolean;
  /** As before node v1.33: `deduplicate` is unknown, and `POST /transactions` gives an empty 200 without waiting. */
  oldNode: boolean;
  /** Send a stream's headers only with its first item. */
  withholdHeaders: boolean;
  /** How long the vote on a block takes. */
  confirmationMs: number;
  /** Too few voters are online, so every vote expires. */
  noQuorum?: boolean;
  /** Drop every new block, as a node does whose queue is full. */
  queueFull?: boolean;
  /** As a node set up for a load balancer: refuse any block that comes without `X-Forwarded-For`. */
  needsForwardedFor?: boolean;
  /** A voting-only node stores no entries, and refuses every request unless its API has been opened. */
  votingOnly?: "closed" | "open";
};

/** What the parts of one open ledger share. */
export type Context = {
  network: Network;
  clock: Clock;
  behaviour: Behaviour;
  changes: Changes;
  /** Aborts when the ledger closes. */
  closing: AbortSignal;
  read: Database["read"];
  write<T>(body: (sql: Sql) => Promise<T>): Promise<T>;
};

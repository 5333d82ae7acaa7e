// Where the owner is told. A destination's URL, topics, token and secret stay in its row: no receipt, log, error or
// listing has them, and no function of the agents' API reads the row.

import type { Sql } from "../../storage/database.ts";
import { parseStored, type Profile } from "./profile_row.ts";

export type Ntfy = {
  kind: "ntfy";
  url: string;
  topic: string;
  token?: string;
  /** Buttons post to this second topic. They carry the token only if the server takes no post without it. */
  buttons?: { topic: string; carryToken: boolean };
};
/** Without `types` it gets every event. */
export type Webhook = { kind: "webhook"; url: string; secret: string; types?: string[] };
export type Target = { kind: "desktop" } | Ntfy | Webhook;

export type DeliveryState = {
  deliveredAt?: number;
  /** Why the latest delivery failed, if it did. */
  failure?: string;
  /** Why presses of buttons cannot be heard, while they cannot. */
  listenFailure?: string;
  /** When each message about something that waits was sent, since the owner last answered one. */
  unanswered?: number[];
  /** The ID of the latest freeze's event, if an agent made it. */
  agentFreeze?: string;
  /** The copy of the profile in which the owner turned buttons on. */
  buttonsHome?: string;
};

export type Destination = { id: string; target: Target; afterSeq: number; state: DeliveryState };

/** What anyone may see of a destination. */
export type DestinationFacts = Pick<DeliveryState, "deliveredAt" | "failure" | "listenFailure"> & {
  id: string;
  kind: Target["kind"];
  types?: string[];
  /** "lapsed" once the profile has been restored or copied. */
  buttons?: "on" | "lapsed";
  queued: number;
};

export async function readDestinations(sql: Sql): Promise<Destination[]> {
  const rows = await sql.all<{ id: string; target: string; after_seq: number; state: string }>(
    "SELECT * FROM notify_destinations ORDER BY rowid",
  );
  return rows.map(({ id, target, after_seq, state }) => (
    { id, target: parseStored(target), afterSeq: after_seq, state: parseStored(state) }
  ));
}

export async function readDestination(sql: Sql, id: string): Promise<Destination | undefined> {
  return (await readDestinations(sql)).find((destination) => destination.id === id);
}

export async function describeDestinations(sql: Sql, profile: Profile, directory: string): Promise<DestinationFacts[]> {
  const facts = [];
  for (const destination of await readDestinations(sql)) {
    const { id, target, state: { deliveredAt, failure, listenFailure, buttonsHome } } = destination;
    const { queued } = (await sql.get<{ queued: number }>(
      "SELECT count(*) AS queued FROM notify_outbox WHERE destination = ? AND sent_at IS NULL",
      id,
    ))!;
    const buttons: DestinationFacts["buttons"] = hasButtons(destination, profile, directory) ? "on" : "lapsed";
    const particulars = target.kind === "webhook" ? { types: target.types } : buttonsHome && { buttons };
    facts.push({ id, kind: target.kind, ...particulars, queued, deliveredAt, failure, listenFailure });
  }
  return facts;
}

/** An old copy of a profile has forgotten which buttons were used, and perhaps that the owner removed the topic. */
export function hasButtons({ state }: Destination, profile: Profile, directory: string): boolean {
  return state.buttonsHome !== undefined && state.buttonsHome === homeOf(profile, directory);
}

/** A rollback changes the profile's ID, a restore the key's ID, and a copy the directory's inode. */
export function homeOf({ flags, wallet }: Profile, directory: string): string {
  return [flags.profileId, wallet?.keyId, Deno.statSync(directory).ino].join(" ");
}

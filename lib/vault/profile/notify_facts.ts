import type { Sql } from "../../storage/database.ts";
import { describeDestinations, type DestinationFacts } from "../db/destination_rows.ts";
import type { Profile } from "../db/profile_row.ts";
import { findSessionBus } from "../keys/session_bus.ts";

/** What doctor needs. It crosses the RPC, so it names no server, topic or secret. */
export type NotifyFacts = { destinations: DestinationFacts[]; noDesktop?: string };

export async function readNotifyFacts(sql: Sql, profile: Profile, directory: string): Promise<NotifyFacts> {
  return { destinations: await describeDestinations(sql, profile, directory), noDesktop: whyNoDesktop() };
}

export const DESKTOP_USES_BUS = !["darwin", "windows"].includes(Deno.build.os);

/** Why this process has no desktop to notify, if that can be told without asking one. */
export function whyNoDesktop(): string | undefined {
  if (Deno.env.get("ATTO_NO_DESKTOP")) return "ATTO_NO_DESKTOP is set.";
  return DESKTOP_USES_BUS && !findSessionBus() ? "There is no desktop session here." : undefined;
}

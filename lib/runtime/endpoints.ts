import { join } from "node:path";
import { RAW_PER_ATTO } from "../protocol/amount.ts";
import { AttoError } from "../core/errors.ts";
import { LIVE_GATEWAY } from "../protocol/network.ts";
import type { Profile } from "../vault/db/profile_row.ts";
import type { Endpoints } from "../workflows/options.ts";

export const LEDGER_FILE = "playground-ledger.sqlite";
export const PLAY_FUNDS_RAW = 1000n * RAW_PER_ATTO;

/** The hosts that a profile talks to. For the playground, that is a ledger which this starts. */
export async function openEndpoints(
  directory: string,
  { wallet, settings }: Pick<Profile, "wallet" | "settings">,
): Promise<{ endpoints: Endpoints; close(): Promise<void> }> {
  if (wallet?.store !== "play") {
    const { nodeUrl, workerUrl } = settings;
    return { endpoints: { nodeUrl, workerUrl, projectionsUrl: projectionsUrl() }, close: () => Promise.resolve() };
  }
  const { startPlayground } = await import("../playground/start.ts");
  const fund = { publicKey: wallet.publicKey, amountRaw: PLAY_FUNDS_RAW };
  const { url, close } = await startPlayground(join(directory, LEDGER_FILE), { fund });
  return { endpoints: { nodeUrl: url, workerUrl: url, projectionsUrl: url }, close };
}

/** Prices and the directory are not a setting. Tests may serve them, but only from this machine. */
function projectionsUrl(): string {
  const url = Deno.env.get("ATTO_PROJECTIONS_URL");
  if (!url) return LIVE_GATEWAY;
  if (URL.parse(url)?.hostname === "127.0.0.1") return url.replace(/\/+$/, "");
  throw new AttoError("INVALID_INPUT", "ATTO_PROJECTIONS_URL is for tests, and must be a URL on 127.0.0.1.");
}

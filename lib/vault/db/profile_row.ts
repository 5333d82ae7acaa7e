import { toAddress } from "../../protocol/address.ts";
import { AttoError } from "../../core/errors.ts";
import type { Hex } from "../../protocol/hex.ts";
import { LIVE_GATEWAY, type Network } from "../../protocol/network.ts";
import type { Sql } from "../../storage/database.ts";
import { packAllowlists, unpackAllowlist } from "./allowlists.ts";
import { type Grant, STARTING_GRANT } from "./grant_terms.ts";
import { REPRESENTATIVES } from "../../protocol/representatives.ts";

/** `play` is the playground's key, which is no secret. */
export type KeyStore = "keychain" | "file" | "play";

export type Wallet = {
  /** Of index 0. */
  publicKey: Hex;
  fingerprint: string;
  /** Random, so that two profiles of one phrase never share a keychain entry. */
  keyId: string;
  store: KeyStore;
  /** The directory that a keychain entry belongs to. No other may delete it. */
  home?: string;
  /** That directory's inode, which a rename keeps and a copy does not. */
  homeId?: string;
};

export type Settings = {
  network: Network;
  nodeUrl: string;
  workerUrl: string;
  representative: string;
  autoReceive: boolean;
  minReceiveRaw: string;
  work: "auto" | "remote" | "local";
  nodeBatchSize?: number | null;
};

export type Agent = {
  name: string;
  /** The parts of its grant that are its own. */
  limits: Partial<Grant>;
  /** Rises with each change to those. */
  revision: number;
  tokenHash?: string;
  /** A removed agent keeps its name, so that its request IDs stay binding if it is added again. */
  removed?: true;
};

export type Flags = {
  /** Rises with each change to what a proposal was made against. */
  revision: number;
  frozen: boolean;
  /** Rises with each `lock`, which is how running servers learn of it. */
  lockCount: number;
  resetPending: boolean;
  ownerPassphraseHash?: string;
  /** Names this profile's high-water mark. A copy of the folder shares it until the copy is noticed. */
  profileId?: string;
  /** When the wallet came here. A send dated earlier is its history, and no cause for a pause. */
  watchedSince?: number;
  /** Present while agents are paused. The unknown sends that the owner must see are the receipts after `afterSeq`. */
  pause?: { at: number; afterSeq: number; rolledBack: boolean };
  /** The owner also uses the phrase in another wallet, so its sends are counted without a pause. */
  sharedPhrase?: boolean;
  /** A time that both our clock and the node's have reached. */
  timeFloor?: number;
  /** Whether the audit last said that the node is down, and when its recent outages began. */
  nodeOutages?: { isDown: boolean; starts: number[] };
  agents?: Agent[];
  terms?: { version: string; acceptedAt: string };
};

export type Profile = { wallet: Wallet | null; settings: Settings; grant: Grant; flags: Flags };

export function newProfile(): Profile {
  const representative = toAddress(REPRESENTATIVES[Math.floor(Math.random() * REPRESENTATIVES.length)]!);
  const endpoints = { network: "LIVE", nodeUrl: LIVE_GATEWAY, workerUrl: LIVE_GATEWAY } as const;
  return {
    wallet: null,
    settings: { ...endpoints, representative, autoReceive: true, minReceiveRaw: "1", work: "auto" },
    grant: STARTING_GRANT,
    flags: { revision: 0, frozen: false, lockCount: 0, resetPending: false },
  };
}

export async function readProfile(sql: Sql): Promise<Profile> {
  const row = await sql.get<{ json: string }>(
    `SELECT '[' || ifnull(wallet, 'null') || ',' || settings || ',' || grant_terms || ',' || flags || ']' AS json
     FROM profile`,
  );
  const [wallet, settings, grant, flags] = parseStored<[Wallet | null, Settings, Grant, Flags]>(row?.json ?? "");
  await unpackAllowlist(sql, grant);
  for (const { limits } of flags.agents ?? []) await unpackAllowlist(sql, limits);
  return { wallet, settings, grant, flags };
}

export async function saveProfile(sql: Sql, { wallet, settings, grant, flags }: Profile): Promise<void> {
  const [packed, ...own] = await packAllowlists(sql, [grant, ...flags.agents?.map(({ limits }) => limits) ?? []]);
  const agents = flags.agents?.map((agent, at) => ({ ...agent, limits: own[at] }));
  const columns = [settings, packed, { ...flags, agents }].map((value) => JSON.stringify(value));
  await sql.run("REPLACE INTO profile VALUES (1, ?, ?, ?, ?)", wallet && JSON.stringify(wallet), ...columns);
}

export function parseStored<T>(json: string): T {
  try {
    return JSON.parse(json);
  } catch (cause) {
    const message = "The wallet's saved data is damaged. Keep the files and run `atto-mcp doctor`.";
    throw new AttoError("INVALID_STATE", message, { cause });
  }
}

export function requireWallet({ wallet }: Profile): Wallet {
  if (wallet) return wallet;
  throw new AttoError("WALLET_NOT_INITIALIZED", "There is no wallet yet. The owner makes one with `atto-mcp setup`.");
}

export function requireNoReset({ flags }: Profile): void {
  if (!flags.resetPending) return;
  throw new AttoError(
    "WALLET_RESET_REQUIRED",
    "A reset was cut short. The owner ends it with `atto-mcp wallet reset`.",
  );
}

import { AttoError } from "../../core/errors.ts";
import { ownerCommand } from "../../core/owner_command.ts";
import { canonicalAddress } from "../../protocol/address.ts";
import { parsePositiveAmount } from "../../protocol/amount.ts";
import { recordChange } from "../audit/receipts.ts";
import { changeProfile, type Tx } from "../context.ts";
import type { Settings } from "../db/profile_row.ts";
import { requireSettingsAccess } from "./access.ts";

/** The settings that decide who is believed about the chain, with the flag that sets each. */
const ENDPOINT_FLAGS = { network: "--network", nodeUrl: "--node-url", workerUrl: "--worker-url" } as const;
export type EndpointSettings = Pick<Settings, keyof typeof ENDPOINT_FLAGS>;

export function changedEndpoints(before: EndpointSettings, after: EndpointSettings): (keyof EndpointSettings)[] {
  const spelling = (value: string) => (URL.parse(value)?.href ?? value).replace(/\/+$/, "");
  return (Object.keys(ENDPOINT_FLAGS) as (keyof EndpointSettings)[])
    .filter((name) => spelling(before[name]) !== spelling(after[name]));
}

/** The settings after a change. What is left out is kept. */
export function mergeSettings(current: Settings, change: Partial<Settings>): Settings {
  const nodeBatchSize = change.nodeBatchSize === undefined ? current.nodeBatchSize : change.nodeBatchSize;
  return {
    network: change.network ?? current.network,
    nodeUrl: change.nodeUrl?.trim() ?? current.nodeUrl,
    workerUrl: change.workerUrl?.trim() ?? current.workerUrl,
    representative: canonicalAddress(change.representative ?? current.representative),
    autoReceive: change.autoReceive ?? current.autoReceive,
    minReceiveRaw: parsePositiveAmount(change.minReceiveRaw ?? current.minReceiveRaw, "RAW").toString(),
    work: change.work ?? current.work,
    ...(nodeBatchSize === undefined ? {} : { nodeBatchSize }),
  };
}

/** Changes everything but the endpoints, which only the owner's API can. */
export async function configure(tx: Tx, change: Partial<Settings>): Promise<Settings> {
  requireSettingsAccess(tx, "spend");
  const current = tx.profile.settings;
  const wanted = mergeSettings(current, change);
  const flags = changedEndpoints(current, wanted).flatMap((name) => [ENDPOINT_FLAGS[name], wanted[name]]);
  if (flags.length > 0) {
    const command = ownerCommand(tx.vault.directory, ["wallet", "configure", ...flags]);
    const message = `Only the owner can change the network, node or work server, in a terminal: ${command}`;
    throw new AttoError("LOCAL_APPROVAL_REQUIRED", message, { details: { command } });
  }
  const settings = { ...wanted, nodeUrl: current.nodeUrl, workerUrl: current.workerUrl };
  if (JSON.stringify(settings) === JSON.stringify(current)) return current;
  await changeProfile(tx, { settings });
  await recordChange(tx, "settings.changed", settings);
  return settings;
}

/** A sandbox can reach only the hosts that it was started with. */
export function requireSameEndpoints({ profile }: Tx, started: EndpointSettings): void {
  if (changedEndpoints(started, profile.settings).length === 0) return;
  // A server replaces its sandbox instead of passing this on, so only a running command reports it.
  throw new AttoError("RESTART_REQUIRED", "The network, node or work server was changed. Run the command again.");
}

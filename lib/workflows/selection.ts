import { parseAddress, toAddress } from "../protocol/address.ts";
import type { Hex } from "../protocol/hex.ts";
import type { AgentApi } from "../vault/agent_api.ts";

export type Selector = { index?: number; address?: string; addresses?: string[]; all?: boolean };

/** The accounts that a tool's input names, in order and without repeats. With no selector, the active ones. */
export async function selectAccounts(vault: AgentApi, { index, address, addresses, all }: Selector): Promise<Hex[]> {
  if (index !== undefined) return [(await vault.requireAddress(index)).publicKey];
  const named = address === undefined ? addresses : [address];
  if (named) return [...new Set(named.map(parseAddress))];
  return (await vault.listAddresses(all ? "saved" : "active")).map(({ publicKey }) => publicKey);
}

export async function selectAddress(vault: AgentApi, selector: Pick<Selector, "index" | "address">): Promise<string> {
  return toAddress((await selectAccounts(vault, selector))[0]!);
}

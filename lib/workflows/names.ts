import { toAddress } from "../protocol/address.ts";
import type { AgentApi } from "../vault/agent_api.ts";
import type { DirectoryView } from "./directory.ts";

const ADDRESS = /^atto:\/\/[a-z2-7]{61}$/;
const KEY_FIELDS = new Set(["publicKey", "receiverPublicKey", "representativePublicKey", "subjectPublicKey"]);
/** Someone else's text, or a copy of what is named elsewhere. */
const UNSEARCHED = new Set(["metadata", "blockJson", "destinationBinding"]);

function collectAddresses(value: unknown, found: Set<string>): Set<string> {
  if (typeof value === "string" && value.length === 68 && ADDRESS.test(value)) found.add(value);
  if (typeof value !== "object" || value === null) return found;
  for (const key in value) {
    const item = (value as Record<string, unknown>)[key];
    if (KEY_FIELDS.has(key) && typeof item === "string") found.add(toAddress(item));
    else if (!UNSEARCHED.has(key)) collectAddresses(item, found);
  }
  return found;
}

export const mentionedAddresses = (result: unknown): string[] => [...collectAddresses(result, new Set())];

/** Adds `addressLabels` and `globalDirectory` to a result that mentions an address, or to each element of a list. */
export async function withNames(
  result: unknown,
  vault: AgentApi,
  directory: DirectoryView,
  always = false,
): Promise<unknown> {
  if (Array.isArray(result)) return await Promise.all(result.map((item) => withNames(item, vault, directory)));
  const addresses = mentionedAddresses(result);
  if (addresses.length === 0 && !always) return result;
  const [labelled, ours] = await Promise.all([vault.labelsOf(addresses), vault.ownAddresses(addresses)]);
  const labels = new Map(labelled.map(({ address, label }) => [address, label]));
  const owned = new Map(ours.map(({ address, ...own }) => [address, own]));
  const { source, stale, listings, payouts } = directory;
  const namesOf = (address: string) => ({
    ...(owned.has(address) && { own: owned.get(address) }),
    ...(labels.has(address) && { personal: { source: "personal", label: labels.get(address) } }),
    global: (listings.get(address) ?? []).map((listing) => ({ ...listing, source, stale })),
    payoutFor: (payouts.get(address) ?? [])
      .map(({ address: voterAddress, label, entity }) => ({ voterAddress, label, entity, source, stale })),
  });
  const addressLabels = Object.fromEntries(addresses.map((address) => [address, namesOf(address)]));
  return { ...result as object, addressLabels, globalDirectory: directory.status };
}

import { lookup } from "node:dns/promises";
import { BlockList, isIP } from "node:net";

/** The ranges that are not routed on the internet. An IPv4 range also matches its IPv4-mapped IPv6 addresses. */
const PRIVATE_RANGES = [
  "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.168.0.0/16",
  "198.18.0.0/15 224.0.0.0/3 ::/96 64:ff9b:1::/48 fc00::/7 fe80::/9 ff00::/8",
].flatMap((line) => line.split(" "));

const familyOf = (address: string) => isIP(address) === 6 ? "ipv6" : "ipv4";

export function isPrivateAddress(address: string): boolean {
  const ranges = new BlockList();
  for (const [start, bits] of PRIVATE_RANGES.map((range) => range.split("/"))) {
    ranges.addSubnet(start!, Number(bits), familyOf(start!));
  }
  return ranges.check(address, familyOf(address));
}

const resolveName = async (name: string) => (await lookup(name, { all: true })).map(({ address }) => address);

/**
 * Whether a public name leads into a private network. An address or `localhost` says where it leads, so whoever approved
 * it knew. A name that cannot be resolved here is left to fail in the request, or to be resolved by a proxy.
 */
export async function resolvesPrivately(hostname: string, resolve = resolveName): Promise<boolean> {
  if (hostname === "localhost" || isIP(hostname.replace(/^\[|\]$/g, ""))) return false;
  try {
    return (await resolve(hostname)).some(isPrivateAddress);
  } catch (error) {
    // Any other failure means that the name was not checked.
    return !["ENOTFOUND", "EAI_AGAIN", "EAI_NODATA"].includes((error as { code: string }).code);
  }
}

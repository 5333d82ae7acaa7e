import { toAddress } from "../protocol/address.ts";
import type { Hex } from "../protocol/hex.ts";

const GATEWAY_HOST = /^gatekeeper\.(live|beta|dev)\.application\.atto\.cash\.?$/;
export const GATEWAY_BATCH_SIZE = 5;
export const DEFAULT_BATCH_SIZE = 1000;

/** How many addresses go into one request. The public gateways take only a few. */
export function effectiveBatchSize(url: string, configured?: number | null): number {
  return configured ?? (GATEWAY_HOST.test(new URL(url).hostname) ? GATEWAY_BATCH_SIZE : DEFAULT_BATCH_SIZE);
}

export function inBatches<T>(items: readonly T[], batchSize: number): T[][] {
  const count = Math.ceil(items.length / batchSize);
  return Array.from({ length: count }, (_, index) => items.slice(index * batchSize, (index + 1) * batchSize));
}

export function keyBatches(publicKeys: readonly Hex[], batchSize: number): Hex[][] {
  return inBatches([...new Set(publicKeys)], batchSize);
}

export function addressesBody(publicKeys: Hex[]): string {
  return JSON.stringify({ addresses: publicKeys.map(toAddress) });
}

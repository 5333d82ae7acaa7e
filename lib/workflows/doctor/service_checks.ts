import { fetchDirectory } from "../../network/directory.ts";
import type { Endpoint } from "../../network/node.ts";
import { createMarket } from "../market.ts";
import { type Finding, pass, probe, warn } from "./check.ts";

export function checkPrice(service: Endpoint, signal: AbortSignal): Promise<Finding> {
  return probe(signal, warn, "Try again later. Paying in ATTO needs no price.", async () => {
    const { source, priceDate } = await createMarket(service).quote("1", signal);
    return pass("USD_PRICE_AVAILABLE", `The USD price of ${priceDate} is available.`, { source, priceDate });
  });
}

export async function checkDirectory(service: Endpoint, signal: AbortSignal): Promise<Finding> {
  const finding = await probe(
    signal,
    warn,
    "Try again later. Only the public names of addresses need it.",
    async () => {
      const { source, addresses, voters } = await fetchDirectory(service, signal);
      const evidence = { source, addresses: addresses.length, voters: voters.length };
      return pass("DIRECTORY_AVAILABLE", "The public directory of names is available.", evidence);
    },
  );
  return finding.code === "DIRECTORY_UNAVAILABLE" ? { ...finding, code: "CHECK_FAILED" } : finding;
}

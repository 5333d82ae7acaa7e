import { toAddress } from "../../protocol/address.ts";
import { parseAmount } from "../../protocol/amount.ts";
import { AttoError } from "../../core/errors.ts";
import type { AgentApi } from "../../vault/agent_api.ts";
import { parseHeights } from "../history/chain.ts";
import { selectAccounts } from "../selection.ts";

/** With neither addresses nor a hash it covers the whole network. It has `fromHeight` if it can be replayed. */
export type Filter = {
  event: "account" | "transaction" | "entry" | "receivable";
  addresses?: string[];
  hash?: string;
  fromHeight?: string;
  toHeight?: string;
  minAmountRaw?: string;
};

export type WatchRequest = Filter & { index?: number; networkWide?: boolean; resume?: boolean };

/** The order of the keys matters: checkpoints are filed under a digest of this object. */
export async function resolveFilter(vault: AgentApi, request: WatchRequest): Promise<Filter> {
  const { event, hash, networkWide, minAmountRaw } = request;
  const isChain = event === "entry" || event === "transaction";
  const isReplayable = isChain && hash === undefined && !networkWide;
  if (hash !== undefined && !isChain) throw invalid("hash is only for transaction and entry watches.");
  if (minAmountRaw !== undefined && event !== "receivable") {
    throw invalid("minAmountRaw is only for receivable watches.");
  }
  if (!isReplayable && (request.fromHeight ?? request.toHeight ?? (request.resume || undefined)) !== undefined) {
    throw invalid("Heights and resume are only for transaction and entry watches on addresses.");
  }
  if (hash !== undefined) return { event, hash };
  if (networkWide) return { event };

  const addresses = (await selectAccounts(vault, request)).map(toAddress);
  if (addresses.length === 0) {
    throw new AttoError("NO_ACTIVE_ACCOUNTS", "No address is active. Name an index or addresses, or activate one.");
  }
  if (event === "account") return { event, addresses };
  if (event === "receivable") return { event, addresses, minAmountRaw: `${parseAmount(minAmountRaw ?? "0", "RAW")}` };
  const { fromHeight, toHeight } = parseHeights(request);
  return { event, addresses, fromHeight: `${fromHeight}`, ...(toHeight !== undefined && { toHeight: `${toHeight}` }) };
}

function invalid(rule: string): AttoError {
  return new AttoError("INVALID_FILTER", `${rule} Leave it out, or change the event or scope.`);
}

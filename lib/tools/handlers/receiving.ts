import { parseAmount } from "../../protocol/amount.ts";
import { toPlain } from "../../protocol/exact_json.ts";
import { scanReceivables } from "../../workflows/receiving/receivables.ts";
import * as receiving from "../../workflows/receiving/receive.ts";
import { selectAccounts } from "../../workflows/selection.ts";
import type { Handler } from "../types.ts";

const LIST_MS = 3000;

/** A caller who names a timeout gets all of it. */
function window(limit: number, timeoutMs: number | undefined, defaultMs: number) {
  return { limit, timeoutMs: timeoutMs ?? defaultMs, untilQuiet: timeoutMs === undefined };
}

export const receivablesList: Handler<"receivables_list"> = async (input, { vault, node, listing, clock, signal }) => {
  const scan = {
    minAmountRaw: parseAmount(input.minAmountRaw, "RAW"),
    publicKeys: await selectAccounts(vault, input),
    ...window(input.limit, input.timeoutMs, LIST_MS),
  };
  const scanned = await scanReceivables(node, clock, scan, signal);
  listing.keep(scanned.items);
  return toPlain(scanned);
};

export const receive: Handler<"receive"> = (input, context) => receiving.receiveOne(context, input, context);

export const receiveAll: Handler<"receive_all"> = ({ limit, timeoutMs, ...target }, context) =>
  receiving.receiveAll(context.signer, target, window(limit, timeoutMs, receiving.LOOKUP_MS), context);

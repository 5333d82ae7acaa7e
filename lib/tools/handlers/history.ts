import { effectiveBatchSize } from "../../network/node.ts";
import { deadline } from "../../core/clock.ts";
import { parseHeights } from "../../workflows/history/chain.ts";
import { readHistory } from "../../workflows/history/history.ts";
import { selectAccounts } from "../../workflows/selection.ts";
import type { Handler } from "../types.ts";

export const historyList: Handler<"history_list"> = async (input, { vault, node, clock, signal, settings }) => {
  const { event, cursor, last } = input;
  const { limit, order } = last === undefined ? input : { limit: last, order: "newest" as const };
  const { nodeUrl, network, nodeBatchSize } = settings;
  const question = { event, limit, ...parseHeights(input), publicKeys: await selectAccounts(vault, input) };
  using scanTime = deadline(clock, input.timeoutMs, signal);
  const scan = { ...question, node, batchSize: effectiveBatchSize(nodeUrl, nodeBatchSize), signal: scanTime.signal };
  return await readHistory(scan, { order, cursor, nodeUrl, network });
};

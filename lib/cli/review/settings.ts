import { LIVE_GATEWAY } from "../../protocol/network.ts";
import { plainText } from "../../core/plain_text.ts";
import { validateInput } from "../../tools/validate.ts";
import { applySettings, currentProfile, type Owner, reviewSettings, type Settings } from "../../vault/owner_api.ts";
import type { Option } from "../command.ts";
import type { Context } from "../context.ts";
import { confirmTyped } from "../prompts.ts";
import { wholeNumber } from "../tool_input.ts";
import { showReview, walletFacts } from "./grant.ts";
import { isNone } from "./limit_words.ts";

export const ENDPOINT_OPTIONS: Record<string, Option> = {
  network: { value: "NETWORK", help: "LIVE, BETA, DEV or LOCAL" },
  "node-url": { value: "URL", help: "The node that is believed about balances and payments" },
  "worker-url": { value: "URL", help: "The work server" },
};

const WORDS: Record<string, (settings: Settings) => string> = {
  Network: ({ network }) => network,
  Node: ({ nodeUrl }) => plainText(nodeUrl),
  "Work server": ({ workerUrl }) => plainText(workerUrl),
  "Work source": ({ work }) => work,
  Representative: ({ representative }) => representative,
  "Receive automatically": ({ autoReceive }) => autoReceive ? "yes" : "no",
  "Smallest to receive": ({ minReceiveRaw }) => `${minReceiveRaw} RAW`,
  "Accounts per request": ({ nodeBatchSize }) => `${nodeBatchSize ?? "automatic"}`,
};

export function settingsFacts(settings: Settings): Record<string, string> {
  return Object.fromEntries(Object.entries(WORDS).map(([name, words]) => [name, words(settings)]));
}

/** The settings that the flags give, checked as the tool checks them. */
export function settingsFromFlags(context: Context): Partial<Settings> {
  const batchSize = context.text("node-batch-size");
  const flags = {
    network: context.text("network")?.trim().toUpperCase(),
    nodeUrl: context.text("node-url")?.trim(),
    workerUrl: context.text("worker-url")?.trim(),
    representative: context.text("representative"),
    work: context.text("work")?.trim().toLowerCase(),
    autoReceive: context.options["auto-receive"],
    minReceiveRaw: context.text("min-receive-raw"),
    nodeBatchSize: batchSize && (isNone(batchSize) ? null : wholeNumber(batchSize, "node-batch-size")),
  };
  const given = Object.entries(flags).filter(([, value]) => value !== undefined);
  return given.length === 0 ? {} : validateInput("wallet_configure", Object.fromEntries(given));
}

/** Shows, asks, and applies. Repeating the current values asks nothing. */
export async function changeSettings(owner: Owner, change: Partial<Settings>): Promise<Settings> {
  const { before, after, dropsAccess } = await reviewSettings(owner, change);
  const rows = Object.entries(WORDS)
    .map(([name, words]) => ({ name, before: words(before), after: words(after) }))
    .map((row) => ({ ...row, changed: row.before !== row.after, loosens: false }));
  if (!rows.some(({ changed }) => changed)) return before;
  const profile = await currentProfile(owner.vault);
  const warnings = [
    dropsAccess && profile.grant.access !== "read-only" &&
    "Access drops to read-only, since it was granted for the old network and node. Grant it again with " +
      `\`atto-mcp limits set --access ${profile.grant.access}\`.`,
    after.network !== "LIVE" && after.nodeUrl === LIVE_GATEWAY &&
    `The node is still LIVE's, which does not serve ${after.network}. Give --node-url and --worker-url too.`,
  ].filter((warning) => warning !== false);
  showReview(walletFacts(owner.vault.directory, profile), rows, warnings);
  await confirmTyped("Change these settings?");
  return await applySettings(owner, change);
}

import { plainText } from "../../core/plain_text.ts";
import { quotedId } from "../../presenters/quoting.ts";
import { describePrice, withDollars } from "../../presenters/worth.ts";
import { FROZEN_WORDS, PAUSED_WORDS } from "../../presenters/stops.ts";
import type { ApprovedPayment, Proposal, Usage } from "../../tools/generated/shapes.ts";
import { capRaw } from "../../vault/owner_api.ts";
import { bold, facts, red, yellow } from "../layout.ts";
import { atto, list, named, type Names, optionalText, paragraphs, time, yesNo } from "./values.ts";

/** The limits in force, what is left of them, and what waits for the owner. */
export function usageView(usage: Usage & Names): string {
  return paragraphs(
    usage.frozen && red(FROZEN_WORDS),
    usage.paused && red(PAUSED_WORDS),
    rulesView(usage),
    windowsView(usage),
    budgetsView(usage),
    requestsView(usage, usage.awaitingApproval, "Waiting for approval"),
    requestsView(usage, usage.approvedUnpaid ?? [], "Approved, but not paid yet"),
    usage.price && describePrice(usage.price),
    usage.proposal?.status === "pending" && proposalNote(usage.proposal),
  );
}

function rulesView(usage: Usage & Names): string {
  const { accessExpiresAt, askAbove, recipientAllowlist, pool } = usage;
  const recipients = recipientAllowlist?.map((address) => named(usage, address)).join(", ");
  return facts({
    Agent: usage.agent && plainText(usage.agent),
    [usage.agent ? "Access" : "Agents' access"]: usage.mcpAccess,
    "Access ends": accessExpiresAt === null ? undefined : time(accessExpiresAt),
    "Per payment": usage.perRequest ? withDollars(usage.perRequest.limitRaw, usage.price) : "no limit",
    "In total": usage.rolling.length === 0 ? "no limit" : undefined,
    "Ask first": !askAbove
      ? "never"
      : capRaw(askAbove)
      ? `above ${withDollars(capRaw(askAbove), usage.price)}`
      : "for every payment",
    Recipients: usage.longAllowlist
      ? `${usage.longAllowlist.count} addresses`
      : recipientAllowlist
      ? recipients || "nobody"
      : "anyone",
    Sites: usage.sites.join(", ") || undefined,
    Pace: `${usage.paymentsPerMinute} payments a minute`,
    "Approve in": usage.confirmInClient ? "also the MCP client" : "terminal or dashboard",
    "Pay from indexes": pool.indexes.join(", "),
    "Merge accounts": yesNo(pool.consolidate),
    "Sign messages with": usage.messageSigningIndexes.join(", ") || undefined,
    "In unfinished payments": usage.pendingRaw === "0" ? undefined : atto(usage.pendingRaw),
  });
}

export const period = (days: number) => days === 1 ? "24 hours" : `${days} days`;

function windowsView({ rolling, price }: Usage): string {
  const hasOwn = rolling.some(({ agent }) => agent);
  const rows = rolling.map(({ days, agent, limitRaw, usedRaw, remainingRaw }) => (
    {
      "In any": period(days),
      For: hasOwn ? agent ?? "all agents" : undefined,
      Limit: withDollars(limitRaw, price),
      Used: atto(usedRaw),
      Left: withDollars(remainingRaw, price),
    }
  ));
  return list(rows, "", ["Limit", "Used", "Left"]);
}

function budgetsView({ budgets, price }: Usage): string {
  const rows = budgets.map(({ name, remaining, reserved }) => (
    { Budget: quotedId(name), Left: withDollars(remaining.raw, price), Reserved: atto(reserved.raw) }
  ));
  return list(rows, "", ["Left", "Reserved"]);
}

function requestsView(usage: Usage & Names, requests: ApprovedPayment[], title: string): string {
  const rows = requests.map(({ requestId, amount, destination, reason, heldUp }) => ({
    "Request ID": quotedId(requestId),
    Amount: withDollars(amount.raw, usage.price),
    To: named(usage, destination),
    "Agent's reason": optionalText(reason),
    "Held up": heldUp?.code,
  }));
  if (rows.length === 0) return "";
  return `${bold(title)} (\`atto-mcp approve ID\`)\n${list(rows, "", ["Amount"])}`;
}

function proposalNote({ id, expiresAt }: Proposal): string {
  return yellow(`Other limits are proposed until ${time(expiresAt)}. To review: \`atto-mcp approve ${plainText(id)}\``);
}

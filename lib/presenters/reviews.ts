import { formatAtto } from "../protocol/amount.ts";
import { plainText } from "../core/plain_text.ts";
import type { Waiting } from "../vault/grant/approvals.ts";
import { type Cap, capRaw, type Grant } from "../vault/db/grant_terms.ts";
import { type GrantReview, loosenedParts } from "../vault/grant/review.ts";
import type { Settings } from "../vault/db/profile_row.ts";

// What the owner reads before agreeing, in the same words at the terminal and on the dashboard. Each value is one line.

export type ReviewRow = { name: string; before: string; after: string; changed: boolean; loosens: boolean };
export type ReviewDescription = { rows: ReviewRow[]; warnings: string[]; confirmWord: "yes" | "unlimited" };
export type Fact = { name: string; value: string };

const ACCESS_WORDS = { "read-only": "read-only", receive: "receive only", spend: "spend" };

const inAtto = (cap: Cap) => `${formatAtto(capRaw(cap))} ATTO`;

/** `field` is for a part that takes two rows. */
const PARTS: [name: string, part: keyof Grant, words: (grant: Grant) => string, field?: string][] = [
  ["Access", "access", ({ access }) => ACCESS_WORDS[access]],
  ["Access ends", "accessExpiresAt", ({ accessExpiresAt: at }) => at === null ? "never" : describeTime(at)],
  ["Per payment", "policy", ({ policy }) => policy.perRequest ? inAtto(policy.perRequest) : "no limit", "perRequest"],
  ["In total", "policy", describeWindows, "rolling"],
  ["Ask first", "askAbove", describeAskAbove],
  ["Recipients", "recipientAllowlist", ({ recipientAllowlist: list }) => list ? list.join(", ") || "nobody" : "anyone"],
  ["Pace", "paymentsPerMinute", ({ paymentsPerMinute }) => `${paymentsPerMinute} a minute`],
  ["Approve in", "confirmInClient", (grant) => grant.confirmInClient ? "also the MCP client" : "terminal or dashboard"],
  ["Pay from indexes", "pool", ({ pool }) => pool.indexes.join(", "), "indexes"],
  ["Merge accounts", "pool", ({ pool }) => pool.consolidate ? "yes" : "no", "consolidate"],
  ["Sign messages with", "messageSigningIndexes", (grant) => grant.messageSigningIndexes.join(", ") || "no index"],
];

/** Every part of the grant, changed or not, then each budget that the change names. */
export function describeGrantReview(review: GrantReview, settings: Settings): ReviewDescription {
  const row = (name: string, before: string, after: string, loosens: boolean) => {
    const changed = before !== after;
    return { name, before, after, changed, loosens: changed && loosens };
  };
  const parts = PARTS.map(([name, part, words, field]) =>
    row(
      name,
      words(review.before),
      words(review.after),
      field ? loosensField(review, part, field) : review.loosens.includes(part),
    )
  );
  const balance = (atto: string | null) => atto === null ? "none" : `${atto} ATTO`;
  const raw = (atto: string | null) => atto === null ? -1n : capRaw({ amount: atto, unit: "ATTO" });
  const budgets = Object.entries(review.budgets).map(([name, { from, to }]) =>
    row(`Budget ${plainText(name)}`, balance(from), balance(to), raw(to) > raw(from))
  );
  return {
    rows: [...parts, ...budgets],
    warnings: warningsOf(review, settings),
    confirmWord: review.unlimited ? "unlimited" : "yes",
  };
}

function loosensField({ before, after }: GrantReview, part: keyof Grant, field: string): boolean {
  const fieldsOf = (grant: Grant) => grant[part] as Record<string, unknown>;
  const alone = { ...before, [part]: { ...fieldsOf(before), [field]: fieldsOf(after)[field] } };
  return loosenedParts(before, alone).length > 0;
}

function warningsOf({ before, after, budgets, unlimited }: GrantReview, { network, nodeUrl }: Settings): string[] {
  const spends = after.access === "spend";
  const asksAlways = after.askAbove !== null && capRaw(after.askAbove) === 0n;
  const hasNoTotal = spends && !asksAlways && after.policy.rolling.length === 0;
  return [
    unlimited &&
    `Spending is UNLIMITED: an agent can send everything in this wallet, on ${network} through the node at ` +
      `${plainText(nodeUrl)}. Payments cannot be undone.`,
    hasNoTotal && !unlimited &&
    "The total is unbounded: each payment has a limit, but an agent can make one after another until the wallet is " +
      "empty. A daily limit stops that.",
    hasNoTotal && Object.values(budgets).some(({ to }) => to !== null) &&
    "A budget holds only payments that name it, and servers started with --budget.",
    after.confirmInClient && !before.confirmInClient &&
    "Whoever controls the MCP client can then approve payments, without the owner's passphrase.",
    after.messageSigningIndexes.some((index) => !before.messageSigningIndexes.includes(index)) &&
    "A signed message can prove to others that the signer holds that address, for example to log in.",
  ].filter((warning) => warning !== false);
}

/** A payment that waits for the owner. An agent's words are marked as such. */
export function describeWaiting(waiting: Waiting): Fact[] {
  const { requestId, amount, destination, label, labelSetBy, paidBefore, reason, budget, expiresAt } = waiting;
  const namer = labelSetBy === "owner" ? "named by you" : "named by an agent";
  const facts = {
    Amount: `${amount.atto} ATTO`,
    To: destination,
    Name: label === undefined ? "none" : `${unpadded(label)} (${namer})`,
    "Paid before": paidBefore ? "yes" : "no, never",
    Budget: budget && plainText(budget),
    "Agent's reason": reason ? unpadded(reason) : "none given",
    "Request ID": plainText(requestId),
    "Waits until": describeTime(expiresAt),
  };
  return Object.entries(facts).flatMap(([name, value]) => value === undefined ? [] : [{ name, value }]);
}

/** @example describeTime(1798859515000) // "2027-01-02 03:11:55 UTC" */
export function describeTime(at: number): string {
  return new Date(at).toISOString().replace("T", " ").replace(/\.\d+Z$/, " UTC");
}

/** Padding could wrap an agent's words on to a line of their own, where they would pass for one of ours. */
function unpadded(text: string): string {
  return plainText(text).replace(/\s+/g, " ");
}

function describeWindows({ policy }: Grant): string {
  const windows = policy.rolling.toSorted((first, second) => first.days - second.days);
  return windows.map((cap) => `${inAtto(cap)} in any ${cap.days === 1 ? "24 hours" : `${cap.days} days`}`).join(", ") ||
    "no limit";
}

function describeAskAbove({ askAbove }: Grant): string {
  if (!askAbove) return "never";
  return capRaw(askAbove) === 0n ? "for every payment" : `above ${inAtto(askAbove)}`;
}

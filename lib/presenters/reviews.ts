import type { Price } from "../protocol/quote.ts";
import { plainText } from "../core/plain_text.ts";
import {
  type CallContext,
  type Cap,
  capRaw,
  currentProfile,
  type Grant,
  type GrantReview,
  loosenedParts,
  MAX_INLINE_RECIPIENTS,
  type OwnAddress,
  ownAddresses,
  type Profile,
  readPrice,
} from "../vault/owner_api.ts";
import { quotedId } from "./quoting.ts";
import { describeTime } from "./time.ts";
import { describePrice, withDollars } from "./worth.ts";

// What the owner reads before agreeing, in the same words at the terminal and on the dashboard. Each value is one line.

export type ReviewRow = { name: string; before: string; after: string; changed: boolean; loosens: boolean };
export type ReviewDescription = {
  /** Whose grant it is. Absent while the wallet has no agent but the default one. */
  whose?: string;
  rows: ReviewRow[];
  warnings: string[];
  confirmWord: "yes" | "unlimited";
};

const ACCESS_WORDS = { "read-only": "read-only", receive: "receive only", spend: "spend" };

const inAtto = (cap: Cap, price?: Price) => withDollars(capRaw(cap), price);

type Words = (grant: Grant, own: OwnAddress[], price?: Price) => string;

/** `field` is for a part that takes two rows. */
const PARTS: [name: string, part: keyof Grant, words: Words, field?: string][] = [
  ["Access", "access", ({ access }) => ACCESS_WORDS[access]],
  ["Access ends", "accessExpiresAt", ({ accessExpiresAt: at }) => at === null ? "never" : describeTime(at)],
  ["Per payment", "policy", describePerPayment, "perRequest"],
  ["In total", "policy", describeWindows, "rolling"],
  ["Ask first", "askAbove", describeAskAbove],
  ["Recipients", "recipientAllowlist", describeRecipients],
  ["Sites", "sites", ({ sites }) => sites.join(", ") || "none"],
  ["Pace", "paymentsPerMinute", ({ paymentsPerMinute }) => `${paymentsPerMinute} a minute`],
  ["Approve in", "confirmInClient", (grant) => grant.confirmInClient ? "also the MCP client" : "terminal or dashboard"],
  ["Pay from indexes", "pool", ({ pool }) => pool.indexes.join(", "), "indexes"],
  ["Merge accounts", "pool", ({ pool }) => pool.consolidate ? "yes" : "no", "consolidate"],
  ["Sign messages with", "messageSigningIndexes", (grant) => grant.messageSigningIndexes.join(", ") || "no index"],
];

/** Every part of the grant, changed or not, then each budget that the change names. */
export async function describeGrantReview(ctx: CallContext, review: GrantReview): Promise<ReviewDescription> {
  const profile = await currentProfile(ctx.vault);
  const price = await readPrice(ctx);
  const own = await ownAddresses(ctx, [review.before, review.after].flatMap((grant) => grant.recipientAllowlist ?? []));
  const row = (name: string, before: string, after: string, loosens: boolean) => {
    const changed = before !== after;
    return { name, before, after, changed, loosens: changed && loosens };
  };
  const parts = PARTS.map(([name, part, words, field]) =>
    row(
      name,
      words(review.before, own, price),
      words(review.after, own, price),
      field ? loosensField(review, part, field) : review.loosens.includes(part),
    )
  );
  const balance = (atto: string | null) => atto === null ? "none" : inAtto({ amount: atto, unit: "ATTO" }, price);
  const raw = (atto: string | null) => atto === null ? -1n : capRaw({ amount: atto, unit: "ATTO" });
  const budgets = Object.entries(review.budgets).map(([name, { from, to }]) =>
    row(`Budget ${quotedId(name)}`, balance(from), balance(to), raw(to) > raw(from))
  );
  return {
    whose: review.agent ? `the agent ${review.agent.name}` : profile.flags.agents && "all agents together",
    rows: [...parts, ...recipientChanges(review), ...budgets],
    warnings: [
      ...warningsOf(review, profile),
      ...ceilingOf(review, profile.grant, own),
      ...price ? [describePrice(price)] : [],
    ],
    confirmWord: review.unlimited ? "unlimited" : "yes",
  };
}

function loosensField(
  { before, after }: Pick<GrantReview, "before" | "after">,
  part: keyof Grant,
  field: string,
): boolean {
  const fieldsOf = (grant: Grant) => grant[part] as Record<string, unknown>;
  const alone = { ...before, [part]: { ...fieldsOf(before), [field]: fieldsOf(after)[field] } };
  return loosenedParts(before, alone).length > 0;
}

/** Where an agent is given more than the wallet's grant allows, and so will get less than the review shows. */
function ceilingOf({ agent, after }: GrantReview, wallet: Grant, own: OwnAddress[]): string[] {
  const lower = PARTS.filter(([, part, words, field]) =>
    agent?.exceeds.includes(part) && words(after, own) !== "no limit" &&
    (!field || loosensField({ before: wallet, after }, part, field))
  ).map(([name, , words]) => `${name}: ${words(wallet, own)}`);
  if (lower.length === 0) return [];
  return [
    `The wallet's limits, over all agents together, are lower and still hold. ${lower.join(". ")}. ` +
    "`atto-mcp limits set` changes those.",
  ];
}

function warningsOf({ agent, before, after, budgets, unlimited }: GrantReview, profile: Profile): string[] {
  const { network, nodeUrl } = profile.settings;
  const hasNoTotal = [after, ...agent ? [profile.grant] : []].every(({ access, askAbove, policy }) =>
    access === "spend" && (askAbove === null || capRaw(askAbove) > 0n) && policy.rolling.length === 0
  );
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
    after.sites.some((site) => !before.sites.includes(site)) &&
    "An agent can send an approved site any request, and pay it within the limits. The site names the address that is paid.",
    after.messageSigningIndexes.some((index) => !before.messageSigningIndexes.includes(index)) &&
    "A signed message can prove to others that the signer holds that address, for example to log in.",
  ].filter((warning) => warning !== false);
}

const isLong = (list: string[] | null) => (list?.length ?? 0) > MAX_INLINE_RECIPIENTS;

/** A long list is only counted, so what joins it and what leaves it have rows of their own. */
function recipientChanges({ before, after }: GrantReview): ReviewRow[] {
  const [old, now] = [before.recipientAllowlist, after.recipientAllowlist];
  if (!old || !now || (!isLong(old) && !isLong(now))) return [];
  const row = (name: string, list: string[], other: string[], loosens: boolean) => {
    const only = [...new Set(list).difference(new Set(other))];
    const more = isLong(only) ? ` and ${only.length - MAX_INLINE_RECIPIENTS} more` : "";
    const words = only.slice(0, MAX_INLINE_RECIPIENTS).join(", ") + more;
    return only.length > 0 ? [{ name, before: "", after: words, changed: true, loosens }] : [];
  };
  return [...row("Recipients added", now, old, true), ...row("Recipients removed", old, now, false)];
}

function describeRecipients({ recipientAllowlist }: Grant, own: OwnAddress[]): string {
  if (isLong(recipientAllowlist)) return `${recipientAllowlist!.length} addresses`;
  const listed = recipientAllowlist?.map((address) =>
    own.some((ours) => ours.address === address) ? `${address} (this wallet)` : address
  );
  return listed ? listed.join(", ") || "nobody" : "anyone";
}

function describePerPayment({ policy }: Grant, _own: OwnAddress[], price?: Price): string {
  return policy.perRequest ? inAtto(policy.perRequest, price) : "no limit";
}

function describeWindows({ policy }: Grant, _own: OwnAddress[], price?: Price): string {
  const windows = policy.rolling.toSorted((first, second) => first.days - second.days);
  return windows.map((cap) => `${inAtto(cap, price)} in any ${cap.days === 1 ? "24 hours" : `${cap.days} days`}`).join(
    ", ",
  ) ||
    "no limit";
}

function describeAskAbove({ askAbove }: Grant, _own: OwnAddress[], price?: Price): string {
  if (!askAbove) return "never";
  return capRaw(askAbove) === 0n ? "for every payment" : `above ${inAtto(askAbove, price)}`;
}

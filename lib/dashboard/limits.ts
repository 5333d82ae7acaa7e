// Showing and changing what agents may do.

import { AttoError } from "../core/errors.ts";
import { describeGrantReview } from "../presenters/reviews.ts";
import { describeTime } from "../presenters/time.ts";
import { formatAtto } from "../protocol/amount.ts";
import {
  addsAddresses,
  applyChange,
  type Cap,
  capRaw,
  currentProfile,
  type Grant,
  type GrantReview,
  listLabels,
  ownAddresses,
  type Owner,
  ownGrant,
  readAgentLimits,
  reviewChange,
} from "../vault/owner_api.ts";
import { boundNothing, NO_BOUND_WARNING } from "./caps.ts";
import { listDestinationsShown } from "./notifications.ts";
import type { LimitFields, Request, Secrets } from "./requests.ts";
import { changedMeanwhile, digestOf, provenAgain, type Session, withKey } from "./session.ts";
import { aimed } from "./wording.ts";

/** Of the addresses that join an allowlist or leave it, so many are named. */
const MAX_RECIPIENTS_SHOWN = 200;

export type ShownReview = Awaited<ReturnType<typeof showReview>>;

export async function showAgents({ owner }: Session) {
  const profile = await currentProfile(owner.vault);
  const agents = await readAgentLimits(owner);
  return {
    fields: fieldsOf(profile.grant),
    agents: agents.map((agent) => ({ ...agent, fields: fieldsOf(ownGrant(profile, agent.name)) })),
    destinations: await listDestinationsShown(owner),
  };
}

/** The grant as the owner would type it. */
function fieldsOf(grant: Grant): Required<LimitFields> {
  const { policy, accessExpiresAt, recipientAllowlist } = grant;
  const amount = (cap?: Cap | null) => cap ? formatAtto(capRaw(cap)) : "none";
  const window = (length: number) => amount(policy.rolling.find(({ days }) => days === length));
  return {
    access: grant.access,
    expires: accessExpiresAt === null ? "never" : describeTime(accessExpiresAt).replace(" UTC", "Z"),
    "per-payment": amount(policy.perRequest),
    daily: window(1),
    weekly: window(7),
    monthly: window(30),
    "ask-above": amount(grant.askAbove),
    "payments-per-minute": `${grant.paymentsPerMinute}`,
    allow: recipientAllowlist ? recipientAllowlist.join("\n") || "nobody" : "anyone",
    sites: grant.sites.join("\n") || "none",
    budget: "",
    "confirm-in-client": grant.confirmInClient ? "yes" : "no",
    "message-signing-indexes": grant.messageSigningIndexes.join(", ") || "none",
  };
}

/** `problem` is about one field of the form. */
export async function reviewLimits(session: Session, { agent, fields }: Request<"reviewLimits">) {
  const { owner } = session;
  const profile = await currentProfile(owner.vault);
  try {
    const change = await session.parseLimits(fields, agent ? ownGrant(profile, agent) : profile.grant);
    const review = session.shownReview = await reviewChange(owner, change, agent);
    return { review: { digest: digestOf(review), ...await showReview(session, review) } };
  } catch (error) {
    if (!(error instanceof AttoError) || !error.details?.flag) throw error;
    return { problem: { field: `${error.details.flag}`, message: error.message.replace(/^--[\w-]+:? /, "") } };
  }
}

export async function applyLimits(session: Session, request: Request<"applyLimits">): Promise<string> {
  const review = session.shownReview;
  if (!review || digestOf(review) !== request.digest) throw changedMeanwhile();
  await agreeTo(session, review, request, (owner) => applyChange(owner, review));
  session.shownReview = undefined;
  return "The new limits are in force.";
}

/** Applies a review once the owner has typed all that it asks for. */
export async function agreeTo(
  session: Session,
  review: GrantReview,
  typed: Secrets,
  apply: (owner: Owner) => Promise<void>,
): Promise<void> {
  const { confirmWord, loosens, needsKey } = await showReview(session, review);
  // The button stands for the terminal's `yes`, but not for any stronger word.
  if (confirmWord !== "yes" && typed.word?.trim().toLowerCase() !== confirmWord) {
    throw new AttoError("INVALID_INPUT", `Type ${confirmWord} to approve this. Nothing was changed.`);
  }
  const owner = loosens ? provenAgain(session, typed) : session.owner;
  await (needsKey ? withKey(session, typed, () => apply(owner)) : apply(owner));
}

/** The terminal's review, and what only the dashboard knows: the balance, and room for names. */
export async function showReview({ owner, chain }: Session, review: GrantReview) {
  const { rows, warnings, confirmWord, whose } = await describeGrantReview(owner, review);
  const grants = [review.after, ...review.agent ? [(await currentProfile(owner.vault)).grant] : []];
  const isFree = grants.every(({ access, askAbove }) => access === "spend" && (!askAbove || capRaw(askAbove) > 0n));
  const hasNoBound = (caps: (Cap | null)[]) =>
    isFree && boundNothing(caps.filter((cap) => cap !== null).map(capRaw), chain.state.balance);
  const windows = grants.flatMap(({ policy }) => policy.rolling);
  const isUnlimited = hasNoBound([...windows, ...grants.map(({ policy }) => policy.perRequest)]);
  const recipients = await recipientChanges(owner, review);
  return {
    whose,
    rows: recipients ? rows.filter(({ name }) => !name.startsWith("Recipients")) : rows,
    recipients,
    warnings: [
      ...isUnlimited || hasNoBound(windows) ? [NO_BOUND_WARNING] : [],
      ...warnings.map((warning) => aimed(owner, warning)),
    ],
    confirmWord: isUnlimited ? "unlimited" : confirmWord,
    loosens: review.loosens.length > 0,
    /** New addresses are derived from the key. */
    needsKey: await addsAddresses(owner, review),
  };
}

/** Undefined unless the addresses of an allowlist change. */
async function recipientChanges(owner: Owner, { before, after }: GrantReview) {
  if (!after.recipientAllowlist) return undefined;
  const [old, now] = [new Set(before.recipientAllowlist), new Set(after.recipientAllowlist)];
  const [added, removed] = [[...now.difference(old)], [...old.difference(now)]];
  if (added.length + removed.length === 0) return undefined;
  const labels = new Map((await listLabels(owner)).map((label) => [label.address, label]));
  const named = async (addresses: string[]) => {
    const shown = addresses.slice(0, MAX_RECIPIENTS_SHOWN);
    const own = new Set((await ownAddresses(owner, shown)).map(({ address }) => address));
    const items = shown.map((address) => ({ address, name: labels.get(address), isOwn: own.has(address) }));
    return { items, unlisted: addresses.length - shown.length };
  };
  return {
    wasAnyone: before.recipientAllowlist === null,
    kept: now.size - added.length,
    added: await named(added),
    removed: await named(removed),
  };
}

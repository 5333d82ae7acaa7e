import { DAY_MS, MINUTE_MS } from "../../core/clock.ts";
import { AttoError } from "../../core/errors.ts";
import { CLOCK_TOLERANCE_MS } from "../../core/two_clocks.ts";
import { formatAtto } from "../../protocol/amount.ts";
import { toPlain } from "../../protocol/exact_json.ts";
import type { Actor, Tx } from "../context.ts";
import { isListed } from "../db/allowlists.ts";
import { capRaw, type Grant } from "../db/grant_terms.ts";
import { agentOf, ALL_AGENTS, shownId } from "../db/ownership.ts";
import { requireNoReset } from "../db/profile_row.ts";
import { accessRefusal, frozenRefusal } from "./access.ts";
import { findAgent, grantOf } from "./agent_grants.ts";
import { readBudgets } from "./budgets.ts";
import { pauseRefusal } from "./pause.ts";
import { budgetUse, type Reservation, rollingWindows, type Window } from "./spending.ts";

// The one ruling on everything that is signed, but for the blocks that cancel a payment or void a purchase.

/** A payment, as far as the grant is concerned. */
export type Spend = {
  requestId?: string;
  destination: string;
  amountRaw: bigint;
  budget?: string;
  actor: Actor;
  agent: string;
  /** The owner is taking out their own funds. */
  withdrawal?: true;
  /** The owner has agreed to this very payment. */
  approved: boolean;
  selection: "automatic" | "explicit";
  /** The accounts that it takes funds from, and the transfers between them. Absent until a source is chosen. */
  plan?: { indexes: number[]; steps: unknown[] };
  /** Present once it is signed, when it is past asking about. */
  hash?: string;
  purchase?: { site?: string };
};

export type Action =
  | Spend & { kind: "payment" }
  /** `amountRaw` is the balance whose vote would move. */
  | { kind: "representative"; actor: Actor; agent: string; index: number; amountRaw: bigint }
  | { kind: "message"; actor: Actor; agent: string; index: number }
  /** Claiming a payment, or moving an invoice's funds inside the wallet. */
  | { kind: "receive"; actor: Actor; agent: string };

export type Allowance = { windows: Window[]; budgetRaw?: bigint };
export type Verdict =
  & Allowance
  & { rule: string }
  & ({ decision: "allow" | "ask" } | { decision: "deny"; error: AttoError });

/** For so long after an unknown send was found, the same amount to the same payee is taken for a repeat of it. */
export const REPEAT_MS = 30 * DAY_MS;

type Signer = Pick<Action, "actor" | "agent">;

/** The agent whose own grant applies as well as the wallet's. */
const boundOf = ({ actor, agent }: Signer) => actor === "owner" ? null : agent;

function overLimit(cause: string, details?: Record<string, unknown>): AttoError {
  const advice = "To ask the owner for more, use limits_propose once; limits_get shows their answer.";
  return new AttoError("SPENDING_LIMIT", `${cause} ${advice}`, { details });
}

/** Rules for a preview, for each signature, and each time a block is offered again. */
export async function decide(tx: Tx, action: Action, unfinished: Reservation[] = []): Promise<Verdict> {
  const isWithdrawal = action.kind === "payment"
    ? action.withdrawal
    : action.kind === "receive" && tx.principal.collecting;
  if (isWithdrawal && action.actor === "owner") {
    return { windows: [], decision: "allow", rule: "withdrawal" };
  }
  const others = unfinished.filter(({ requestId }) => action.kind !== "payment" || requestId !== action.requestId);
  const allowance = action.kind === "payment" ? await allowanceOf(tx, action, others) : { windows: [] };
  for (const [rule, error] of refusals(tx, action, allowance)) {
    if (error) return { ...allowance, decision: "deny", rule, error };
  }
  const question = await reasonToAsk(tx, action);
  if (question) return { ...allowance, decision: "ask", rule: question };
  // A payment that is already in the journal was counted when it entered.
  const isPaced = "amountRaw" in action && others.length === unfinished.length;
  const error = isPaced ? await paceRefusal(tx, action) : null;
  if (error) return { ...allowance, decision: "deny", rule: "pace", error };
  return {
    ...allowance,
    decision: "allow",
    rule: "approved" in action && action.approved ? "approved" : "within-limits",
  };
}

/** For an action that the owner is never asked about. */
export async function requireAllowed(tx: Tx, action: { kind: "receive" } | { kind: "message"; index: number }) {
  requireNoReset(tx.profile);
  const verdict = await decide(tx, { ...action, actor: tx.principal.actor, agent: agentOf(tx) });
  if (verdict.decision === "deny") throw verdict.error;
}

/** Each rule by name, in order. The first refusal is the answer. */
function* refusals(tx: Tx, action: Action, allowance: Allowance): Generator<[string, AttoError | null]> {
  const { actor, kind } = action;
  const grant = grantOf(tx.profile, boundOf(action));
  yield ["access", accessRefusal(tx, kind === "receive" ? "receive" : "spend", boundOf(action))];
  yield ["frozen", frozenRefusal(tx)];
  if (kind === "receive") return;
  yield ["paused", pauseRefusal(tx, actor)];
  if (kind === "message") return yield ["message", messageRefusal(grant, action)];
  if (kind === "representative") {
    return yield ["pool", actor === "owner" ? null : poolRefusal(grant, { indexes: [action.index], steps: [] })];
  }
  yield ["site", siteRefusal(grant, action.purchase?.site)];
  yield ["recipient", recipientRefusal(grant, action)];
  yield ["per-payment", perPaymentRefusal(grant, action)];
  yield ["rolling", rollingRefusal(action, allowance)];
  yield ["budget", budgetRefusal(tx, action, allowance)];
  const choosesFreely = actor === "owner" && action.selection === "explicit";
  yield ["pool", action.plan && !choosesFreely ? poolRefusal(grant, action.plan) : null];
}

function messageRefusal(grant: Grant, { actor, index }: Action & { kind: "message" }): AttoError | null {
  if (actor === "owner" || grant.messageSigningIndexes.includes(index)) return null;
  const message =
    "The owner has not approved this index for messages. Ask for messageSigningIndexes with limits_propose.";
  return new AttoError("SIGNING_NOT_APPROVED", message);
}

function siteRefusal({ sites }: Grant, site: string | undefined): AttoError | null {
  if (site === undefined || sites.includes(site)) return null;
  const message = `The owner has not approved ${site}. Propose it, with the sites approved so far.`;
  return new AttoError("SITE_NOT_APPROVED", message, { details: { site } });
}

/** Checked before each request to a site, paid or not. */
export function requireSite(tx: Tx, site: string): void {
  const refusal = siteRefusal(grantOf(tx.profile, agentOf(tx)), site);
  if (refusal) throw refusal;
}

export function recipientRefusal(grant: Grant, { destination }: Pick<Spend, "destination">): AttoError | null {
  if (!grant.recipientAllowlist || isListed(grant.recipientAllowlist, destination)) return null;
  return new AttoError("RECIPIENT_NOT_APPROVED", "That address is not on the owner's allowlist. See limits_get.");
}

export function perPaymentRefusal(
  { policy: { perRequest } }: Grant,
  { amountRaw }: Pick<Spend, "amountRaw">,
): AttoError | null {
  if (!perRequest || amountRaw <= capRaw(perRequest)) return null;
  return overLimit(`The limit for one payment is ${formatAtto(capRaw(perRequest))} ATTO.`);
}

function rollingRefusal({ amountRaw }: Spend, { windows }: Allowance): AttoError | null {
  const full = windows.find((window) => amountRaw > window.remainingRaw);
  if (!full) return null;
  const limit = `${full.days}-day limit of ${formatAtto(full.limitRaw)} ATTO`;
  return overLimit(`Only ${formatAtto(full.remainingRaw)} ATTO of the ${limit} is left.`, toPlain(full));
}

function budgetRefusal(tx: Tx, { amountRaw, budget }: Spend, { budgetRaw }: Allowance): AttoError | null {
  if (budget === undefined || amountRaw <= (budgetRaw ?? 0n)) return null;
  const state = budgetRaw === undefined ? "does not exist" : `has ${formatAtto(budgetRaw)} ATTO left`;
  return overLimit(`That budget ${state}.`, { budget: shownId(tx, budget), remainingRaw: `${budgetRaw ?? 0n}` });
}

function poolRefusal({ pool }: Grant, plan: NonNullable<Spend["plan"]>): AttoError | null {
  if (plan.indexes.some((index) => !pool.indexes.includes(index))) {
    return new AttoError("POOL_APPROVAL_REQUIRED", "That index is outside the approved pool. See pool_get.");
  }
  return plan.steps.length > 0 && !pool.consolidate ? consolidationRefusal() : null;
}

export function consolidationRefusal(): AttoError {
  const message = "No one account holds enough, and the owner has not allowed merging them. Ask with limits_propose.";
  return new AttoError("CONSOLIDATION_REQUIRED", message);
}

async function allowanceOf(tx: Tx, spend: Spend, others: Reservation[]): Promise<Allowance> {
  const { budget } = spend;
  const windows = await rollingWindows(tx, others, boundOf(spend));
  const balanceRaw = budget === undefined ? undefined : (await readBudgets(tx)).get(budget);
  return {
    windows,
    budgetRaw: balanceRaw === undefined ? undefined : budgetUse(budget!, balanceRaw, others).remainingRaw,
  };
}

async function reasonToAsk(tx: Tx, action: Action): Promise<"ask-above" | "possible-repeat" | null> {
  if (action.actor === "owner" || !("amountRaw" in action)) return null;
  if (action.kind === "payment" && (action.approved || action.hash)) return null;
  const { askAbove } = grantOf(tx.profile, action.agent);
  if (askAbove && action.amountRaw > capRaw(askAbove)) return "ask-above";
  return action.kind === "payment" && await repeatsUnknownSend(tx, action) ? "possible-repeat" : null;
}

/** The request ID of a payment that was found on the chain is lost, so a retry of it looks like a new payment. */
export async function repeatsUnknownSend(
  { sql, profile, earliest }: Tx,
  { destination, amountRaw }: Pick<Spend, "destination" | "amountRaw">,
): Promise<boolean> {
  return !!await sql.get(
    `SELECT 1 FROM payments INDEXED BY payments_recovered
     WHERE details ->> 'recovered' AND destination = ? AND amount_raw = ? AND network = ? AND details ->> 'publishedAt' > ?`,
    destination,
    amountRaw.toString(),
    profile.settings.network,
    earliest - REPEAT_MS,
  );
}

/** The pace of all agents together, and the signer's own if it has one, in payments a minute. */
function pacesOf({ profile }: Tx, signer: Signer): [string, number][] {
  const own = boundOf(signer) === null ? undefined : findAgent(profile, signer.agent)?.limits.paymentsPerMinute;
  return [[ALL_AGENTS, profile.grant.paymentsPerMinute], ...own ? [[signer.agent, own] as [string, number]] : []];
}

const NEWEST_PACED = "(SELECT ifnull(max(seq), 0) FROM pace WHERE agent = ?1)";

/** Counts a new payment or representative change towards the pace. Only as many are kept as the pace allows. */
export async function countForPace(tx: Tx, signer: Signer): Promise<void> {
  const { sql, now, nodeNow = now } = tx;
  for (const [agent, pace] of pacesOf(tx, signer)) {
    await sql.run(`INSERT INTO pace VALUES (?1, ${NEWEST_PACED} + 1, ?2, ?3)`, agent, now, nodeNow);
    await sql.run(`DELETE FROM pace WHERE agent = ?1 AND seq <= ${NEWEST_PACED} - ?2`, agent, pace);
  }
}

/** `share` is the part of the pace that the caller is content with. */
export async function paceRefusal(tx: Tx, signer: Signer, share = 1): Promise<AttoError | null> {
  const { sql, now, nodeNow } = tx;
  for (const [agent, pace] of pacesOf(tx, signer)) {
    const oldest = await sql.get<{ ours: number; node: number }>(
      `SELECT ours, node FROM pace WHERE agent = ?1 AND seq = ${NEWEST_PACED} + 1 - ?2`,
      agent,
      Math.ceil(pace * share),
    );
    if (!oldest) continue;
    // A minute must have passed on each clock. One that has been set back since says nothing, and must not block.
    const agesMs = [now - oldest.ours, (nodeNow ?? Infinity) - oldest.node].filter((age) => age > -CLOCK_TOLERANCE_MS);
    const retryAfterMs = MINUTE_MS - Math.min(...agesMs);
    if (retryAfterMs <= 0) continue;
    const message = `The limit is ${pace} payments a minute. Wait for retryAfterMs.`;
    return new AttoError("RATE_LIMITED", message, { details: { retryAfterMs } });
  }
  return null;
}

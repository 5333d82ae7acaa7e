import { formatAtto } from "../../protocol/amount.ts";
import { MINUTE_MS } from "../../core/clock.ts";
import { AttoError } from "../../core/errors.ts";
import { toPlain } from "../../protocol/exact_json.ts";
import type { Payment, Plan } from "../journal/payments.ts";
import type { Actor, Tx } from "../context.ts";
import { accessRefusal, frozenRefusal } from "./access.ts";
import { readBudgets } from "./budgets.ts";
import { capRaw } from "../db/grant_terms.ts";
import { budgetUse, rollingWindows, type Window } from "./spending.ts";

/** A payment, as far as the grant is concerned. */
export type Spend = {
  requestId?: string;
  destination: string;
  amountRaw: bigint;
  budget?: string;
  actor: Actor;
  /** The owner has agreed to this very payment. */
  approved: boolean;
  selection: Payment["selection"];
  /** Absent until a source is chosen. */
  plan?: Plan;
  /** Present once it is signed, when it is past asking about. */
  hash?: string;
};

export type Allowance = { windows: Window[]; budgetRaw?: bigint };
export type Verdict =
  & Allowance
  & { rule: string }
  & ({ decision: "allow" | "ask" } | { decision: "deny"; error: AttoError });

type Rule = (tx: Tx, spend: Spend, allowance: Allowance) => AttoError | null;

const FOR_MORE: Record<Actor, string> = {
  agent: "To ask the owner for more, use limits_propose once; limits_get shows their answer.",
  owner: "`atto-mcp limits set` changes the limits.",
};

const overLimit = ({ principal }: Tx, message: string, details?: Record<string, unknown>) =>
  new AttoError("SPENDING_LIMIT", `${message} ${FOR_MORE[principal.actor]}`, { details });

/** In order: the first refusal is the answer. */
const RULES: Record<string, Rule> = {
  access: (tx, { actor }) => accessRefusal(tx, "spend", actor),
  frozen: frozenRefusal,
  recipient({ profile: { grant } }, { destination }) {
    if (grant.recipientAllowlist?.includes(destination) ?? true) return null;
    return new AttoError("RECIPIENT_NOT_APPROVED", "That address is not on the owner's allowlist. See limits_get.");
  },
  "per-payment"(tx, { amountRaw }) {
    const { policy } = tx.profile.grant;
    if (!policy.perRequest || amountRaw <= capRaw(policy.perRequest)) return null;
    return overLimit(tx, `The limit for one payment is ${formatAtto(capRaw(policy.perRequest))} ATTO.`);
  },
  rolling(tx, { amountRaw }, { windows }) {
    const full = windows.find((window) => amountRaw > window.remainingRaw);
    if (!full) return null;
    const limit = `${full.days}-day limit of ${formatAtto(full.limitRaw)} ATTO`;
    return overLimit(tx, `Only ${formatAtto(full.remainingRaw)} ATTO of the ${limit} is left.`, toPlain(full));
  },
  budget(tx, { amountRaw, budget }, { budgetRaw }) {
    if (budget === undefined || amountRaw <= (budgetRaw ?? 0n)) return null;
    const state = budgetRaw === undefined ? "does not exist" : `has ${formatAtto(budgetRaw)} ATTO left`;
    return overLimit(tx, `That budget ${state}.`, { budget, remainingRaw: `${budgetRaw ?? 0n}` });
  },
  pool({ profile: { grant: { pool } } }, { plan, actor, selection }) {
    if (!plan || (actor === "owner" && selection === "explicit")) return null;
    if (plan.indexes.some((index) => !pool.indexes.includes(index))) {
      return new AttoError("POOL_APPROVAL_REQUIRED", "That index is outside the approved pool. See pool_get.");
    }
    return plan.steps.length > 0 && !pool.consolidate ? consolidationRefusal() : null;
  },
};

export function consolidationRefusal(): AttoError {
  const message = "No one account holds enough, and the owner has not allowed merging them. Ask with limits_propose.";
  return new AttoError("CONSOLIDATION_REQUIRED", message);
}

/** The one ruling on a payment: for its preview, its reservation, each signature, and each time it is offered again. */
export async function decide(tx: Tx, spend: Spend, unfinished: Payment[]): Promise<Verdict> {
  const others = unfinished.filter((payment) => payment.requestId !== spend.requestId);
  const allowance = await allowanceOf(tx, spend, others);
  for (const [rule, check] of Object.entries(RULES)) {
    const error = check(tx, spend, allowance);
    if (error) return { ...allowance, decision: "deny", rule, error };
  }
  const { askAbove } = tx.profile.grant;
  if (askAbove && spend.amountRaw > capRaw(askAbove) && spend.actor === "agent" && !spend.approved && !spend.hash) {
    return { ...allowance, decision: "ask", rule: "ask-above" };
  }
  // A payment that is already in the journal has had its turn.
  const error = others.length === unfinished.length ? await paceRefusal(tx) : null;
  if (error) return { ...allowance, decision: "deny", rule: "pace", error };
  return { ...allowance, decision: "allow", rule: spend.approved ? "approved" : "within-limits" };
}

async function allowanceOf(tx: Tx, { budget }: Spend, others: Payment[]): Promise<Allowance> {
  const windows = await rollingWindows(tx, others);
  const balanceRaw = budget === undefined ? undefined : (await readBudgets(tx)).get(budget);
  return {
    windows,
    budgetRaw: balanceRaw === undefined ? undefined : budgetUse(budget!, balanceRaw, others).remainingRaw,
  };
}

async function paceRefusal({ sql, now, profile }: Tx): Promise<AttoError | null> {
  const { paymentsPerMinute } = profile.grant;
  const oldest = await sql.get<{ created_at: number }>(
    "SELECT created_at FROM payments WHERE seq = (SELECT max(seq) FROM payments) + 1 - ?",
    paymentsPerMinute,
  );
  const retryAfterMs = (oldest?.created_at ?? -Infinity) + MINUTE_MS - now;
  // A far later date means that the clock was put back, which must not stop payments until it catches up.
  if (retryAfterMs <= 0 || retryAfterMs > 2 * MINUTE_MS) return null;
  const message = `The limit is ${paymentsPerMinute} payments a minute. Wait for retryAfterMs.`;
  return new AttoError("RATE_LIMITED", message, { details: { retryAfterMs } });
}

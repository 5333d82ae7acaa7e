// What needs the owner now. It is read from the profile's state and not from its events, so that nobody is told of a
// payment that no longer waits, and an agent that asks and withdraws in a loop leaves nothing behind to be sent.

import { DAY_MS, MINUTE_MS } from "../../core/clock.ts";
import type { ErrorCode } from "../../core/error_codes.ts";
import { BACKGROUND } from "../../core/principal.ts";
import { type Amount, toAmount } from "../../protocol/amount.ts";
import type { Tx } from "../context.ts";
import { accessNow } from "../grant/access.ts";
import { grantOf, liveAgents, ownGrant } from "../grant/agent_grants.ts";
import { listWaiting, type Waiting } from "../grant/approvals.ts";
import { readProposals } from "../grant/proposals.ts";
import { rollingWindows, type Window } from "../grant/spending.ts";
import { readLock } from "../grant/stops.ts";
import { listenerProblem } from "../invoices/pending.ts";
import { receivingJobs } from "../invoices/watching.ts";
import { unfinishedPayments } from "../journal/payments.ts";
import { isStale } from "../profile/change_grant.ts";

export const NEARLY_USED_PERCENT = 80n;
export const EXPIRY_NOTICE_MS = DAY_MS;
export const FAILING_FOR_MS = 10 * MINUTE_MS;

/** These have no receipt, so a webhook hears of them from here. */
export const CONDITION_TYPES = ["limit.low", "grant.expiring", "receiving.failing"] as const;

/** The error with which the node's stream fails, or the amount of a payment that is not being received. */
type Sign = { code?: ErrorCode; pending?: Amount };

type ConcernData = {
  "payment.waiting": Waiting;
  "proposal.waiting": { id: string; agent?: string; expiresAt: number };
  "wallet.paused": { rolledBack: boolean };
  "wallet.frozen": Record<string, never>;
  "limit.low": { agent?: string; days: number; limit: Amount; remaining: Amount };
  "grant.expiring": { agent?: string; expiresAt: number };
  "receiving.failing": Sign & { forMs: number; locked: boolean };
};

/** The owner is told once for each `subject`. */
export type Concern = {
  [Type in keyof ConcernData]: { subject: string; type: Type; data: ConcernData[Type] };
}[keyof ConcernData];

/** When this process first saw each sign that receiving fails. `readConcerns` keeps it up to date. */
export type FailingSince = Map<string, number>;

export function isCondition(type: string): boolean {
  return CONDITION_TYPES.some((condition) => condition === type);
}

/** Whether it waits for the owner's answer. An agent can cause any number of these. */
export function isQuestion(type: string): boolean {
  return type === "payment.waiting" || type === "proposal.waiting";
}

/** `agentFreeze` is the ID of the latest freeze's event, if an agent made it. */
export async function readConcerns(tx: Tx, since: FailingSince, agentFreeze?: string): Promise<Concern[]> {
  const { frozen, pause } = tx.profile.flags;
  const concerns: Concern[] = [];
  if (pause) {
    const { at, rolledBack } = pause;
    concerns.push({ subject: `pause ${at} ${rolledBack}`, type: "wallet.paused", data: { rolledBack } });
  }
  if (frozen && agentFreeze) concerns.push({ subject: `freeze ${agentFreeze}`, type: "wallet.frozen", data: {} });
  for (const payment of await listWaiting(tx)) {
    const subject = `payment ${payment.askedAt} ${payment.requestId}`;
    concerns.push({ subject, type: "payment.waiting", data: payment });
  }
  for (const proposal of await readProposals(tx)) {
    if (proposal.status !== "pending" || isStale(tx, proposal)) continue;
    const { id, agent, expiresAt } = proposal;
    concerns.push({ subject: `proposal ${id}`, type: "proposal.waiting", data: { id, agent, expiresAt } });
  }
  return [...concerns, ...await grantConcerns(tx), ...await receivingConcerns(tx, since)];
}

/** Of the wallet's grant, and of each agent's own. */
async function grantConcerns(tx: Tx): Promise<Concern[]> {
  const { profile } = tx;
  const concerns: Concern[] = [];
  const unfinished = await unfinishedPayments(tx);
  for (const agent of [undefined, ...liveAgents(profile).map(({ name }) => name)]) {
    const access = accessNow(tx, grantOf(profile, agent ?? null));
    const windows = access === "spend" ? await rollingWindows(tx, unfinished, agent ?? null) : [];
    // An agent can add caps by itself, so only the one with the least left is told.
    const [tightest] = windows.filter((window) => window.agent === agent && isNearlyUsed(window))
      .sort((a, b) => Number(a.remainingRaw - b.remainingRaw));
    if (tightest) {
      const { days, limitRaw, remainingRaw } = tightest;
      const data = { agent, days, limit: toAmount(limitRaw), remaining: toAmount(remainingRaw) };
      concerns.push({ subject: `cap ${agent ?? ""}`, type: "limit.low", data });
    }
    const expiresAt = (agent ? ownGrant(profile, agent) : profile.grant).accessExpiresAt;
    if (access !== "read-only" && expiresAt !== null && expiresAt - tx.latest <= EXPIRY_NOTICE_MS) {
      concerns.push({ subject: `expiry ${agent ?? ""}`, type: "grant.expiring", data: { agent, expiresAt } });
    }
  }
  return concerns;
}

function isNearlyUsed({ usedRaw, limitRaw }: Window): boolean {
  return usedRaw > 0n && usedRaw * 100n >= limitRaw * NEARLY_USED_PERCENT;
}

/** Receiving fails if the node's stream stays broken, or if one payment stays first in line for its account. */
async function receivingConcerns(tx: Tx, since: FailingSince): Promise<Concern[]> {
  const signs = new Map<string, Sign>();
  if (accessNow(tx) !== "read-only" && !tx.profile.flags.frozen) {
    const problem = await listenerProblem(tx);
    if (problem) signs.set("stream", { code: problem.code });
    // The owner's own receiving would count addresses that no server receives for.
    const asBackground = { ...tx, principal: { actor: "agent", client: "", agent: BACKGROUND } } as const;
    for (const { receivable } of await receivingJobs(asBackground, { skipIndexes: [], skipHashes: [] })) {
      if (receivable) signs.set(receivable.hash, { pending: toAmount(receivable.amount) });
    }
  }
  const now = tx.vault.clock.elapsed();
  for (const sign of since.keys()) if (!signs.has(sign)) since.delete(sign);
  for (const sign of signs.keys()) if (!since.has(sign)) since.set(sign, now);
  const [, sign] = [...signs].find(([name]) => now - since.get(name)! >= FAILING_FOR_MS) ?? [];
  if (!sign) return [];
  const data = { ...sign, forMs: FAILING_FOR_MS, locked: readLock(tx) === "locked" };
  return [{ subject: "receiving", type: "receiving.failing", data }];
}

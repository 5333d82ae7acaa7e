import { toAddress } from "../../protocol/address.ts";
import { type Amount, sum, toAmount } from "../../protocol/amount.ts";
import { listAddresses } from "../accounts/addresses.ts";
import { capRaw, hasExpired } from "../db/grant_terms.ts";
import { spentUntil } from "../grant/spending.ts";
import { readBudgetGrants } from "./budget_grants.ts";
import { readUsage } from "./usage.ts";
import { pendingFunds } from "../invoices/pending.ts";
import { openInvoices } from "../invoices/queries.ts";
import { requireWallet } from "../db/profile_row.ts";
import { readLock } from "../grant/stops.ts";
import type { Tx } from "../context.ts";

export const CHART_DAYS = 30;
export const SHOWN_INVOICES = 5;

export type DaySpent = { startsAt: number; spent: Amount };

/** Differs whenever any process has changed something that the owner is shown. It costs one small query. */
export async function readChangeMark({ sql }: Tx): Promise<{ commits: number; receipts: number }> {
  // The first counts other processes' commits. Each change made by this one writes a receipt.
  const row = await sql.get<{ commits: number; receipts: number }>(
    `SELECT data_version AS commits, ifnull((SELECT seq FROM sqlite_sequence WHERE name = 'receipts'), 0) AS receipts
     FROM pragma_data_version`,
  );
  return { commits: row!.commits, receipts: row!.receipts };
}

/** How the wallet stands, from the profile alone. Its cost does not grow with the journal. */
export async function readOverview(tx: Tx) {
  const { settings, grant } = tx.profile;
  const { publicKey, store } = requireWallet(tx.profile);
  const { mcpAccess, frozen, paused, perRequest, rolling, budgets, price } = await readUsage(tx);
  const [active] = await listAddresses(tx, "active");
  const invoices = await openInvoices(tx, SHOWN_INVOICES + 1);
  const grants = budgets.length > 0 ? await readBudgetGrants(tx) : undefined;
  return {
    now: tx.now,
    network: settings.network,
    playground: store === "play",
    address: active?.address ?? toAddress(publicKey),
    access: mcpAccess,
    accessExpiresAt: grant.accessExpiresAt,
    hasExpired: hasExpired(grant, tx.latest),
    frozen,
    paused,
    lock: readLock(tx),
    perPayment: perRequest && toAmount(BigInt(perRequest.limitRaw)),
    askAbove: grant.askAbove && toAmount(capRaw(grant.askAbove)),
    recipients: grant.recipientAllowlist?.length ?? null,
    paymentsPerMinute: grant.paymentsPerMinute,
    caps: rolling.map(({ days, limitRaw, usedRaw, remainingRaw }) => ({
      days,
      limit: toAmount(BigInt(limitRaw)),
      used: toAmount(BigInt(usedRaw)),
      remaining: toAmount(BigInt(remainingRaw)),
    })),
    budgets: budgets.map(({ name, remaining }) => {
      const [grantedRaw, remainingRaw] = [grants?.get(name) ?? 0n, BigInt(remaining.raw)];
      const limitRaw = grantedRaw > remainingRaw ? grantedRaw : remainingRaw;
      return { name, remaining, limit: toAmount(limitRaw), used: toAmount(limitRaw - remainingRaw) };
    }),
    days: await spendingByDay(tx),
    invoices: {
      items: invoices.slice(0, SHOWN_INVOICES).map(({ payments: _payments, ...invoice }) => invoice),
      hasMore: invoices.length > SHOWN_INVOICES,
    },
    price,
    seenPending: await readSeenPending(tx),
  };
}

/** The money that some process has seen at the node, and that is not received yet. It asks nobody. */
export async function readSeenPending(tx: Tx): Promise<Amount> {
  return toAmount(sum((await pendingFunds(tx)).accounts.map(({ raw }) => raw)));
}

/** Days as this machine's calendar has them, oldest first. */
async function spendingByDay(tx: Tx): Promise<DaySpent[]> {
  const today = new Date(tx.now);
  const startOf = (daysAgo: number) =>
    new Date(today.getFullYear(), today.getMonth(), today.getDate() - daysAgo).getTime();
  const days: DaySpent[] = [];
  let beforeRaw = await spentUntil(tx, startOf(CHART_DAYS - 1) - 1);
  for (let daysAgo = CHART_DAYS - 1; daysAgo >= 0; daysAgo--) {
    // A payment may be dated ahead of our clock, and then counts as today's.
    const untilRaw = await spentUntil(tx, daysAgo === 0 ? Number.MAX_SAFE_INTEGER : startOf(daysAgo - 1) - 1);
    days.push({ startsAt: startOf(daysAgo), spent: toAmount(untilRaw - beforeRaw) });
    beforeRaw = untilRaw;
  }
  return days;
}

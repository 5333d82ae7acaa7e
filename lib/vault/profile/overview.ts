import { DAY_MS } from "../../core/clock.ts";
import { DEFAULT_AGENT } from "../../core/principal.ts";
import { toAddress } from "../../protocol/address.ts";
import { type Amount, sum, toAmount } from "../../protocol/amount.ts";
import { listAddresses } from "../accounts/addresses.ts";
import { capRaw, hasExpired } from "../db/grant_terms.ts";
import { spentUntil } from "../grant/spending.ts";
import { readBudgetGrants } from "./budget_grants.ts";
import { listAgents } from "./agents.ts";
import { readUsage, type Usage } from "./usage.ts";
import { qualifiedId } from "../db/ownership.ts";
import { liveAgents } from "../grant/agent_grants.ts";
import { isAnyListening } from "../keys/unlock_channel.ts";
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

export type Limits = Awaited<ReturnType<typeof limitsOf>>;

/** How the wallet stands, from the profile alone. Its cost does not grow with the journal. */
export async function readOverview(tx: Tx, timeZone = Temporal.Now.timeZoneId()) {
  const { settings, flags } = tx.profile;
  const { publicKey, store } = requireWallet(tx.profile);
  const usage = await readUsage(tx);
  const [active] = await listAddresses(tx, "active");
  const invoices = await openInvoices(tx, SHOWN_INVOICES + 1);
  const lock = readLock(tx);
  return {
    now: tx.now,
    network: settings.network,
    playground: store === "play",
    wallet: toAddress(publicKey),
    /** Absent if no address is active. */
    address: active?.address,
    agents: agentNames(tx),
    frozen: usage.frozen,
    paused: usage.paused,
    /** "partly" when one server has a passphrase file, and another is locked. */
    lock: lock === "none" && store === "file" && isAnyListening(tx.vault.directory) ? "partly" as const : lock,
    isProtected: flags.ownerPassphraseHash !== undefined,
    needsKeyPassphrase: store === "file" && !tx.vault.keys.source.hasPassphraseFile,
    limits: await limitsOf(tx, usage),
    days: await spendingByDay(tx, timeZone),
    invoices: { items: invoices.slice(0, SHOWN_INVOICES), hasMore: invoices.length > SHOWN_INVOICES },
    price: usage.price,
    seenPending: await readSeenPending(tx),
  };
}

function agentNames({ profile }: Tx): string[] {
  return [...new Set([DEFAULT_AGENT, ...liveAgents(profile).map(({ name }) => name)])];
}

/** The limits that bind each agent and its use of them, with what it has spent in the last 30 days. */
export async function readAgentLimits(tx: Tx) {
  const agents = [];
  for (const usage of await listAgents(tx)) {
    const { name } = usage;
    const spentRaw = await spentUntil(tx, Number.MAX_SAFE_INTEGER, name) -
      await spentUntil(tx, tx.now - CHART_DAYS * DAY_MS, name);
    agents.push({ name, spent: toAmount(spentRaw), limits: await limitsOf(tx, usage, name) });
  }
  return agents;
}

async function limitsOf(tx: Tx, usage: Usage, agent?: string) {
  const { perRequest, askAbove, rolling, budgets, accessExpiresAt } = usage;
  const grants = budgets.length > 0 ? await readBudgetGrants(tx) : undefined;
  return {
    access: usage.mcpAccess,
    accessExpiresAt,
    hasExpired: hasExpired(usage, tx.latest),
    perPayment: perRequest && toAmount(BigInt(perRequest.limitRaw)),
    askAbove: askAbove && toAmount(capRaw(askAbove)),
    recipients: usage.recipientAllowlist?.length ?? null,
    sites: usage.sites,
    paymentsPerMinute: usage.paymentsPerMinute,
    confirmInClient: usage.confirmInClient,
    messageSigningIndexes: usage.messageSigningIndexes,
    caps: rolling.map(({ days, limitRaw, usedRaw, remainingRaw }, place) => ({
      days,
      /** An agent's own caps come first, and then those that it shares with all. */
      isShared: agent !== undefined && place >= rolling.length - tx.profile.grant.policy.rolling.length,
      limit: toAmount(BigInt(limitRaw)),
      used: toAmount(BigInt(usedRaw)),
      remaining: toAmount(BigInt(remainingRaw)),
    })),
    budgets: budgets.map(({ name, remaining }) => {
      const [grantedRaw, remainingRaw] = [
        grants?.get(qualifiedId(agent ?? DEFAULT_AGENT, name)) ?? 0n,
        BigInt(remaining.raw),
      ];
      const limitRaw = grantedRaw > remainingRaw ? grantedRaw : remainingRaw;
      return { name, remaining, limit: toAmount(limitRaw), used: toAmount(limitRaw - remainingRaw) };
    }),
  };
}

/** The money that some process has seen at the node, and that is not received yet. It asks nobody. */
export async function readSeenPending(tx: Tx): Promise<Amount> {
  return toAmount(sum((await pendingFunds(tx)).accounts.map(({ raw }) => raw)));
}

/** Days as the calendar of that time zone has them, oldest first. */
async function spendingByDay(tx: Tx, timeZone: string): Promise<DaySpent[]> {
  const now = Temporal.Instant.fromEpochMilliseconds(Math.floor(tx.now)).toZonedDateTimeISO(timeZone);
  const startOf = (daysAgo: number) => now.subtract({ days: daysAgo }).startOfDay().epochMilliseconds;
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

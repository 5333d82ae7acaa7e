import { canonicalAddress } from "../../protocol/address.ts";
import { parseAmount, type Unit } from "../../protocol/amount.ts";
import { canonicalSite } from "../../protocol/sites.ts";
import { AttoError, hasCode } from "../../core/errors.ts";

export const MAX_PAYMENTS_PER_MINUTE = 1_000_000;
export const MAX_WINDOW_DAYS = 36_500;
export const MAX_RECIPIENTS = 10_000;
/** Of each other list in a grant. */
export const MAX_LIST_LENGTH = 100;

/** From least to most. */
export const ACCESS_LEVELS = ["read-only", "receive", "spend"] as const;
export type Access = typeof ACCESS_LEVELS[number];

export type Cap = { amount: string; unit: Unit };
export type RollingCap = Cap & { days: number };
export type Policy = { perRequest: Cap | null; rolling: RollingCap[] };
export type Pool = { indexes: number[]; consolidate: boolean };

/** What the owner allows. Budgets belong to it too, but have a table of their own, as spending changes them. */
export type Grant = {
  access: Access;
  accessExpiresAt: number | null;
  policy: Policy;
  pool: Pool;
  /** Canonical addresses. Null allows any. */
  recipientAllowlist: string[] | null;
  /** The origins that `paid_fetch` may reach. */
  sites: string[];
  askAbove: Cap | null;
  paymentsPerMinute: number;
  confirmInClient: boolean;
  messageSigningIndexes: number[];
};

/** What is left out is kept. A budget is set to an amount in ATTO, or removed by null. */
export type GrantChange = Partial<Grant> & { budgets?: Record<string, string | null> };

export const STARTING_GRANT: Grant = {
  access: "read-only",
  accessExpiresAt: null,
  policy: { perRequest: null, rolling: [] },
  pool: { indexes: [0], consolidate: false },
  recipientAllowlist: null,
  sites: [],
  askAbove: null,
  paymentsPerMinute: 60,
  confirmInClient: false,
  messageSigningIndexes: [],
};

export const GRANT_PARTS = Object.keys(STARTING_GRANT) as (keyof Grant)[];

export function capRaw({ amount, unit }: Cap): bigint {
  return parseAmount(amount, unit);
}

/** The grant after a change, checked: it may have come from the sandbox, so no shape is taken on trust. */
export function changedGrant(current: Grant, change: GrantChange, now: number): Grant {
  const given = GRANT_PARTS.filter((part) => change[part] !== undefined).map((part) => [part, change[part]]);
  const grant: Grant = { ...current, ...Object.fromEntries(given) };
  // Granting access again means now, not until a time that has passed.
  const grantsAccess = (change.access ?? "read-only") !== "read-only";
  const renewed = grantsAccess && change.accessExpiresAt === undefined && hasExpired(current, now);
  const { perRequest, rolling } = grant.policy;
  demand(ACCESS_LEVELS.includes(grant.access), "Access is read-only, receive or spend.");
  demand(isWithin(grant.accessExpiresAt ?? 0, 0, 8.64e15), "The expiry is a time in epoch milliseconds.");
  demand(
    isWithin(grant.paymentsPerMinute, 1, MAX_PAYMENTS_PER_MINUTE),
    `The pace is 1 to ${MAX_PAYMENTS_PER_MINUTE} payments a minute.`,
  );
  demand(
    isList(rolling) && rolling.every(({ days }) => isWithin(days, 1, MAX_WINDOW_DAYS)),
    `A window is 1 to ${MAX_WINDOW_DAYS} days.`,
  );
  demand(
    grant.pool.indexes.length > 0 && areIndexes(grant.pool.indexes),
    `A pool is 1 to ${MAX_LIST_LENGTH} different indexes.`,
  );
  demand(areIndexes(grant.messageSigningIndexes), `Up to ${MAX_LIST_LENGTH} different indexes may sign messages.`);
  demand(
    isList(grant.recipientAllowlist ?? [], MAX_RECIPIENTS),
    `An allowlist holds up to ${MAX_RECIPIENTS} addresses.`,
  );
  demand(isList(grant.sites), `Up to ${MAX_LIST_LENGTH} sites can be approved.`);
  return {
    ...grant,
    accessExpiresAt: renewed ? null : grant.accessExpiresAt,
    policy: {
      perRequest: perRequest ? checkedCap(perRequest) : null,
      rolling: rolling.map((cap) => ({ ...checkedCap(cap), days: cap.days })),
    },
    pool: { indexes: grant.pool.indexes, consolidate: grant.pool.consolidate === true },
    recipientAllowlist: change.recipientAllowlist
      ? [...new Set(change.recipientAllowlist.map(canonicalAddress))]
      : grant.recipientAllowlist,
    sites: [...new Set(grant.sites.map(canonicalSite))],
    askAbove: grant.askAbove ? checkedCap(grant.askAbove) : null,
    confirmInClient: grant.confirmInClient === true,
  };
}

export function hasExpired({ accessExpiresAt }: Pick<Grant, "accessExpiresAt">, now: number): boolean {
  return accessExpiresAt !== null && now >= accessExpiresAt;
}

export function checkedCap({ amount, unit }: Cap): Cap {
  demand(unit === "ATTO" || unit === "RAW", "A limit's unit is ATTO or RAW.");
  try {
    capRaw({ amount, unit });
  } catch (error) {
    if (!hasCode(error, "INVALID_AMOUNT")) throw error;
    demand(false, error.message);
  }
  return { amount: amount.trim(), unit };
}

export function demand(holds: boolean, rule: string): asserts holds {
  if (!holds) throw new AttoError("INVALID_POLICY", `These limits cannot be used. ${rule}`);
}

function isWithin(value: number, least: number, most: number): boolean {
  return Number.isInteger(value) && value >= least && value <= most;
}

/** The RPC also carries typed arrays and arrays with holes, which would not read back as they were checked. */
function isList(items: unknown[], maxLength = MAX_LIST_LENGTH): boolean {
  return Array.isArray(items) && items.length <= maxLength && !items.includes(undefined);
}

function areIndexes(indexes: number[]): boolean {
  return isList(indexes) && new Set(indexes).size === indexes.length &&
    indexes.every((index) => isWithin(index, 0, 2 ** 31 - 1));
}

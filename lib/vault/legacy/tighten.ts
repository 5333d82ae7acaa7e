import { type Cap, capRaw, type Grant, type Policy, type RollingCap } from "../db/grant_terms.ts";
import type { SharedGrant } from "./state.ts";

/**
 * Our grant, narrowed by what changed in the original's between `before` and `after`. A value that stayed the same
 * there is left alone, since the owner may have changed it here since. Nothing can widen.
 */
export function tightened(ours: Grant, before: SharedGrant, after: SharedGrant): Grant {
  const indexes = withoutRemoved(ours.pool.indexes, before.pool.indexes, after.pool.indexes);
  // A pool cannot be empty, so losing all of it withdraws the right to spend instead.
  const isRevoked = (before.access === "spend" && after.access !== "spend") || indexes.length === 0;
  return {
    ...ours,
    access: isRevoked ? "read-only" : ours.access,
    policy: tightenedPolicy(ours.policy, before.policy, after.policy),
    pool: {
      indexes: indexes.length > 0 ? indexes : ours.pool.indexes,
      consolidate: ours.pool.consolidate && (after.pool.consolidate || !before.pool.consolidate),
    },
    recipientAllowlist: tightenedList(ours.recipientAllowlist, before.recipientAllowlist, after.recipientAllowlist),
    messageSigningIndexes: withoutRemoved(
      ours.messageSigningIndexes,
      before.messageSigningIndexes,
      after.messageSigningIndexes,
    ),
  };
}

function withoutRemoved<T>(ours: T[], before: T[], after: T[]): T[] {
  return ours.filter((item) => after.includes(item) || !before.includes(item));
}

/** Null allows anyone. */
function tightenedList(ours: string[] | null, before: string[] | null, after: string[] | null): string[] | null {
  if (!after) return ours;
  if (ours) return withoutRemoved(ours, before ?? ours, after);
  return before?.every((address) => after.includes(address)) ? null : after;
}

function tightenedPolicy(ours: Policy, before: Policy, after: Policy): Policy {
  const isLower = (cap: Cap, other: Cap | null) => !other || capRaw(cap) < capRaw(other);
  const isNewIn = (caps: RollingCap[], cap: RollingCap) =>
    caps.every((other) => other.days < cap.days || isLower(cap, other));
  const added = after.rolling.filter((cap) => isNewIn(before.rolling, cap) && isNewIn(ours.rolling, cap));
  const cap = after.perRequest;
  return {
    perRequest: cap && isLower(cap, before.perRequest) && isLower(cap, ours.perRequest) ? cap : ours.perRequest,
    rolling: [...ours.rolling.filter(({ days }) => !added.some((cap) => cap.days === days)), ...added],
  };
}

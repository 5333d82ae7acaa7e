import { quotedId } from "../../presenters/quoting.ts";
import { atto, list, named, paragraphs, time, type Views } from "./values.ts";

export const spendingViews = {
  spending_summary: ({ since, count, total, groups, unlistedGroups, ...names }) => {
    const nameOf = (key: string | null) =>
      key === null ? "(none)" : key.startsWith("atto://") ? named(names, key) : quotedId(key);
    const rows = groups.map(({ key, count, total }) => ({
      Spent: atto(total.raw),
      Payments: `${count}`,
      For: nameOf(key),
    }));
    return paragraphs(
      `${atto(total.raw)} in ${count} ${count === 1 ? "payment" : "payments"}, from ${time(since)}.`,
      list(rows, "", ["Spent", "Payments"]),
      unlistedGroups !== undefined && `${unlistedGroups} more are in the total but not listed.`,
    );
  },
} satisfies Views;

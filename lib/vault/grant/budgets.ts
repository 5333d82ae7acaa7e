import type { Tx } from "../context.ts";
import { checkedCap, demand, type GrantChange } from "../db/grant_terms.ts";
import { agentOfId, heldBudget, mayRead, storedId } from "../db/ownership.ts";

export const MAX_BUDGETS = 100;

/** Budget names are typed by people and models alike, so case and surrounding spaces make no difference. */
export function budgetName(text: string): string {
  return text.trim().normalize("NFKC").toLowerCase();
}

/** What each budget has left, before payments that are not confirmed yet. */
export async function readBudgets({ sql }: Tx): Promise<Map<string, bigint>> {
  const rows = await sql.all<{ name: string; balance_raw: string }>("SELECT * FROM budgets ORDER BY name");
  return new Map(rows.map((row) => [row.name, BigInt(row.balance_raw)]));
}

/** Each agent has its own budgets. */
export async function storedBudget(tx: Tx, name: string): Promise<string> {
  return name === tx.principal.budget ? (await heldBudget(tx))! : storedId(tx, name);
}

/** The budgets that the caller may see, by their stored names. */
export async function visibleBudgets(tx: Tx): Promise<[string, bigint][]> {
  const held = await heldBudget(tx);
  return [...await readBudgets(tx)].filter(([name]) => held ? name === held : mayRead(tx, agentOfId(tx.profile, name)));
}

export function checkedBudgets(budgets: GrantChange["budgets"] = {}): Record<string, string | null> {
  const entries = Object.entries(budgets).map(([text, amount]) => {
    const name = budgetName(text);
    demand(/^[\p{L}\p{N}][\p{L}\p{N}_.-]{0,63}$/u.test(name), "A budget's name is 1 to 64 letters, digits, _, . or -.");
    return [name, amount === null ? null : checkedCap({ amount, unit: "ATTO" }).amount] as const;
  });
  demand(new Map(entries).size === entries.length, "A budget is named twice.");
  demand(entries.length <= MAX_BUDGETS, `There can be ${MAX_BUDGETS} budgets.`);
  return Object.fromEntries(entries);
}

export async function setBudget({ sql }: Tx, name: string, balanceRaw: bigint | null): Promise<void> {
  if (balanceRaw === null) await sql.run("DELETE FROM budgets WHERE name = ?", name);
  else await sql.run("REPLACE INTO budgets VALUES (?, ?)", name, balanceRaw.toString());
}

/** Only a confirmed payment is taken off, so a failed one never adds to a budget that was lowered meanwhile. */
export async function debitBudget(tx: Tx, name: string, amountRaw: bigint): Promise<void> {
  const balanceRaw = (await readBudgets(tx)).get(name);
  if (balanceRaw !== undefined) await setBudget(tx, name, balanceRaw > amountRaw ? balanceRaw - amountRaw : 0n);
}

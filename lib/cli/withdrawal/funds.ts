// What the wallet's accounts hold, and why some of it cannot be withdrawn.

import { AttoError } from "../../core/errors.ts";
import { ownerCommand } from "../../core/owner_command.ts";
import { typedId } from "../../core/prefix.ts";
import { sum } from "../../protocol/amount.ts";
import {
  currentProfile,
  listWalletAccounts,
  type Owner,
  type Payment,
  type WalletAccount,
} from "../../vault/owner_api.ts";
import type { Funds } from "../../workflows/receiving/collect_funds.ts";
import type { Context } from "../context.ts";
import { retrying } from "../retry.ts";
import { atto } from "../views/values.ts";

/** `ignoredRaw` is what is pending in payments below the wallet's minimum for receiving. */
export type Account = WalletAccount & Funds & { ignoredRaw: bigint };
export type Part = Pick<Payment, "requestId" | "index" | "amountRaw" | "metadata">;

export const isOpen = ({ status }: Payment) => status !== "published" && status !== "failed";
export const rawOf = (parts: Part[]) => sum(parts.map(({ amountRaw }) => amountRaw));
export const paidRaw = (payments: Payment[]) => rawOf(payments.filter(({ status }) => status === "published"));
export const pendingRaw = ({ pending }: Account) => sum(pending.map(({ amount }) => amount));
/** What could be paid from an account once its funds are collected. */
export const heldRaw = (account: Account) => account.balanceRaw + pendingRaw(account);

/** The accounts that hold anything, richest first. */
export async function readFundedAccounts(context: Context): Promise<Account[]> {
  const owner = await context.owner();
  const [accounts, { settings }] = [await listWalletAccounts(owner), await currentProfile(owner.vault)];
  const { sandbox, ended } = await context.session();
  const funds = await retrying(context, () => sandbox.findFunds(accounts.map(({ publicKey }) => publicKey)), ended);
  return accounts.map((account, at) => {
    const { balanceRaw, pending } = funds[at]!;
    const { wanted = [], dust = [] } = Object.groupBy(
      pending,
      ({ amount }) => amount < BigInt(settings.minReceiveRaw) ? "dust" : "wanted",
    );
    return { ...account, balanceRaw, pending: wanted, ignoredRaw: sum(dust.map(({ amount }) => amount)) };
  }).filter((account) => heldRaw(account) + account.ignoredRaw > 0n).sort((a, b) => Number(heldRaw(b) - heldRaw(a)));
}

/** A sentence for each reason why these accounts' funds are still in the wallet. */
export function whatStays({ vault }: Owner, accounts: Account[]): string[] {
  const held = accounts.filter((account) => account.heldBy && heldRaw(account) > 0n).map((account) =>
    `An unfinished payment holds index ${account.index}, with ${atto(heldRaw(account))}. To free it:\n  ` +
    ownerCommand(vault.directory, ["journal", "cancel"], typedId(account.heldBy!))
  );
  const uncollectedRaw = sum(accounts.filter(({ heldBy }) => !heldBy).map(heldRaw));
  const ignoredRaw = sum(accounts.map(({ ignoredRaw }) => ignoredRaw));
  return [
    ...held,
    uncollectedRaw > 0n &&
    `${atto(uncollectedRaw)} is still pending or in invoices' accounts. Withdraw again to take it.`,
    ignoredRaw > 0n &&
    `${
      atto(ignoredRaw)
    } is pending in payments below your minimum for receiving. \`atto-mcp wallet configure\` lowers that.`,
  ].filter((sentence) => sentence !== false);
}

export function shortfall(availableRaw: bigint, stays: string[]): AttoError {
  const message = availableRaw === 0n
    ? "There is nothing to withdraw."
    : `Only ${atto(availableRaw)} can be withdrawn.`;
  return new AttoError("INSUFFICIENT_BALANCE", [message, ...stays].join("\n"));
}

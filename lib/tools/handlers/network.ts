import { parseAddress, toAddress } from "../../protocol/address.ts";
import { sum, toAmount } from "../../protocol/amount.ts";
import { toPlain } from "../../protocol/exact_json.ts";
import type { Hex } from "../../protocol/hex.ts";
import { rawToUsd } from "../../protocol/quote.ts";
import { plainTransaction } from "../../protocol/transaction.ts";
import { plainEntry } from "../../workflows/history/entries.ts";
import { selectAccounts } from "../../workflows/selection.ts";
import type { Handler } from "../types.ts";

export const accountGet: Handler<"account_get"> = async (input, { vault, node, signal }) => {
  const isDefault = input.address === undefined && input.addresses === undefined;
  const publicKeys = await selectAccounts(vault, isDefault ? { index: input.index ?? 0 } : input);
  if (!input.addresses) return { account: toPlain(await node.account(publicKeys[0]!, signal)) };
  const found = await node.accounts(publicKeys, signal);
  return { accounts: publicKeys.map((key) => ({ address: toAddress(key), account: toPlain(found.get(key) ?? null) })) };
};

export const balancesGet: Handler<"balances_get"> = async (input, { vault, node, receiver, market, signal }) => {
  const saved = await vault.listAddresses("saved");
  const own = new Map(saved.map(({ publicKey, ...facts }) => [publicKey, facts]));
  const publicKeys = input.index === undefined && input.addresses === undefined
    ? saved.filter(({ active }) => active || input.all).map(({ publicKey }) => publicKey)
    : await selectAccounts(vault, input);
  const accounts = node.accounts(publicKeys, signal);
  const [found, pending, price] = await Promise.all([
    accounts,
    receiver.pending(publicKeys.filter((key) => own.has(key)), signal, accounts),
    market.shownPrice(signal),
  ]);
  const totalRaw = sum(found.values().map(({ balance }) => balance));
  const pendingOf = (keys: Hex[]) => {
    const raw = sum(keys.map((key) => pending.raw.get(key) ?? 0n));
    return raw > 0n ? { pending: toAmount(raw) } : {};
  };
  return {
    balances: publicKeys.map((key) => ({
      address: own.get(key)?.address ?? toAddress(key),
      ...own.get(key),
      found: found.has(key),
      balance: toAmount(found.get(key)?.balance ?? 0n),
      ...pendingOf([key]),
    })),
    total: toAmount(totalRaw),
    ...(price && { totalUsd: rawToUsd(totalRaw, price.priceUsd), price }),
    ...pendingOf(publicKeys),
    ...(pending.mayBeBehind && { pendingMayBeBehind: true as const }),
  };
};

export const transactionGet: Handler<"transaction_get"> = async ({ hash }, { node, signal }) => {
  const transaction = await node.transaction(hash, signal);
  return { transaction: transaction && plainTransaction(transaction) };
};

export const entryGet: Handler<"entry_get"> = async ({ hash }, { node, signal }) => {
  const entry = await node.entry(hash, signal);
  return { entry: entry && plainEntry(entry) };
};

export const representativeWeight: Handler<"representative_weight"> = async ({ address }, { node, signal }) =>
  toPlain(await node.voterWeight(parseAddress(address), signal));

export const representativeChange: Handler<"representative_change"> = (input, context) =>
  context.signer.run("represent", input, context);

import { describeWorth } from "../../presenters/worth.ts";
import { toAddress } from "../../protocol/address.ts";
import type { Account, Entry, HistoryItem, Receivable, Received, Tx } from "../../tools/generated/shapes.ts";
import type { Result } from "../../tools/types.ts";
import { bold, facts, red, yellow } from "../layout.ts";
import { atto, failureText, labelOf, list, named, type Names, nextPage, paragraphs, time } from "./values.ts";
import type { View, Views } from "./values.ts";

const NOT_OPEN = "This account has never received anything.";
const NOT_CONFIRMED = "The node has no confirmed block with that hash.";
const TIMED_OUT = yellow("Time ran out, so there may be more. Raise --timeout-ms.");
const AT_LIMIT = yellow("There may be more: the --limit was reached.");

export function accountView(account: Account, names: Names): string {
  return facts({
    Address: named(names, toAddress(account.publicKey)),
    Balance: atto(account.balance),
    Height: account.height,
    Representative: named(names, toAddress(account.representativePublicKey)),
    "Last block": account.lastTransactionHash,
    "Last changed": time(account.lastTransactionTimestamp),
  });
}

export function transactionView({ block, signature, work }: Tx, names: Names): string {
  const { receiverAddress, representativeAddress } = block;
  return facts({
    Type: block.type,
    Time: time(block.timestamp),
    Account: named(names, block.address),
    Height: block.height,
    Amount: block.amount && atto(block.amount),
    To: receiverAddress && named(names, receiverAddress),
    Receives: block.sendHash,
    Representative: representativeAddress && named(names, representativeAddress),
    Balance: atto(block.balance),
    Previous: block.previous,
    Signature: signature,
    Work: work,
  });
}

const SUBJECTS = { receiver: "To", sender: "From", representative: "Representative" };

export function entryView(entry: Entry, names: Names): string {
  return facts({
    Type: entry.blockType,
    Time: time(entry.timestamp),
    Account: named(names, entry.address),
    Height: entry.height,
    Amount: entry.amount && atto(entry.amount.raw),
    [SUBJECTS[entry.subjectRole]]: named(names, entry.subjectAddress),
    Balance: atto(entry.balance),
    Hash: entry.hash,
  });
}

export function receivableFacts(item: Receivable, names: Names) {
  return {
    Sent: time(item.timestamp),
    Amount: atto(item.amount),
    From: named(names, toAddress(item.publicKey)),
    To: named(names, toAddress(item.receiverPublicKey)),
    Hash: item.hash,
  };
}

function historyRow(item: HistoryItem, names: Names) {
  const [block, type, raw, other] = "block" in item
    ? [item.block, item.block.type, item.block.amount, item.block.receiverAddress ?? item.block.representativeAddress]
    : [item, item.blockType, item.amount?.raw, item.subjectAddress];
  return {
    Height: block.height,
    Time: time(block.timestamp),
    Type: type,
    Amount: raw && `${type === "SEND" ? "-" : "+"}${atto(raw)}`,
    Balance: atto(block.balance),
    "Other party": other && named(names, other),
  };
}

const historyView: View<"history_list"> = (result) => {
  const byAccount = Map.groupBy(result.items, (item) => "block" in item ? item.block.address : item.address);
  const tables = [...byAccount].map(([address, items]) => {
    const rows = items.map((item) => historyRow(item, result));
    return `${bold(named(result, address))}\n${list(rows, "", ["Height", "Amount", "Balance"])}`;
  });
  return paragraphs(paragraphs(...tables) || "No history.", result.timedOut && TIMED_OUT, nextPage(result.nextCursor));
};

export function worthNote({ total, price }: Result<"balances_get">): string | undefined {
  return price && `Worth ${describeWorth(total.raw, price)}.`;
}

const balancesView: View<"balances_get"> = (result) => {
  const { total, pending, pendingMayBeBehind } = result;
  const rows = result.balances.map(({ index, address, balance, pending }) => ({
    Index: index?.toString(),
    Address: address,
    Balance: atto(balance.raw),
    Pending: pending && atto(pending.raw),
    Name: labelOf(result, address),
  }));
  const sums = { Address: "Total", Balance: bold(atto(total.raw)), Pending: pending && atto(pending.raw) };
  return paragraphs(
    list(rows.length > 1 ? [...rows, sums] : rows, "No active addresses.", ["Index", "Balance", "Pending"]),
    worthNote(result),
    pending && "Pending money has been sent to you. It joins the balance once received: `atto-mcp receive-all`.",
    !pending && pendingMayBeBehind && total.raw === "0" &&
      "Expecting a payment? `atto-mcp receivables` looks for longer.",
  );
};

const receivablesView: View<"receivables_list"> = (result) => {
  const byAccount = Map.groupBy(result.items.map((item) => receivableFacts(item, result)), ({ To }) => To);
  const tables = [...byAccount].map(([to, rows]) =>
    `${bold(`To ${to}`)}\n${list(rows.map((row) => ({ ...row, To: undefined })), "", ["Amount"])}`
  );
  return paragraphs(paragraphs(...tables) || "No pending payments were found.", result.limitReached && AT_LIMIT);
};

function receivedLine({ amount, index, hash }: Received): string {
  return `Received ${atto(amount.raw)} at index ${index}, in block ${hash}`;
}

export const chainViews = {
  account_get(result) {
    if (!result.accounts) return result.account ? accountView(result.account, result) : NOT_OPEN;
    return paragraphs(
      ...result.accounts.map(({ address, account }) =>
        account ? accountView(account, result) : `${named(result, address)}\n${NOT_OPEN}`
      ),
    );
  },
  balances_get: balancesView,
  transaction_get: (result) => result.transaction ? transactionView(result.transaction, result) : NOT_CONFIRMED,
  entry_get: (result) => result.entry ? entryView(result.entry, result) : NOT_CONFIRMED,
  representative_weight: (result) =>
    result
      ? facts({ Address: named(result, result.address), Weight: atto(result.weight) })
      : "It has no voting weight.",
  representative_change: (result) =>
    `The representative is now ${named(result, result.transaction.block.representativeAddress!)}\nBlock ${result.hash}`,
  history_list: historyView,
  receivables_list: receivablesView,
  receive: receivedLine,
  receive_all: ({ results, limitReached, error }) =>
    paragraphs(
      results.map(receivedLine).join("\n") || "Nothing was received.",
      limitReached && AT_LIMIT,
      error && red(`Then it stopped: ${failureText(error)}`),
    ),
} satisfies Views;

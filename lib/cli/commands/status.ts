import { toAddress } from "../../protocol/address.ts";
import type { Amount } from "../../protocol/amount.ts";
import type { Result } from "../../tools/types.ts";
import { readLock, readSeenPending } from "../../vault/owner_api.ts";
import type { Command } from "../command.ts";
import { toolCommand } from "../tool_command.ts";
import { grammarOf, specOf } from "../tool_input.ts";
import { worthNote } from "../views/chain.ts";
import { atto, paragraphs } from "../views/values.ts";
import { statusView } from "../views/wallet.ts";

/** The most that balances_get takes. */
const MAX_ADDRESSES = 100;

function pendingNote(pending?: Amount): string {
  if (!pending || pending.raw === "0") return "";
  return `${atto(pending.raw)} is pending: sent to you, but not yet received. \`atto-mcp receivables\` lists it.`;
}

/** A tool's command that shows balances, followed by their worth and by what is pending for the wallet's own. */
function withWorthAndPending<T>(words: string, addressesOf: (result: T) => (string | null)[]): Command {
  const command = toolCommand(words);
  return {
    ...command,
    async run(context) {
      const output = (await command.run(context))!;
      const addresses = addressesOf(output.result as T).filter(Boolean).slice(0, MAX_ADDRESSES);
      if (context.json || addresses.length === 0) return output;
      const balances = await context.call("balances_get", { addresses });
      return { ...output, text: paragraphs(output.text, worthNote(balances), pendingNote(balances.pending)) };
    },
  };
}

export const commands: Command[] = [
  {
    ...grammarOf(specOf("wallet status")),
    async run(context) {
      const status = await context.call("wallet_status");
      const ctx = { vault: await context.vault(), principal: context.principal };
      // The tool tells whether this process is locked, but the owner asks about the servers.
      const lock = await readLock(ctx);
      const text = paragraphs(statusView(status, lock), pendingNote(await readSeenPending(ctx)));
      return { result: { ...status, locked: lock === "locked" }, text };
    },
  },
  withWorthAndPending<Result<"pool_get">>("pool status", ({ accounts }) => accounts.map(({ address }) => address)),
  withWorthAndPending<Result<"account_get">>(
    "account",
    ({ account, accounts }) =>
      accounts?.map(({ address }) => address) ?? [account ? toAddress(account.publicKey) : null],
  ),
];

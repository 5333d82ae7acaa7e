import { DAY_MS } from "../../core/clock.ts";
import { AttoError } from "../../core/errors.ts";
import { describePayee, warnOfRepeat } from "../../presenters/payments.ts";
import { withWorth } from "../../presenters/worth.ts";
import { sum, toAmount } from "../../protocol/amount.ts";
import { currentProfile, type Owner, readPayee, readPrice, type Withdrawal } from "../../vault/owner_api.ts";
import { bold, factEntries, facts, yellow } from "../layout.ts";
import { confirmTyped, say } from "../prompts.ts";
import { walletFacts } from "../review/grant.ts";
import { atto, list, paragraphs, time } from "../views/values.ts";
import { type Account, heldRaw, isOpen, paidRaw, pendingRaw, rawOf, shortfall, whatStays } from "./funds.ts";

/** Goes on only if the funds are there, and after the owner has seen everything and typed the word. */
export async function reviewWithdrawal(
  owner: Owner,
  withdrawal: Withdrawal,
  accounts: Account[],
  earlier: Withdrawal[],
): Promise<void> {
  const { id, destination, totalRaw, payments } = withdrawal;
  const [payee, price] = [await readPayee(owner, destination), await readPrice(owner)];
  if (payee.own) throw new AttoError("SELF_SEND", "That address is this wallet's own, so nothing would leave it.");
  const others = accounts.filter(({ heldBy }) => !payments.some(({ requestId }) => requestId === heldBy));
  const free = others.filter(({ heldBy }) => !heldBy);
  const [availableRaw, unsettled] = [sum(free.map(heldRaw)), payments.filter(isOpen)];
  const stays = whatStays(
    owner,
    others.map((account) => account.heldBy ? account : { ...account, balanceRaw: 0n, pending: [] }),
  );
  if (unsettled.length === 0 && availableRaw < (totalRaw === undefined ? 1n : totalRaw - paidRaw(payments))) {
    throw shortfall(availableRaw, stays);
  }
  // A run that died just after its last payment looks finished, and its owner may not know that it is.
  const twin = payments.length === 0 && totalRaw !== undefined &&
    earlier.find((other) =>
      other.destination === destination && other.totalRaw === totalRaw &&
      other.payments.at(-1)!.createdAt > owner.vault.clock.now() - DAY_MS
    );
  const profile = await currentProfile(owner.vault);
  const rows = free.filter(heldRaw).map((account) => ({
    Account: account.isInvoice ? "an invoice's" : `index ${account.index}`,
    Holds: atto(account.balanceRaw),
    Pending: account.pending.length > 0 ? atto(pendingRaw(account)) : undefined,
  }));
  say(paragraphs(
    `\n` + facts({
      ...walletFacts(owner.vault.directory, profile),
      Withdraw: bold(
        totalRaw === undefined
          ? `everything, now ${withWorth(availableRaw + rawOf(unsettled), price)}`
          : withWorth(totalRaw, price),
      ),
      "Already paid": payments.length > 0 ? `${atto(paidRaw(payments))}, which is not paid again` : undefined,
      "Already signed": unsettled.length > 0 ? `${atto(rawOf(unsettled))}, which is finished first` : undefined,
      ...factEntries([
        ...describePayee(payee),
        ...totalRaw === undefined ? [] : warnOfRepeat(toAmount(totalRaw), payee),
      ]),
      Limits: `none apply, and no allowance is used${profile.flags.frozen ? ". The wallet stays frozen" : ""}`,
      "Request ID": id,
    }),
    list(rows, "", ["Holds", "Pending"]),
    ...totalRaw === undefined ? stays.map(yellow) : [],
    twin && yellow(`You withdrew this very amount to this address on ${time(twin.payments.at(-1)!.createdAt)}.`),
  ));
  await (twin ? confirmTyped("Withdraw it a second time?", "again") : confirmTyped("Withdraw? It cannot be undone."));
}

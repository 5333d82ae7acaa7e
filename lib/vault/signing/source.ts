import { AttoError } from "../../core/errors.ts";
import { toAddress } from "../../protocol/address.ts";
import { formatAtto, sum } from "../../protocol/amount.ts";
import { balanceOf, hasWork, loadAccounts, loadSavedAccount, type OwnAccount } from "../accounts/accounts.ts";
import { requireWallet } from "../db/profile_row.ts";
import { callerGrant } from "../grant/agent_grants.ts";
import { consolidationRefusal } from "../grant/decide.ts";
import type { Plan, PlanStep } from "../journal/payments.ts";
import type { SigningState } from "./effects.ts";
import { isBusy, isPublishing, needsRead, wasRead } from "./state.ts";

export type Wanted = { destination: string; amountRaw: bigint; index?: number };

export type Choice =
  | { source: OwnAccount; plan: Plan }
  /** Ask the node about these first. */
  | { read: OwnAccount[] }
  /** It can be paid only once one of these is free. */
  | { busy: OwnAccount[] };

/** Which account pays, and which others must pass it funds first. Changes nothing. */
export async function chooseSource(state: SigningState, wanted: Wanted): Promise<Choice> {
  const { amountRaw } = wanted;
  const candidates = await candidatesFor(state, wanted);
  const busy = candidates.filter((account) => isBusy(state, account));
  const free = candidates.filter((account) => !busy.includes(account));
  const unchecked = free.filter((account) => needsRead(state, account));
  if (unchecked.length > 0) return { read: unchecked };

  const covering = richestFirst(free).filter((account) => balanceOf(account) >= amountRaw);
  const source = covering.find((account) => covering.length === 1 || hasWork(account, state.now)) ?? covering[0];
  if (source) return { source, plan: { indexes: [source.index], steps: [] } };

  // A block on its way may be bringing funds in, so its account is worth waiting for whatever it holds now.
  const soonFree = busy.filter((account) => isPublishing(state, account));
  if (soonFree.length > 0) return { busy: richestFirst(soonFree) };
  const unread = candidates.filter((account) => !wasRead(state, account));
  if (unread.length > 0) return { read: unread };

  const mayGather = wanted.index === undefined && callerGrant(state).pool.consolidate;
  if (mayGather && total(free) >= amountRaw) return gather(richestFirst(free), amountRaw);
  const couldHelp = (account: OwnAccount) =>
    account.nodeIsBehind || (mayGather ? total(candidates) : balanceOf(account)) >= amountRaw;
  if (busy.some(couldHelp)) return { busy: richestFirst(busy.filter(couldHelp)) };
  throw shortfall(candidates, wanted);
}

async function candidatesFor(state: SigningState, { destination, index }: Wanted): Promise<OwnAccount[]> {
  requireWallet(state.profile);
  const accounts = index === undefined
    ? await loadAccounts(state, callerGrant(state).pool.indexes)
    : [await loadSavedAccount(state, index)];
  const candidates = accounts.filter((account) => toAddress(account.publicKey) !== destination);
  if (candidates.length > 0 || accounts.length === 0) return candidates;
  throw new AttoError("SELF_SEND", "An account cannot pay itself. Choose another destination or source.");
}

const total = (accounts: OwnAccount[]) => sum(accounts.map(balanceOf));

function richestFirst(accounts: OwnAccount[]): OwnAccount[] {
  return accounts.toSorted((a, b) => Number(balanceOf(b) - balanceOf(a)) || a.index - b.index);
}

/** The richest account pays; the others pass it just the shortfall. */
function gather(accounts: OwnAccount[], amountRaw: bigint): Choice {
  const [source, ...donors] = accounts as [OwnAccount, ...OwnAccount[]];
  const destination = toAddress(source.publicKey);
  const plan: Plan = { indexes: [source.index], steps: [] };
  let missingRaw = amountRaw - balanceOf(source);
  for (const donor of donors) {
    if (missingRaw === 0n) break;
    const partRaw = balanceOf(donor) < missingRaw ? balanceOf(donor) : missingRaw;
    const id = `consolidate-${donor.index}`;
    const transfer = { sourceAddress: toAddress(donor.publicKey), destination, raw: partRaw.toString() };
    const send: PlanStep = { id, kind: "send", index: donor.index, ...transfer };
    plan.indexes.push(donor.index);
    plan.steps.push(send, { id: `${id}-receive`, kind: "receive", index: source.index, ...transfer, sourceStepId: id });
    missingRaw -= partRaw;
  }
  return { source, plan };
}

function shortfall(candidates: OwnAccount[], { amountRaw, index }: Wanted): AttoError {
  if (total(candidates) >= amountRaw) return consolidationRefusal();
  const advice = "Check receivables_list for payments that are still to be received.";
  if (index !== undefined && !candidates[0]!.head) {
    return new AttoError("ACCOUNT_NOT_OPEN", `Index ${index} has never received anything. ${advice}`);
  }
  return new AttoError("INSUFFICIENT_BALANCE", `Only ${formatAtto(total(candidates))} ATTO can be paid. ${advice}`);
}

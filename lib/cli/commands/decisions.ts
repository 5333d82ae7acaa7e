import { AttoError, hasCode } from "../../core/errors.ts";
import { ownerCommand } from "../../core/owner_command.ts";
import { typedId } from "../../core/prefix.ts";
import { describeApproval, describeDecision } from "../../presenters/decisions.ts";
import { describeGrantReview } from "../../presenters/reviews.ts";
import { describeTime } from "../../presenters/time.ts";
import { COMMANDS } from "../../tools/generated/commands.ts";
import {
  carryOutApproval,
  currentProfile,
  decidePayment,
  decideProposal,
  findDecision,
  listDecisions,
  loadKey,
} from "../../vault/owner_api.ts";
import type { Owner, PaymentDecision, ProposalDecision } from "../../vault/owner_api.ts";
import { usageError } from "../arguments.ts";
import type { Command, Output } from "../command.ts";
import type { Context } from "../context.ts";
import { bold, factEntries, facts } from "../layout.ts";
import { confirmTyped, say } from "../prompts.ts";
import { comparison, showGrantReview, walletFacts } from "../review/grant.ts";
import { usageOutput } from "../review/usage.ts";

const STATUS = { approve: "approved", reject: "rejected" } as const;
type Verb = keyof typeof STATUS;

const paymentFacts = (decision: PaymentDecision, maxRows?: number) =>
  factEntries(describeDecision(decision, COMMANDS, maxRows));

/** It asks nothing, so it needs no terminal. */
async function listWaiting(context: Context, verb: Verb): Promise<Output> {
  const ctx = await context.reader();
  const { payments, decisions, approved, proposals } = await listDecisions(ctx);
  const ids = [
    ...[...decisions, ...approved].map(({ payment }) => payment.requestId),
    ...proposals.map(({ proposal }) => proposal.id),
  ];
  const command = (id: string, flag: string) => {
    const isShared = ids.indexOf(id) !== ids.lastIndexOf(id);
    return ownerCommand(ctx.vault.directory, isShared ? [verb, flag] : [verb], typedId(id));
  };
  const sections = [...decisions, ...approved].map((decision) => {
    const title = decision.isApproved ? "Approved, and not paid yet" : "Payment";
    return `${bold(title)}\n${
      facts({ ...paymentFacts(decision), Run: command(decision.payment.requestId, "--payment") })
    }`;
  });
  for (const { proposal: { id, agent, expiresAt }, review } of proposals) {
    const changes = (await describeGrantReview(ctx, review)).rows.filter(({ changed }) => changed);
    const about = facts({ Agent: agent, "Waits until": describeTime(expiresAt), Run: command(id, "--proposal") });
    sections.push([bold("Proposal"), comparison(changes), about].join("\n"));
  }
  return {
    result: {
      awaitingApproval: payments,
      approvedUnpaid: approved.map(({ payment, obstacle }) => ({ ...payment, heldUp: obstacle })),
      proposal: proposals[0]?.proposal ?? null,
      proposals: proposals.map(({ proposal }) => proposal),
    },
    text: sections.join("\n\n") || "Nothing is waiting for you.",
  };
}

async function answerPayment(context: Context, decision: PaymentDecision, verb: Verb): Promise<string> {
  const owner = await context.owner();
  const { payment, payment: { requestId }, isApproved, obstacle, paysItself } = decision;
  const wallet = walletFacts(owner.vault.directory, await currentProfile(owner.vault));
  say(`\n${facts({ ...wallet, ...paymentFacts(decision, Infinity) })}`);
  if (verb === "reject") {
    await confirmTyped(isApproved ? "Withdraw your approval?" : "Reject this payment?");
    await decidePayment(owner, requestId, "rejected", payment, context.text("reason"));
    return "Rejected. That request ID can never be paid.";
  }
  await confirmTyped(`Pay ${payment.amount.atto} ATTO?`);
  await owner.prove();
  // No server holds the key. It is opened first, so that a wrong passphrase approves nothing.
  if (paysItself && obstacle?.code === "WALLET_LOCKED") await loadKey(owner);
  if (!isApproved) await decidePayment(owner, requestId, "approved", payment);
  const advice =
    "The payment is approved, and may yet be made. `atto-mcp approve` and `atto-mcp journal list` show it.";
  context.ifAbandoned = new AttoError("PUBLICATION_UNCERTAIN", advice, { details: { requestId } });
  const attempt = async (number: number) => await (await context.session()).sandbox.payApproved(number);
  return describeApproval(await carryOutApproval(owner, requestId, attempt), COMMANDS);
}

/** A payment that is not signed yet is in no journal, and rejecting it is all that cancelling takes. */
async function cancel(context: Context): Promise<Output> {
  const id = context.operands[0]!;
  return await (await import("../review/cancel.ts")).cancel(context, id).catch(async (error) => {
    if (!hasCode(error, "JOURNAL_NOT_FOUND")) throw error;
    const decision = await findDecision(await context.owner(), id, "payment").catch(() => Promise.reject(error));
    return await usageOutput(context, await answerPayment(context, decision as PaymentDecision, "reject"));
  });
}

async function answerProposal(owner: Owner, { proposal, review }: ProposalDecision, verb: Verb): Promise<string> {
  const isOpen = proposal.status === "pending";
  if (isOpen) {
    const about = { Proposal: proposal.id, "Waits until": describeTime(proposal.expiresAt) };
    const word = await showGrantReview(owner, review, about);
    await (verb === "approve" ? confirmTyped("Approve this?", word) : confirmTyped("Reject this?"));
  }
  await decideProposal(owner, proposal.id, STATUS[verb], review);
  return `The proposal ${isOpen ? "is" : "was already"} ${STATUS[verb]}.`;
}

async function decide(context: Context, verb: Verb): Promise<Output> {
  const [id] = context.operands;
  if (id === undefined) return await listWaiting(context, verb);
  const kinds = (["payment", "proposal"] as const).filter((kind) => context.options[kind]);
  if (kinds.length > 1) throw usageError("Give only one of --payment and --proposal.");
  const owner = await context.owner();
  const decision = await findDecision(owner, id, kinds[0]);
  if (context.text("reason") !== undefined && !("payment" in decision)) {
    throw usageError("--reason is for a payment, and that ID is a proposal's.");
  }
  const outcome = "payment" in decision
    ? await answerPayment(context, decision, verb)
    : await answerProposal(owner, decision, verb);
  return await usageOutput(context, outcome);
}

const DETAILS = {
  approve: [
    "Approving a payment pays it, within all of its agent's limits. A batch or a purchase is paid only when its " +
    "agent repeats the call. Listing needs no terminal.",
    "The review shows the amount, the full address, its name and who gave it, what it was paid before, and the " +
    "agent's reason. `Held up` names a limit, freeze, pause or lock that would stop the payment even after your " +
    "yes. Such a payment stays approved for 30 minutes, in which a running server pays it once the cause is " +
    "gone, and approving it again retries it.",
  ],
  reject: "A request ID that was rejected can never be paid, and the agent's repeat gets `REQUEST_FAILED`. " +
    "Rejecting also withdraws an approval that is not paid yet, and cancels the rest of a batch.",
};

function decisionCommand(words: string, verb: Verb): Command {
  return {
    words,
    ownerOnly: true,
    summary: `${verb === "approve" ? "Approve" : "Reject"} a payment or a proposal. With no ID, list what is waiting`,
    details: words === verb ? DETAILS[verb] : `It is the same as \`${verb}\`.`,
    operands: ["[ID]"],
    options: {
      payment: { help: "The ID is a payment's request ID" },
      proposal: { help: "The ID is a proposal's" },
      ...(verb === "reject" && { reason: { value: "TEXT", help: "Why the payment is rejected. The agent reads it" } }),
    },
    examples: [words, `${words} invoice-42`],
    run: (context) => decide(context, verb),
  };
}

export const commands: Command[] = [
  decisionCommand("approve", "approve"),
  decisionCommand("reject", "reject"),
  decisionCommand("limits approve", "approve"),
  decisionCommand("limits reject", "reject"),
  {
    words: "journal cancel",
    ownerOnly: true,
    summary: "Stop an unfinished payment, unless the network confirms it first",
    details: "A payment that waits for you, or is approved but not signed, is simply rejected. A signed payment " +
      "cannot be taken back, so this signs a rival block for the same height, even while the wallet is " +
      "frozen. If the rival wins, nothing is paid, and the account has a new representative, which the " +
      "command names. If the payment wins, the command says so.",
    operands: ["ID"],
    examples: ["journal cancel invoice-42"],
    run: cancel,
  },
];

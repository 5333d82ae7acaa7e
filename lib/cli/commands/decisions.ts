import { ownerCommand } from "../../core/owner_command.ts";
import { typedId } from "../../core/prefix.ts";
import { describeApproval, describeDecision } from "../../presenters/decisions.ts";
import { describeGrantReview } from "../../presenters/reviews.ts";
import { describeTime } from "../../presenters/time.ts";
import { COMMANDS } from "../../tools/generated/commands.ts";
import { currentProfile, decidePayment, decideProposal, findDecision, listDecisions } from "../../vault/owner_api.ts";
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

const paymentFacts = (decision: PaymentDecision) => factEntries(describeDecision(decision, COMMANDS));

/** It asks nothing, so it needs no terminal. */
async function listWaiting(context: Context, verb: Verb): Promise<Output> {
  const vault = await context.vault();
  const ctx = { vault, principal: context.principal };
  const { payments, decisions, proposal } = await listDecisions(ctx);
  const command = (id: string, ...flags: string[]) => ownerCommand(vault.directory, [verb, ...flags], typedId(id));
  const ifShared = (id: string, flag: string) =>
    id === proposal?.proposal.id && payments.some(({ requestId }) => requestId === id) ? [flag] : [];
  const sections = decisions.map((decision) => {
    const { requestId } = decision.payment;
    const run = command(requestId, ...ifShared(requestId, "--payment"));
    return `${bold("Payment")}\n${facts({ ...paymentFacts(decision), Run: run })}`;
  });
  if (proposal) {
    const { id, expiresAt } = proposal.proposal;
    const changes = (await describeGrantReview(ctx, proposal.review)).rows.filter(({ changed }) => changed);
    const about = facts({ "Waits until": describeTime(expiresAt), Run: command(id, ...ifShared(id, "--proposal")) });
    sections.push([bold("Proposal"), comparison(changes), about].join("\n"));
  }
  return {
    result: { awaitingApproval: payments, proposal: proposal?.proposal ?? null },
    text: sections.join("\n\n") || "Nothing is waiting for you.",
  };
}

async function answerPayment(owner: Owner, decision: PaymentDecision, verb: Verb): Promise<string> {
  const { payment } = decision;
  const wallet = walletFacts(owner.vault.directory, await currentProfile(owner.vault));
  say(`\n${facts({ ...wallet, ...paymentFacts(decision) })}`);
  await confirmTyped(verb === "approve" ? `Pay ${payment.amount.atto} ATTO?` : "Reject this payment?");
  const obstacle = await decidePayment(owner, payment.requestId, STATUS[verb], payment);
  return verb === "reject" ? "Rejected. That request ID can never be paid." : describeApproval(obstacle, COMMANDS);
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
  const outcome = "payment" in decision
    ? await answerPayment(owner, decision, verb)
    : await answerProposal(owner, decision, verb);
  return await usageOutput(context, outcome);
}

function decisionCommand(words: string, verb: Verb): Command {
  return {
    words,
    summary: `${verb === "approve" ? "Approve" : "Reject"} a payment or a proposal. With no ID, list what is waiting`,
    operands: ["[ID]"],
    options: {
      payment: { help: "The ID is a payment's request ID" },
      proposal: { help: "The ID is a proposal's" },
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
    summary: "Stop an unfinished payment, unless the network confirms it first",
    operands: ["ID"],
    examples: ["journal cancel invoice-42"],
    run: async (context) => await (await import("../review/cancel.ts")).cancel(context, context.operands[0]!),
  },
];

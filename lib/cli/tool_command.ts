import { hasCode } from "../core/errors.ts";
import type { Permit } from "../core/principal.ts";
import { quoted } from "../presenters/quoting.ts";
import { parsePositiveAmount } from "../protocol/amount.ts";
import { TOOLS } from "../tools/generated/catalogue.ts";
import type { Input, Result, ToolName } from "../tools/types.ts";
import { loadKey } from "../vault/owner_api.ts";
import { AGENT_OPTION } from "./arguments.ts";
import type { Command } from "./command.ts";
import type { Context } from "./context.ts";
import { facts } from "./layout.ts";
import { grammarOf, inputOf, specOf, type ToolInput } from "./tool_input.ts";
import { outputOf } from "./views/result.ts";

/** What the owner sees before a signature that is not a payment's. */
const REVIEWS: { [Name in ToolName]?: (input: Input<Name>) => { shown: string; question: string } } = {
  representative_change: ({ index, representative }) => ({
    shown: facts({ Index: `${index}`, "New representative": quoted(representative) }),
    question: "Let that address vote with this account's balance?",
  }),
  message_sign: ({ index, message, messageHex }) => ({
    shown: facts({
      Index: `${index}`,
      Message: message && quoted(JSON.stringify(message)),
      "Message in hex": messageHex,
    }),
    question: "A signature can prove that you hold the address, for example to log in. Sign this?",
  }),
};

/** The permit for each kind that a manifest can name, made from the tool's input. */
const PERMITS = {
  represent: ({ index, representative }: Input<"representative_change">) => (
    { intent: "represent", index, representative }
  ),
  receive: ({ index, representative }: { index?: number; representative?: string }) => (
    { intent: "receive", index, representative }
  ),
  invoice: ({ id, amount, unit }: Input<"invoice_create">) => (
    unit === "USD"
      ? { intent: "invoice", id, usd: amount }
      : { intent: "invoice", id, amountRaw: amount === undefined ? undefined : parsePositiveAmount(amount, unit) }
  ),
} satisfies Record<string, (input: never) => Permit>;

/** The first words of the commands whose results differ from agent to agent. */
const PER_AGENT = ["limits", "journal", "preview", "pool", "invoice", "labels", "audit", "events", "spending"];

export function toolCommand(words: string): Command {
  const spec = specOf(words);
  const grammar = grammarOf(spec);
  return {
    ...grammar,
    options: { ...grammar.options, ...(PER_AGENT.includes(spec.words[0]!) && { agent: AGENT_OPTION }) },
    run: async (context) => outputOf(spec.tool, await callWithRights(context, spec.tool, inputOf(spec, context))),
  };
}

/** Off a terminal, as an agent. On one, as the owner where that makes a difference. */
async function callWithRights<Name extends ToolName>(
  context: Context,
  name: Name,
  input: ToolInput,
): Promise<Result<Name>> {
  if (!context.isTerminal) return await context.call(name, input);
  if ((await import("./listing.ts")).isReadOnly(name)) {
    try {
      return await context.call(name, input);
    } catch (error) {
      if (!hasCode(error, "MCP_READ_ONLY")) throw error;
    }
  }
  // A mistake is reported before anything is asked.
  const valid = await validated(name, input);
  const review = REVIEWS[name]?.(valid);
  const kind = TOOLS[name].permit as keyof typeof PERMITS | null;
  const permit = kind && PERMITS[kind](valid as never);
  const owner = await context.provenOwner();
  if (review) {
    const { confirmTyped, say } = await import("./prompts.ts");
    say(review.shown);
    await confirmTyped(review.question);
  }
  if ((TOOLS[name].capabilities as readonly string[]).includes("signer")) await loadKey(owner);
  if (!permit) return await context.callAsOwner(name, input);
  using _permit = await context.permit(permit);
  return await context.call(name, input);
}

export async function validated<Name extends ToolName>(name: Name, input: ToolInput): Promise<Input<Name>> {
  return (await import("../tools/validate.ts")).validateInput(name, input);
}

import { hasCode } from "../core/errors.ts";
import { plainText } from "../core/plain_text.ts";
import { TOOLS } from "../tools/generated/catalogue.ts";
import type { Input, Result, ToolName } from "../tools/types.ts";
import { currentProfile } from "../vault/context.ts";
import type { Command } from "./command.ts";
import type { Context } from "./context.ts";
import { facts } from "./layout.ts";
import { grammarOf, inputOf, specOf, type ToolInput } from "./tool_input.ts";
import { outputOf } from "./views/result.ts";

/** What the owner sees before a signature that is not a payment's. */
const REVIEWS: { [Name in ToolName]?: (input: Input<Name>) => { shown: string; question: string } } = {
  representative_change: ({ index, representative }) => ({
    shown: facts({ Index: `${index}`, "New representative": plainText(representative) }),
    question: "Let that address vote with this account's balance?",
  }),
  message_sign: ({ index, message, messageHex }) => ({
    shown: facts({ Index: `${index}`, Message: message && plainText(message), "Message in hex": messageHex }),
    question: "A signature can prove that you hold the address, for example to log in. Sign this?",
  }),
};

export function toolCommand(words: string): Command {
  const spec = specOf(words);
  return {
    ...grammarOf(spec),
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
  await context.actAsOwner();
  if (review) {
    const { confirmTyped, say } = await import("./prompts.ts");
    say(review.shown);
    await confirmTyped(review.question);
  }
  if ((TOOLS[name].capabilities as readonly string[]).includes("signer")) await loadKey(context);
  return await context.call(name, input);
}

export async function validated<Name extends ToolName>(name: Name, input: ToolInput): Promise<Input<Name>> {
  return (await import("../tools/validate.ts")).validateInput(name, input);
}

/** Ahead of the call, so that typing a passphrase does not count against its time. */
export async function loadKey(context: Context): Promise<void> {
  const vault = await context.vault();
  await vault.keys.load(await currentProfile(vault));
}

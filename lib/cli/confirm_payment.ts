import { AttoError } from "../core/errors.ts";
import { describePayee, warnOfRepeat } from "../presenters/payments.ts";
import { quotedLines } from "../presenters/quoting.ts";
import { withWorth } from "../presenters/worth.ts";
import type { Result } from "../tools/types.ts";
import { currentProfile, readPayee, readPrice } from "../vault/owner_api.ts";
import type { Context } from "./context.ts";
import { bold, factEntries, facts } from "./layout.ts";
import { confirmTyped, say } from "./prompts.ts";
import { walletFacts } from "./review/grant.ts";
import { routeFacts } from "./views/payments.ts";
import type { Names } from "./views/values.ts";

/** Shows the owner the payment as the vault resolved it, and goes on only after a typed yes. */
export async function confirmPayment(
  context: Context,
  preview: Result<"send_preview"> & Names,
  reason?: string,
): Promise<void> {
  if (preview.rule === "already-paid") return say("This request ID has been paid already. Nothing more is sent.");
  if (preview.decision === "deny") {
    throw new AttoError("REQUEST_FAILED", "This payment is being cancelled. `atto-mcp journal cancel` finishes that.");
  }
  const { destination, amount } = preview;
  const owner = await context.owner();
  const payee = await readPayee(owner, destination);
  say(facts({
    Amount: bold(withWorth(amount.raw, await readPrice(owner))),
    ...factEntries([...describePayee(payee), ...warnOfRepeat(amount, payee)]),
    Network: walletFacts(owner.vault.directory, await currentProfile(owner.vault)).Network,
    ...routeFacts(preview),
    Reason: reason && quotedLines(reason),
  }));
  await confirmTyped("Send this? It cannot be undone.");
}

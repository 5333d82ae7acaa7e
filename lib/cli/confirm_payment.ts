import { AttoError } from "../core/errors.ts";
import { plainText } from "../core/plain_text.ts";
import type { Result } from "../tools/types.ts";
import { wasPaidBefore } from "../vault/grant/approvals.ts";
import { labelsOf } from "../vault/accounts/labels.ts";
import { reading, type Tx } from "../vault/context.ts";
import type { Context } from "./context.ts";
import { bold, facts, yellow } from "./layout.ts";
import { confirmTyped, say } from "./prompts.ts";
import { walletFacts } from "./review/grant.ts";
import { routeFacts } from "./views/payments.ts";
import { atto, nameOf, type Names, optionalText } from "./views/values.ts";

async function payeeOf(tx: Tx, address: string) {
  const network = walletFacts(tx.vault.directory, tx.profile).Network;
  const [label] = await labelsOf(tx, [address]);
  return { network, label, paidBefore: await wasPaidBefore(tx, address) };
}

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
  const { network, label, paidBefore } = await reading(await context.owner(), (tx) => payeeOf(tx, destination));
  const namer = label?.setBy === "owner" ? "named by you" : yellow("named by an agent");
  say(facts({
    Amount: bold(atto(amount.raw)),
    To: bold(destination),
    Name: label ? `${plainText(label.label)} (${namer})` : nameOf(preview, destination) || "none",
    "Paid before": paidBefore ? "yes" : yellow("no, never"),
    Network: network,
    ...routeFacts(preview),
    Reason: optionalText(reason),
  }));
  await confirmTyped("Send this? It cannot be undone.");
}

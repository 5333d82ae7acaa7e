import { AttoError } from "../../core/errors.ts";
import { REFUND_WARNING } from "../../presenters/payments.ts";
import { MAX_INDEX } from "../../protocol/keys.ts";
import { qrForTerminal } from "../../qr/terminal.ts";
import type { Result } from "../../tools/types.ts";
import { completeId, currentProfile, dueRefunds, requireAddress } from "../../vault/owner_api.ts";
import type { Command } from "../command.ts";
import { facts } from "../layout.ts";
import { remark } from "../print.ts";
import { toolCommand } from "../tool_command.ts";
import { outputOf } from "../views/result.ts";
import { paragraphs } from "../views/values.ts";

const [create, refund] = [toolCommand("invoice create"), toolCommand("invoice refund")];

/** A file or a pipe gets the text alone. */
function withQrCode(text: string, uri: string): string {
  return paragraphs(Deno.stdout.isTerminal() && qrForTerminal(uri), text);
}

export const commands: Command[] = [{
  ...create,
  async run(context) {
    const { result, text } = (await create.run(context))!;
    return { result, text: withQrCode(text, (result as Result<"invoice_create">).invoice.uri) };
  },
}, {
  ...refund,
  details: [
    "Each part goes back at most once, and one run makes the ten largest refunds. On a terminal it shows each " +
    "one and asks. The limits bind it as they bind `send`.",
    REFUND_WARNING,
  ],
  async run(context) {
    if (!context.isTerminal) return await refund.run(context);
    const owner = await context.owner();
    const id = await completeId(owner, "invoice", context.operands[0]!);
    const { orders, more } = await dueRefunds(owner, id);
    const { send } = await import("./send.ts");
    const refunds = [];
    if (orders.length > 0) remark(REFUND_WARNING);
    for (const order of orders) refunds.push((await send(context, order)).result as Result<"send">);
    const { invoice } = await context.call("invoice_get", { id });
    return outputOf("invoice_refund", { invoice, refunds, ...(more > 0 && { more }) });
  },
}, {
  words: "address show",
  summary: "Show a saved address and its QR code",
  details: "It shows index 0 unless you give another. The QR code is drawn only on a terminal.",
  operands: ["[INDEX]"],
  examples: ["address show", "address show 3"],
  async run(context) {
    const [typed = "0"] = context.operands;
    if (!/^\d+$/.test(typed.trim()) || Number(typed) > MAX_INDEX) {
      throw new AttoError("INVALID_INPUT", "INDEX is a whole number. `atto-mcp address list` shows the saved ones.");
    }
    const ctx = { vault: await context.vault(), principal: context.principal };
    const saved = await requireAddress(ctx, Number(typed));
    const { network } = (await currentProfile(ctx.vault)).settings;
    const text = facts({
      Address: saved.address,
      Index: `${saved.index}`,
      Network: network,
      Active: saved.active ? "yes" : "no: payments to it are not received automatically",
    });
    return { result: saved, text: withQrCode(text, saved.address) };
  },
}];

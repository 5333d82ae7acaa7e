import { systemClock } from "../../core/clock.ts";
import { AttoError, fromFailure, toFailure } from "../../core/errors.ts";
import { plainText } from "../../core/plain_text.ts";
import { quoteForShell } from "../../core/owner_command.ts";
import { usageError } from "../arguments.ts";
import type { Command, Output } from "../command.ts";
import type { Context } from "../context.ts";
import { remark } from "../print.ts";
import { isPassing, withRetries } from "../retry.ts";
import { loadKey, validated } from "../tool_command.ts";
import { grammarOf, inputOf, specOf, type ToolInput } from "../tool_input.ts";
import { outputOf } from "../views/result.ts";

type Order = ToolInput & { requestId: string };

const SPEC = specOf("send");
const GRAMMAR = grammarOf(SPEC);

export const commands: Command[] = [{
  ...GRAMMAR,
  details: "On a terminal it shows the payment and asks; off one it has an agent's rights. Limits bind both. " +
    "A request ID pays at most once, so repeat a payment that was cut short with the same one.",
  options: {
    ...GRAMMAR.options,
    usd: { value: "AMOUNT", help: "The amount in dollars, at the daily reference price" },
    index: { value: "N", help: "Pay from this index. Default 0" },
    pool: { help: "Let the wallet choose the source from the payment pool" },
    "request-id": { value: "ID", help: "Made and printed if you give none" },
  },
  examples: [
    "send ADDRESS 1.5",
    "send --to-label Landlord 1.5 --request-id rent-march",
    'send "atto://…?amount=2000000000" --pool',
  ],
  run: send,
}];

function orderOf(context: Context): Order {
  const { usd, pool } = context.options;
  const input = inputOf(SPEC, context);
  if (usd !== undefined && (input.amount !== undefined || input.unit !== undefined)) {
    throw usageError("--usd is the amount and its unit. Leave out the other amount and --unit.");
  }
  if (pool && input.index !== undefined) throw usageError("Give only one of --index and --pool.");
  return {
    requestId: crypto.randomUUID(),
    ...(!pool && { index: 0 }),
    ...input,
    ...(usd !== undefined && { amount: usd, unit: "USD" }),
  };
}

async function send(context: Context): Promise<Output> {
  const order = orderOf(context);
  // Before anything can go wrong, so that there is always an ID to resume with.
  remark(`Request ID: ${plainText(order.requestId)}`);
  const retrying = <T>(attempt: () => Promise<T>) =>
    withRetries(attempt, { clock: systemClock, signal: context.signal, say: remark });
  if (context.isTerminal) {
    const { waitMs: _waitMs, ...enquiry } = await validated("send", order);
    await context.actAsOwner();
    const preview = await retrying(() => context.call("send_preview", enquiry));
    if (preview.reason) throw withResumption(fromFailure(preview.reason), order.requestId, false);
    await (await import("../confirm_payment.ts")).confirmPayment(context, preview, order.reason as string | undefined);
    const { destination, amount } = preview;
    Object.assign(context.principal, {
      permit: { requestId: enquiry.requestId, destination, maxRaw: BigInt(amount.raw) },
    });
    if (preview.rule !== "already-paid") await loadKey(context);
  }
  context.ifAbandoned = withResumption(new AttoError("CANCELLED", "Cancelled."), order.requestId, true);
  try {
    return outputOf("send", await retrying(() => context.call("send", order)));
  } catch (error) {
    throw withResumption(error, order.requestId, context.signal.aborted);
  }
}

/** Running the same line again would make a new ID, and so a second payment. */
function withResumption(error: unknown, requestId: string, isInterrupted: boolean): unknown {
  if (!(error instanceof AttoError)) return error;
  const failure = toFailure(error);
  const details = { ...failure.details, requestId };
  const resume = `repeat the command with --request-id=${quoteForShell(requestId)}`;
  if (isInterrupted) {
    return new AttoError("CANCELLED", `Cancelled, but the payment may have begun. To settle it, ${resume}`, {
      details,
    });
  }
  if (error.code === "APPROVAL_REQUIRED") {
    const message = `The owner must approve this payment, in a terminal:\n  ${
      failure.details!.command
    }\nThen ${resume}`;
    return new AttoError(error.code, message, { details });
  }
  const message = error.message.replace("; to retry, keep the same requestId", "");
  const isResumable = isPassing(failure) || message.includes("same requestId");
  return new AttoError(error.code, isResumable ? `${message}\nTo resume, ${resume}` : message, { details });
}

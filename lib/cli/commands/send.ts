import { delay, systemClock, untilAborted } from "../../core/clock.ts";
import { AttoError, fromFailure, hasCode, toFailure, traitsOf } from "../../core/errors.ts";
import { quoteForShell } from "../../core/owner_command.ts";
import type { Permit } from "../../core/principal.ts";
import { quotedId } from "../../presenters/quoting.ts";
import { findPayment, loadKey } from "../../vault/owner_api.ts";
import { usageError } from "../arguments.ts";
import type { Command, Output } from "../command.ts";
import type { Context } from "../context.ts";
import { remark } from "../print.ts";
import { retrying } from "../retry.ts";
import { validated } from "../tool_command.ts";
import { grammarOf, inputOf, specOf, type ToolInput } from "../tool_input.ts";
import { outputOf } from "../views/result.ts";

type Order = ToolInput & { requestId: string };

/** How long a payment may still finish after Ctrl+C. */
const GRACE_MS = 400;

const STANDINGS = {
  none: "Nothing was signed.",
  unknown: "Whether anything was signed is not known yet.",
  unfinished: "The payment has been signed, and may still go through.",
  published: "This request ID's payment has been made. Do not pay it again.",
  failed: "This request ID's payment has failed, and nothing was paid.",
};
type Standing = keyof typeof STANDINGS;

const SPEC = specOf("send");
const GRAMMAR = grammarOf(SPEC);

export const commands: Command[] = [{
  ...GRAMMAR,
  details: [
    "On a terminal it first shows the amount, the full address, its name and who gave it, and what it was paid " +
    "before, and asks. Off one it has an agent's rights. The limits bind both.",
    "A request ID pays at most once, and is printed on stderr before anything else is done. To repeat a payment " +
    "that was cut short, pass that ID, because the same line without it is a second payment. If an earlier call " +
    "has paid the ID, the command says so, and its result has `replayed: true`.",
    "After a connection fault or a 5xx it tries again with the same ID, 8 times in all, with waits that double " +
    "from 1 s to 30 s. It heeds a `Retry-After` of up to a minute, and the only 4xx that it retries is a 429 " +
    "with that header.",
  ],
  options: {
    ...GRAMMAR.options,
    usd: {
      value: "AMOUNT",
      help: "The amount in dollars, at the daily reference price. It needs `terms accept` first",
    },
    index: { value: "N", help: "Pay from this index. Default 0" },
    pool: { help: "Let the wallet choose the source from the payment pool" },
    "request-id": { value: "ID", help: "Each ID pays once. One is made if you give none" },
  },
  examples: [
    "send ADDRESS 1.5",
    "send --to-label Landlord 1.5 --request-id rent-march",
    'send "atto://…?amount=2000000000" --pool',
  ],
  run: (context) => send(context, orderOf(context)),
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

export async function send(context: Context, order: Order): Promise<Output> {
  const { requestId } = order;
  // Before anything can go wrong, so that there is always an ID to resume with.
  remark(`Request ID: ${quotedId(requestId)}`);
  using _permit = context.isTerminal ? await context.permit(await confirmed(context, order)) : null;
  context.ifAbandoned = withAdvice(cancelled(), requestId, "unknown");
  const session = await stopSandboxAtInterrupt(context);
  try {
    const pay = () => context.call("send", order, { ownAdvice: true });
    return outputOf("send", await retrying(context, pay, session.ended));
  } catch (error) {
    await session.terminate();
    throw await explained(context, context.signal.aborted ? cancelled() : error, requestId);
  }
}

/** Once the sandbox has ended nothing more can be signed, so the journal's answer is final. */
export async function stopSandboxAtInterrupt(context: Context) {
  const session = await context.session();
  untilAborted(context.signal).then(() => delay(systemClock, GRACE_MS, session.ended)).then(session.terminate);
  return session;
}

/** Shows the owner the payment, and returns the permit for the one that they confirmed. */
async function confirmed(context: Context, order: Order): Promise<Permit> {
  const { waitMs: _waitMs, ...enquiry } = await validated("send", order);
  const { requestId, index, budget, reason } = enquiry;
  using _permit = await context.permit({ intent: "preview" });
  const { ended } = await context.session();
  const preview = await retrying(context, () => context.call("send_preview", enquiry, { ownAdvice: true }), ended);
  if (preview.reason) throw await explained(context, fromFailure(preview.reason), requestId);
  await (await import("../confirm_payment.ts")).confirmPayment(context, preview, reason);
  if (preview.rule !== "already-paid") await loadKey(await context.owner());
  const { destination, amount } = preview;
  return { intent: "pay", requestId, index, budget, destination, maxRaw: BigInt(amount.raw) };
}

function cancelled(): AttoError {
  return new AttoError("CANCELLED", "Cancelled.");
}

/** Adds what the journal says has become of the request ID. */
async function explained(context: Context, error: unknown, requestId: string): Promise<unknown> {
  if (!(error instanceof AttoError) || traitsOf(error).signed === "ended") return error;
  const standing = await findPayment({ vault: await context.vault(), principal: context.principal }, requestId).then(
    ({ payment: { status } }): Standing => status === "published" || status === "failed" ? status : "unfinished",
    // A commit whose sync failed is not seen now, but can be after a crash.
    (cause): Standing => hasCode(cause, "JOURNAL_NOT_FOUND") && !hasCode(error, "STORAGE_FAILED") ? "none" : "unknown",
  );
  return withAdvice(error, requestId, standing);
}

/** Running the same line again would make a new ID, and so a second payment. */
function withAdvice(error: AttoError, requestId: string, standing: Standing): AttoError {
  const { code, message, details: given } = toFailure(error);
  const isLive = standing === "unfinished" || standing === "published";
  const details = { ...given, requestId, ...(isLive && { standing }) };
  const repeat = `repeat the command with --request-id=${quoteForShell(requestId)}`;
  if (code === "APPROVAL_REQUIRED") {
    const advice = `The owner must approve this payment, in a terminal:\n  ${given!.command}\nThen ${repeat}`;
    return new AttoError(code, advice, { details });
  }
  const isOpen = standing === "unfinished" || standing === "unknown" ||
    (standing === "none" && traitsOf(error).retry !== "never");
  return new AttoError(code, `${message} ${STANDINGS[standing]}${isOpen ? `\nTo resume, ${repeat}` : ""}`, { details });
}

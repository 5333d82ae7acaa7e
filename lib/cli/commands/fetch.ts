import { base64 } from "@scure/base";
import { AttoError, hasCode, traitsOf } from "../../core/errors.ts";
import { quoteForShell } from "../../core/owner_command.ts";
import { plainText } from "../../core/plain_text.ts";
import { quotedId } from "../../presenters/quoting.ts";
import type { Result } from "../../tools/types.ts";
import { loadKey } from "../../vault/owner_api.ts";
import { usageError } from "../arguments.ts";
import type { Command, Output } from "../command.ts";
import type { Context } from "../context.ts";
import { outputPath } from "../output_path.ts";
import { remark } from "../print.ts";
import { validated } from "../tool_command.ts";
import { grammarOf, inputOf, specOf, type ToolInput } from "../tool_input.ts";

type Fetched = Result<"paid_fetch">;

/** Enough calls to outlast a seller's deadline and the voiding after it. */
const MAX_CALLS = 5;

const PAYMENT_WORDS = {
  paid: "Paid",
  unconfirmed: "The node has not confirmed the payment of",
  voided: "The seller never took the payment of",
};

const SPEC = specOf("fetch");
const { options: { offset: _offset, headers: _headers, ...options }, ...GRAMMAR } = grammarOf(SPEC);

export const commands: Command[] = [{
  ...GRAMMAR,
  details: [
    "It always has an agent's rights, so it needs spend access, and a site that was approved with `limits set " +
    "--sites`. If the site answers 402, it pays the lowest exact price on the wallet's network, unless that is " +
    "above `--max-amount`. The payment must pass the same limits as a `send`.",
    "The body goes to stdout, and the status and payment to stderr. A body that is not text needs `--output`, " +
    "or comes as base64 with `--json`. One that is over 1 MiB or breaks off is reported as incomplete. Up to " +
    "five redirects are followed, within the same origin.",
    "A request ID pays at most once, and is bound to the method, URL, body, payee and price, but not to the " +
    "headers. Repeating the command with the same ID gives the stored answer.",
  ],
  options: {
    ...options,
    method: { ...options.method!, help: "Default GET, or POST with a body" },
    header: { value: "'NAME: VALUE'", multiple: true, help: "A request header. Repeat it for each" },
    body: { value: "TEXT", help: "The request's body" },
    "max-amount": { value: "AMOUNT", help: "The most to pay. Required; 0 fetches only what is free" },
    unit: { ...options.unit!, help: "The unit of --max-amount. Default ATTO" },
    reason: { value: "TEXT", help: "Why it is bought, for reviews and the journal" },
    "request-id": { value: "ID", help: "Each ID pays once. One is made if you give none" },
    output: { value: "FILE", help: "Write the body to this new file" },
  },
  run: fetch,
}];

async function fetch(context: Context): Promise<Output | null> {
  const given = { requestId: crypto.randomUUID(), ...inputOf(SPEC, context), headers: headersOf(context) };
  const order = await validated("paid_fetch", given);
  const path = await newFileOf(context);
  // Before anything can go wrong, so that there is always an ID to resume with.
  remark(`Request ID: ${quotedId(order.requestId)}`);
  const resume = `To resume, repeat the command with --request-id=${quoteForShell(order.requestId)}`;
  context.ifAbandoned = new AttoError("CANCELLED", `Cancelled. ${resume}`);
  if (context.isTerminal) await loadKey(await context.owner());
  const result = await fetchWhole(context, order).catch((error) => {
    const isOpen = error instanceof AttoError && traitsOf(error).retry !== "never";
    throw isOpen ? new AttoError(error.code, `${error.message}\n${resume}`, { details: error.details }) : error;
  });
  remark(summaryOf(result));
  const bytes = result.encoding ? base64.decode(result.body) : new TextEncoder().encode(result.body);
  if (path !== undefined) {
    await Deno.writeFile(path, bytes, { createNew: true }).catch((cause) => {
      throw new AttoError("INVALID_INPUT", `${plainText(path)} cannot be written (${cause.name}).\n${resume}`, {
        cause,
      });
    });
  }
  const text = path === undefined ? bodyText(result) : `Wrote ${bytes.length} bytes to ${plainText(path)}.`;
  return { result, text, exitCode: result.status < 400 && !result.incomplete ? 0 : 1 };
}

async function newFileOf(context: Context): Promise<string | undefined> {
  const typed = context.text("output");
  if (typed === undefined || typed === "-") return undefined;
  const path = outputPath(typed, "output");
  if (!await Deno.lstat(path).catch(() => null)) return path;
  throw usageError(`${plainText(path)} exists. Give --output a new file's name.`, "output");
}

function headersOf({ options }: Context): Record<string, string> {
  return Object.fromEntries((options.header as string[] | undefined ?? []).map((line) => {
    const [, name, value] = /^([^:]+):(.*)$/.exec(line) ?? [];
    if (!name) throw usageError("--header takes 'Name: value'.", "header");
    return [name, value!.trim()];
  }));
}

async function fetchWhole(context: Context, order: ToolInput): Promise<Fetched> {
  const { nextOffset, length: _length, ...whole } = await firstPage(context, order);
  for (let offset = nextOffset; offset !== undefined;) {
    const page = await context.call("paid_fetch", { ...order, offset });
    whole.body += page.body;
    offset = page.nextOffset;
  }
  return whole;
}

async function firstPage(context: Context, order: ToolInput): Promise<Fetched> {
  for (let calls = 1;; calls++) {
    try {
      return await context.call("paid_fetch", order);
    } catch (error) {
      if (calls === MAX_CALLS || context.signal.aborted || !hasCode(error, "PUBLICATION_UNCERTAIN")) throw error;
      remark("The payment is not decided yet. Still waiting.");
    }
  }
}

function summaryOf({ status, payment, replayed, incomplete, headers }: Fetched): string {
  const words = payment && (replayed ? "An earlier call paid" : PAYMENT_WORDS[payment.status]);
  return [
    `HTTP ${status}.`,
    payment ? `${words} ${payment.amount.atto} ATTO, block ${payment.hash}.` : "Nothing was paid.",
    incomplete && "The body is incomplete.",
    headers.location && `It points to ${plainText(headers.location)}`,
  ].filter(Boolean).join(" ");
}

/** A site's text must not act on a terminal. A pipe gets it as it is. */
function bodyText({ body, encoding }: Fetched): string {
  if (encoding) return "The body is not text. Use --output FILE, or --json for base64.";
  const text = body.replace(/\r?\n$/, "");
  if (!Deno.stdout.isTerminal()) return text;
  return text.split(/\r?\n/).map((line) => line.split("\t").map(plainText).join("\t")).join("\n");
}

import { basename } from "node:path";
import { AttoError, toFailure } from "../../core/errors.ts";
import { describeOutline, describeRows } from "../../presenters/batches.ts";
import { quotedId } from "../../presenters/quoting.ts";
import { withWorth } from "../../presenters/worth.ts";
import { sum } from "../../protocol/amount.ts";
import { type BatchOrder, currentProfile, loadKey, openBatch, readPrice, reviewBatch } from "../../vault/owner_api.ts";
import { usageError } from "../arguments.ts";
import type { Command, Output } from "../command.ts";
import type { Context } from "../context.ts";
import { bold, factEntries, facts } from "../layout.ts";
import { remark } from "../print.ts";
import { confirmTyped, say } from "../prompts.ts";
import { retrying } from "../retry.ts";
import { walletFacts } from "../review/grant.ts";
import { readBatchFile } from "../spreadsheets/batch_file.ts";
import { outputOf } from "../views/result.ts";
import { stopSandboxAtInterrupt } from "./send.ts";

const MARKS = new Map([["dot", "."], ["comma", ","]] as const);
const RESUME = "The same command resumes the batch, and never pays a row twice.";

export const commands: Command[] = [{
  words: "send-batch",
  summary: "Pay the rows of a CSV file as one batch",
  details: [
    "The file is UTF-8, with commas, semicolons, tabs or bars between cells, and has up to 10,000 rows. " +
    "Titles above the header, empty rows and other columns are ignored. A file of only addresses and amounts " +
    "needs no header. A last row that starts with `Total` must match the sum. These are the columns, each " +
    "with its other names:",
    {
      "`address`, `destination`, `recipient`": "An address, a payment link or a label",
      "`label`, `name`, `payee`": "A label. Beside a column of addresses it is only a note, which is used if " +
        "there is no reason",
      "`amount`": "Such as `1250.5`, `1,250.50`, `1.250,50` or `1 250,5 ATTO`",
      "`unit`, `currency`": "`ATTO`, which is the default, or `RAW`",
      "`reason`, `memo`, `note`, `description`": "Up to 500 characters",
    },
    "Nothing is paid unless every row is valid, no two rows have the same payee, amount and reason, and the " +
    "whole batch fits the limits and the pool's funds. Errors name their lines. On a terminal it shows the rows " +
    "and the total, and asks. Off one it has an agent's rights, and the ask-above amount applies to the total.",
    "The Nth payment has the request ID `BATCH#N`. Rows are paid only while the command runs, and no faster " +
    "than the pace allows. The same command resumes the batch, and never pays a row twice. `journal withdraw " +
    "BATCH` cancels the rest. To change a row, cancel the rest, and pay what is still owed under a new ID.",
  ],
  operands: ["FILE"],
  options: {
    "batch-id": { value: "ID", help: "Each ID pays once. Up to 100 characters (default: the file's name)" },
    budget: { value: "NAME", help: "Pay from this budget" },
    decimal: { value: "dot|comma", help: "The decimal mark, if amounts such as 1,250 leave it open" },
  },
  examples: ["send-batch payroll.csv --batch-id payroll-2027-01"],
  run: sendBatch,
}];

async function sendBatch(context: Context): Promise<Output> {
  const [path, decimal] = [context.operands[0]!, context.text("decimal")];
  const mark = MARKS.get(decimal?.trim().toLowerCase() as "dot");
  if (decimal !== undefined && !mark) throw usageError("--decimal is dot or comma.");
  // Not the content: correcting one row of a file that is half paid must not pay the others again.
  const batchId = context.text("batch-id") ?? basename(path).normalize();
  const order = { batchId, payments: readBatchFile(path, mark), budget: context.text("budget") };
  remark(`Batch ID: ${quotedId(batchId)}`);
  const { ended } = await context.session();
  await retrying(context, () => context.call("pool_get"), ended);
  using _permit = context.isTerminal ? await confirmed(context, order) : null;
  if (!context.isTerminal) await openBatch({ vault: await context.vault(), principal: context.principal }, order);

  context.ifAbandoned = new AttoError("CANCELLED", `Cancelled. Some rows may be paid. ${RESUME}`);
  const session = await stopSandboxAtInterrupt(context);
  try {
    for (;;) {
      const result = await retrying(context, () => context.call("send_batch", { batchId }), ended);
      if (result.status !== "unfinished") return outputOf("send_batch", result);
      context.signal.throwIfAborted();
    }
  } catch (error) {
    await session.terminate();
    if (context.signal.aborted) throw context.ifAbandoned;
    const { code, details } = toFailure(error);
    if (code !== "APPROVAL_REQUIRED" || !details?.command) throw error;
    const advice = `The owner must approve this batch, in a terminal:\n  ${details.command}\nThen repeat this command.`;
    throw new AttoError(code, advice, { details });
  }
}

/** Shows the owner the batch and stores it. The permit covers its rows, which can no longer change. */
async function confirmed(context: Context, order: BatchOrder): Promise<Disposable> {
  const owner = await context.owner();
  const { summary, outline, open } = await reviewBatch(owner, order);
  if (open.length > 0) {
    const totalRaw = sum(open.map(({ amountRaw }) => amountRaw));
    say(facts({
      ...factEntries([...describeRows(open), ...describeOutline(outline)]),
      "Paid already": summary.paidRows > 0 ? `${summary.paidRows} of the rows, which are not paid again` : undefined,
      Network: walletFacts(owner.vault.directory, await currentProfile(owner.vault)).Network,
      "To pay": bold(withWorth(totalRaw, await readPrice(owner))),
    }));
    await confirmTyped("Send these? It cannot be undone.");
    await owner.prove();
    await loadKey(owner);
    await openBatch(owner, order, open);
  } else if (summary.paidRows === 0 && summary.doubtfulLines) {
    await openBatch(owner, order, open);
  } else {
    say(
      "This batch ID has nothing left to pay, so nothing more is sent. To pay the file again, give a new --batch-id.",
    );
  }
  return await context.permit({ intent: "batch", batchId: order.batchId });
}

import { fromFailure } from "../../core/errors.ts";
import type { Account, Entry, Receivable, Tx, WatchEventKind } from "../../tools/generated/shapes.ts";
import type { Result } from "../../tools/types.ts";
import type { Command } from "../command.ts";
import type { Context } from "../context.ts";
import { facts, yellow } from "../layout.ts";
import { fitted, print, remark } from "../print.ts";
import { grammarOf, inputOf, specOf } from "../tool_input.ts";
import { accountView, entryView, receivableFacts, transactionView } from "../views/chain.ts";
import { failureText, type Names } from "../views/values.ts";

/** Also how soon a lost connection is reported. */
const READ_WAIT_MS = 2000;
const SPEC = specOf("watch");

const VIEWS = {
  account: (data, names) => accountView(data as Account, names),
  transaction: (data, names) => transactionView(data as Tx, names),
  entry: (data, names) => entryView(data as Entry, names),
  receivable: (data, names) => facts(receivableFacts(data as Receivable, names)),
} satisfies Record<WatchEventKind, (data: unknown, names: Names) => string>;

export const commands: Command[] = [{
  ...grammarOf(SPEC),
  details: [
    "It watches the active addresses unless a flag names others. With `--hash` or `--to-height` it ends by " +
    "itself. A watch of entries or transactions on addresses goes on from the last height that was read, also " +
    "after a lost connection, so each event comes once and in order.",
    'With `--json` it prints `{event, cursor, data}` for each event, and `{"event": "gap"}` where some may be ' +
    "missing.",
  ],
  examples: ["watch entry", "watch receivable --index 0", "--json watch transaction --from-height 1 --to-height 5"],
  run: watch,
}];

async function watch(context: Context): Promise<null> {
  const { id } = await context.call("watch_start", inputOf(SPEC, context));
  const session = await context.session();
  remark("Watching. Press Ctrl+C to stop.");
  for (let cursor = 0, wasConnected = true;;) {
    // Not context.call: waiting is all that this does, so it has no progress to show.
    const outcome = await session.call("watch_read", { id, cursor, waitMs: READ_WAIT_MS }, { signal: context.signal });
    if (context.signal.aborted) return null;
    if ("error" in outcome) throw fromFailure(outcome.error);
    const page = outcome.result as Result<"watch_read"> & Names;
    await showPage(page, context.json);
    cursor = page.nextCursor;
    const isConnected = page.status !== "reconnecting";
    if (wasConnected && !isConnected) {
      remark(yellow(`Reconnecting. ${page.lastError ? failureText(page.lastError) : ""}`));
    }
    wasConnected = isConnected;
    if (cursor < page.latestCursor) continue;
    if (page.status === "stopped" && page.lastError) throw fromFailure(page.lastError);
    if (page.status === "stopped" || page.status === "completed") return null;
  }
}

async function showPage(page: Result<"watch_read"> & Names, json: boolean): Promise<void> {
  const { event } = page.filter;
  if (page.gapDetected) await print(json ? JSON.stringify({ event: "gap" }) : yellow("Some events may be missing.\n"));
  for (const { cursor, data } of page.events) {
    if ((data as { type?: string }).type === "gap") continue;
    await print(json ? JSON.stringify({ event, cursor, data }) : fitted(`${VIEWS[event](data, page)}\n`));
  }
}

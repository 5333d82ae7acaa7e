import { MAX_LABEL_CHARACTERS, plainText, replaceHidden } from "../../core/plain_text.ts";
import { quoted } from "../../presenters/quoting.ts";
import {
  type CallContext,
  importLabels as applyImport,
  labelKey,
  type LabelPlan,
  listLabels,
  planLabelImport,
} from "../../vault/owner_api.ts";
import type { Output } from "../command.ts";
import type { Context } from "../context.ts";
import { table } from "../layout.ts";
import { remark } from "../print.ts";
import { csvLines, textCell } from "../../presenters/csv.ts";
import { chosenFile, deliver } from "./destination.ts";
import { readLabelFile } from "./label_file.ts";

const counted = (count: number) => `${count} label${count === 1 ? "" : "s"}`;

export async function exportLabels(context: Context): Promise<Output | null> {
  const path = chosenFile(context);
  const saved = await listLabels({ vault: await context.vault(), principal: context.principal });
  const labels = saved.map(({ address, label }) => ({ address, label }));
  if (context.json && !path) return { result: { labels }, text: "" };
  const names = importableNames(labels.map(({ label }) => label));
  const mended = names.filter((name, at) => name !== labels[at]!.label).length;
  if (mended > 0) remark(`The file renames ${counted(mended)} that had hidden marks, or the same name as another.`);
  const rows = labels.map(({ address }, at) => [address, textCell(names[at])]);
  await deliver(path, "csv", [csvLines([["address", "label"], ...rows])]);
  if (!path) return null;
  return { result: { file: path, count: rows.length }, text: `Wrote ${counted(rows.length)} to ${plainText(path)}` };
}

/** An older version, or an import of @attocash/mcp, may have saved names that cannot be set today. */
export function importableNames(saved: string[]): string[] {
  const taken = new Set<string>();
  return saved.map((label) => {
    const visible = [...replaceHidden(label, () => " ").trim() || "Unnamed"];
    for (let copy = 1;; copy++) {
      const suffix = copy === 1 ? "" : ` (${copy})`;
      const name = replaceHidden(visible.slice(0, MAX_LABEL_CHARACTERS - suffix.length).join(""), () => "").trim() +
        suffix;
      if (taken.has(labelKey(name))) continue;
      taken.add(labelKey(name));
      return name;
    }
  });
}

export async function importLabels(context: Context): Promise<Output> {
  const lines = readLabelFile(context.operands[0]!);
  const ctx: CallContext = context.isTerminal
    ? await context.owner()
    : { vault: await context.vault(), principal: context.principal };
  const plan = await planLabelImport(ctx, lines);
  if (context.isTerminal && plan.changes.length > 0) await askOwner(context, plan);
  await applyImport(ctx, lines, plan);
  const { network, changes } = plan;
  const [added, renamed] = [
    changes.filter(({ before }) => before === undefined).length,
    changes.filter(({ before, label }) => (before ?? label) !== label).length,
  ];
  const unchanged = lines.length - added - renamed;
  return {
    result: { network, added, renamed, unchanged },
    text: `${counted(lines.length)} on ${network}: ${added} added, ${renamed} renamed, ${unchanged} unchanged.`,
  };
}

async function askOwner(context: Context, { network, changes }: LabelPlan): Promise<void> {
  const { confirmTyped, say } = await import("../prompts.ts");
  const rows = changes.map(({ address, before, label }) => [
    address,
    quoted(label),
    before === undefined ? "new" : before === label ? "was set by an agent" : `was ${quoted(before)}`,
  ]);
  say(table(rows, { header: ["Address", "Label", "Change"] }));
  say("Payments to these names will go to these addresses. Only you will be able to change them.");
  await confirmTyped(`Set ${counted(changes.length)} on ${network}?`);
  await (await context.owner()).prove();
}

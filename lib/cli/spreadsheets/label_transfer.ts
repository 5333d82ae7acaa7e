import { AttoError, hasCode } from "../../core/errors.ts";
import { plainText } from "../../core/plain_text.ts";
import { recordUnlessFlooded } from "../../vault/audit/receipts.ts";
import { requireAccess } from "../../vault/grant/access.ts";
import { labelKey, listLabels, removeLabel, setLabel } from "../../vault/accounts/labels.ts";
import { type CallContext, reading, type Tx, writing } from "../../vault/context.ts";
import type { Output } from "../command.ts";
import type { Context } from "../context.ts";
import { table } from "../layout.ts";
import { csvLines, textCell } from "./csv.ts";
import { chosenFile, deliver } from "./destination.ts";
import { atLine, type LabelLine, readLabelFile } from "./label_file.ts";

type Change = LabelLine & { before?: string };
/** Labels belong to one network, so that is part of what the owner agrees to. */
type Plan = { network: string; changes: Change[] };

const counted = (count: number) => `${count} label${count === 1 ? "" : "s"}`;

export async function exportLabels(context: Context): Promise<Output | null> {
  const path = chosenFile(context);
  const saved = await reading({ vault: await context.vault(), principal: context.principal }, listLabels);
  const labels = saved.map(({ address, label }) => ({ address, label }));
  if (context.json && !path) return { result: { labels }, text: "" };
  const rows = labels.map(({ address, label }) => [address, textCell(label)]);
  await deliver(path, "csv", [csvLines([["address", "label"], ...rows])]);
  if (!path) return null;
  return { result: { file: path, count: rows.length }, text: `Wrote ${counted(rows.length)} to ${plainText(path)}` };
}

export async function importLabels(context: Context): Promise<Output> {
  const lines = readLabelFile(context.operands[0]!);
  const ctx: CallContext = context.isTerminal
    ? await context.owner()
    : { vault: await context.vault(), principal: context.principal };
  const plan = await reading(ctx, (tx) => planImport(tx, lines));
  if (context.isTerminal && plan.changes.length > 0) await askOwner(context, plan);
  await writing(ctx, (tx) => apply(tx, lines, plan)).catch(async (error) => {
    if (!hasCode(error, "LABEL_PROTECTED")) throw error;
    await writing(ctx, (tx) => recordUnlessFlooded(tx, "refused", { code: error.code, why: error.message }));
    throw error;
  });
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

/** The owner's import also takes over an agent's label with the same text, which an agent then cannot change. */
async function planImport(tx: Tx, lines: LabelLine[]): Promise<Plan> {
  requireAccess(tx, "read-only");
  const saved = await listLabels(tx);
  const current = new Map(saved.map((label) => [label.address, label]));
  const inFile = new Set(lines.map(({ address }) => address));
  const staying = new Map(
    saved.filter(({ address }) => !inFile.has(address)).map((kept) => [labelKey(kept.label), kept]),
  );
  const changes = lines.flatMap((wanted) => {
    const [before, holder] = [current.get(wanted.address), staying.get(labelKey(wanted.label))];
    const isSame = before?.label === wanted.label && (before.setBy === "owner" || tx.principal.actor === "agent");
    if (isSame) return [];
    if (!holder) return { ...wanted, before: before?.label };
    const message = `${holder.address} already has that name. Choose another, or remove that label first.`;
    throw atLine(wanted.line, new AttoError("LABEL_EXISTS", message));
  });
  return { network: tx.profile.settings.network, changes };
}

async function askOwner(context: Context, { network, changes }: Plan): Promise<void> {
  const { confirmTyped, say } = await import("../prompts.ts");
  const rows = changes.map(({ address, before, label }) => [
    address,
    plainText(label),
    before === undefined ? "new" : before === label ? "was set by an agent" : `was ${plainText(before)}`,
  ]);
  say(table(rows, { header: ["Address", "Label", "Change"] }));
  say("Payments to these names will go to these addresses. Only you will be able to change them.");
  await confirmTyped(`Set ${counted(changes.length)} on ${network}?`);
  await (await context.owner()).prove();
}

async function apply(tx: Tx, lines: LabelLine[], plan: Plan): Promise<void> {
  if (JSON.stringify(await planImport(tx, lines)) !== JSON.stringify(plan)) {
    throw new AttoError("WALLET_CHANGED", "The labels changed meanwhile, so nothing was imported. Run it again.");
  }
  const each = async (changes: Change[], action: (change: Change) => Promise<unknown>) => {
    for (const change of changes) await action(change).catch((error) => Promise.reject(atLine(change.line, error)));
  };
  // Old names go first, so that two addresses can swap theirs.
  const renamed = plan.changes.filter(({ before, label }) => (before ?? label) !== label);
  await each(renamed, ({ address }) => removeLabel(tx, address));
  await each(plan.changes, ({ address, label }) => setLabel(tx, address, label));
}

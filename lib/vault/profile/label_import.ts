import { AttoError, hasCode } from "../../core/errors.ts";
import { atLine, labelKey, listLabels, removeLabel, requireRoom, saveLabel } from "../accounts/labels.ts";
import { recordUnlessFlooded } from "../audit/receipts.ts";
import { type CallContext, type Tx, writing } from "../context.ts";
import { requireAccess } from "../grant/access.ts";

export type LabelLine = { line: number; address: string; label: string };
type Change = LabelLine & { before?: string };
/** Labels belong to one network, so that is part of what the owner agrees to. */
export type LabelPlan = { network: string; changes: Change[] };

/** The owner's import also takes over an agent's label with the same text, which an agent then cannot change. */
export async function planImport(tx: Tx, lines: LabelLine[]): Promise<LabelPlan> {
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

/** Sets all of the labels or none, and only if the plan that was shown still holds. */
export async function importLabels(ctx: CallContext, lines: LabelLine[], plan: LabelPlan): Promise<void> {
  try {
    await writing(ctx, (tx) => apply(tx, lines, plan));
  } catch (error) {
    if (!hasCode(error, "LABEL_PROTECTED")) throw error;
    await writing(ctx, (tx) => recordUnlessFlooded(tx, "refused", { code: error.code, why: error.message }));
    throw error;
  }
}

async function apply(tx: Tx, lines: LabelLine[], plan: LabelPlan): Promise<void> {
  if (JSON.stringify(await planImport(tx, lines)) !== JSON.stringify(plan)) {
    throw new AttoError("WALLET_CHANGED", "The labels changed meanwhile, so nothing was imported. Run it again.");
  }
  const each = async (changes: Change[], action: (change: Change) => Promise<unknown>) => {
    for (const change of changes) await action(change).catch((error) => Promise.reject(atLine(change.line, error)));
  };
  // Old names go first, so that two addresses can swap theirs.
  const renamed = plan.changes.filter(({ before, label }) => (before ?? label) !== label);
  await each(renamed, ({ address }) => removeLabel(tx, address));
  await each(plan.changes, ({ address, label }) => saveLabel(tx, address, label));
  if (plan.changes.some(({ before }) => before === undefined)) await requireRoom(tx);
}

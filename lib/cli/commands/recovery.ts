import { MAX_INDEX } from "../../protocol/keys.ts";
import { DEFAULT_GAP } from "../../runtime/recover.ts";
import { usageError } from "../arguments.ts";
import type { Command } from "../command.ts";
import { recover } from "../recovery/recover.ts";
import { wholeNumber } from "../tool_input.ts";

export { backupToFile } from "../recovery/backup.ts";
export { offerRecovery } from "../recovery/recover.ts";

const MAX_GAP = 100_000;
const MAX_NAMED_INDEXES = 1000;

export const commands: Command[] = [{
  words: "wallet recover",
  summary: "Find the addresses and invoices that this phrase has used",
  details: "It asks the node for accounts and pending payments, saves what it finds, and finishes a restore.",
  options: {
    gap: { value: "N", help: `Stop after this many unused indexes in a row (default ${DEFAULT_GAP})` },
    index: { value: "N,…", multiple: true, help: "Also scan from these indexes" },
  },
  examples: ["wallet recover", "wallet recover --gap 1000", "wallet recover --index 5000,70000"],
  async run(context) {
    const gap = wholeNumber(context.text("gap") ?? `${DEFAULT_GAP}`, "gap");
    if (gap < 1 || gap > MAX_GAP) throw usageError(`--gap is from 1 to ${MAX_GAP}.`);
    const named = (context.options.index as string[] | undefined ?? [])
      .flatMap((list) => list.trim().split(/\s*,\s*|\s+/))
      .map((text) => {
        // 1,000 would otherwise be read as 1 and 0.
        if (/^0\d/.test(text)) throw usageError("Commas in --index separate indexes. Write 1000, not 1,000.");
        return wholeNumber(text, "index");
      });
    if (named.length > MAX_NAMED_INDEXES || named.some((index) => index > MAX_INDEX)) {
      throw usageError(`--index takes up to ${MAX_NAMED_INDEXES} indexes, each from 0 to ${MAX_INDEX}.`);
    }
    const ctx = context.isTerminal
      ? await context.provenOwner()
      : { vault: await context.vault(), principal: context.principal };
    return await recover(context, ctx, { gap, named });
  },
}, {
  words: "wallet restore",
  ownerOnly: true,
  createsProfile: true,
  summary: "Fill an empty profile from a backup file",
  operands: ["FILE"],
  options: { store: { value: "keychain|file", help: "Where to keep the key (default: where it was kept)" } },
  examples: ["wallet restore wallet.backup", "--profile old wallet restore wallet.backup --store file"],
  run: async (context) => await (await import("../recovery/restore.ts")).restore(context),
}];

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
  details: [
    "It asks the node which indexes have an account or a pending payment. Addresses are scanned from 0 and from " +
    "each `--index`. Those that are found are saved, and activated while fewer than 100 are active. Invoices " +
    "are scanned from index 2,000,000,000 until 8,000 in a row are unused, and one that the profile does not " +
    "know becomes `recovered-INDEX`.",
    "It signs nothing, but it needs the key, and `receive` access off a terminal. Through the public gateway, " +
    "expect two to three minutes. A failed request is tried three times, and what was found stays saved. A " +
    "stalled node looks like one with nothing pending, so scan again if a payment is missing, or if a lost " +
    "copy's invoice has been paid since.",
  ],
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
  details: [
    "Stop using the old copy first, because two copies share no limits or request IDs. The profile is filled in " +
    "one step. The limits, the owner's passphrase, a freeze and the notification destinations are as in the " +
    "backup. Every agent is read-only and has no token, approvals and proposals are void, and no backups are " +
    "scheduled.",
    "It then runs `wallet recover`, which lists the sends made since the backup. Until that has finished, the " +
    "wallet signs nothing and calls answer `RECOVERY_REQUIRED`. If the node cannot be reached, change it with " +
    "`wallet configure` and run `wallet recover`.",
    "A payment that was unfinished in the backup counts as paid if the chain has it, and fails if nothing was " +
    "signed for its payee. If its block is still undecided, repeat it or run `journal cancel`.",
  ],
  operands: ["FILE"],
  options: { store: { value: "keychain|file", help: "Where to keep the key (default: where it was kept)" } },
  examples: ["wallet restore wallet.backup", "--profile old wallet restore wallet.backup --store file"],
  run: async (context) => await (await import("../recovery/restore.ts")).restore(context),
}];

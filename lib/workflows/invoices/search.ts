import { AttoError } from "../../core/errors.ts";
import { readAccounts, type Reader } from "../read_accounts.ts";
import type { Task } from "../payments/signing_run.ts";

/** Finds the invoices that were paid to an earlier copy of this wallet, so that new ones can start beyond them. */
export async function searchEarlierInvoices(reader: Reader, { signal, progress }: Task): Promise<void> {
  const { vault, node } = reader;
  try {
    for (let keys; (keys = await vault.nextStretch()).length > 0;) {
      progress?.("Looking for this wallet's earlier invoices");
      const accounts = await node.accounts(keys.map(({ publicKey }) => publicKey), signal);
      const opened = keys.filter(({ publicKey }) => accounts.has(publicKey)).map(({ index }) => index);
      if (opened.length > 0) {
        await vault.adoptOpened(opened);
        await readAccounts(reader, [await vault.accountQuery(opened.at(-1)!)], signal);
      }
      await vault.finishStretch(keys[0]!.index);
    }
  } catch (cause) {
    if (!signal.aborted) throw cause;
    const message = "Still looking for this wallet's earlier invoices, which is needed once. Repeat the call to go on.";
    throw new AttoError("WALLET_BUSY", message, { cause });
  }
}

import { join } from "node:path";
import { writePrivateFile } from "../../storage/private_file.ts";
import { deletePhrase } from "./phrase_store.ts";
import { parseStored, type Wallet } from "../db/profile_row.ts";

// While the key moves there are two copies, and the profile names only one. A note names each, so that whichever a
// crash leaves over can still be found and deleted.

const NOTE = /^key-[0-9a-f-]{36}\.moving$/;

export function noteCopy(directory: string, copy: Wallet): void {
  writePrivateFile(join(directory, `key-${copy.keyId}.moving`), new TextEncoder().encode(JSON.stringify(copy)));
}

/** Deletes every noted copy but the one in use. The caller makes sure that no other process is moving the key. */
export async function deleteSpareCopies(directory: string, inUse: Wallet | null): Promise<void> {
  const notes = [...Deno.readDirSync(directory)].filter(({ name }) => NOTE.test(name));
  // One store's failure must not leave a copy in the other.
  const outcomes = await Promise.allSettled(notes.map(async ({ name }) => {
    const copy = parseStored<Wallet>(Deno.readTextFileSync(join(directory, name)));
    // Only the copy in use proves that its phrase is safe, so another wallet's is left alone.
    if (copy.publicKey !== inUse?.publicKey) return;
    if (copy.keyId !== inUse.keyId) await deletePhrase(directory, copy);
    Deno.removeSync(join(directory, name));
  }));
  for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
}

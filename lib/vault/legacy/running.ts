import { createClient, LibsqlError } from "@libsql/client/sqlite3";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

/** Long enough to outlast a look like this one by another process of ours. */
const LOCK_WAIT_MS = 200;

/** Keeps the original from starting until this is disposed of. Null if it is running. No data changes. */
export async function holdOriginal(directory: string): Promise<Disposable | null> {
  const path = join(directory, "lifecycle.sqlite");
  const held = new DisposableStack();
  // Its oldest builds keep no such lock.
  if (!existsSync(path)) return held;
  try {
    const client = createClient({ url: pathToFileURL(path).href, concurrency: 1, timeout: LOCK_WAIT_MS });
    held.defer(() => client.close());
    const transaction = held.adopt(await client.transaction("deferred"), (open) => open.close());
    await transaction.executeMultiple("ROLLBACK; BEGIN EXCLUSIVE");
    return held;
  } catch (error) {
    held.dispose();
    // A lock file that cannot be used at all cannot be held by the original either.
    return error instanceof LibsqlError && /^SQLITE_(BUSY|LOCKED)/.test(error.code) ? null : held;
  }
}

export async function isRunning(directory: string): Promise<boolean> {
  using held = await holdOriginal(directory);
  return held === null;
}

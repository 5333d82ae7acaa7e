import { join } from "node:path";
import { pause, systemClock } from "../../core/clock.ts";
import { AttoError } from "../../core/errors.ts";
import { type Lease, tryLock } from "../../storage/lease.ts";
import { type CallContext, reading, type Vault } from "../context.ts";
import { isOpen, readBookkeeping } from "./bookkeeping.ts";
import { importWhole } from "./first_import.ts";
import { CANNOT_SEE_OURS, stillRunning } from "./problems.ts";
import { holdOriginal, isRunning } from "./running.ts";
import { stampOf } from "./stamp.ts";
import { type OriginalState, readOriginal } from "./state.ts";
import { takeNews } from "./take_news.ts";

const LOCK_FILE = "import.lock";
/** A keychain prompt and a very long journal fit in this. */
const LOCK_LIMIT_MS = 120_000;

/** Imports the original's profile, or takes in its news. Returns the stamp that is now dealt with, if it is settled. */
export async function takeIn(vault: Vault, notify: (message: string) => void): Promise<string | null> {
  const { directory } = vault;
  const ctx: CallContext = { vault, principal: { actor: "owner", client: "import" } };
  // Our own processes take turns, or each would take the other's hold on the original for the original itself.
  using _turn = await awaitTurn(directory);
  const { wallet, books } = await reading(ctx, async ({ profile, sql }) => ({
    wallet: profile.wallet,
    books: await readBookkeeping(sql),
  }));
  if (books?.stamp === stampOf(directory).text) return books.stamp;
  using hold = wallet ? null : await holdOriginal(directory);
  if (!wallet && !hold) throw stillRunning();
  const state = await readOriginal(directory);

  if (wallet?.publicKey === state.publicKey) {
    if (hasUnbuiltPayment(state) && await isRunning(directory)) throw payingThere();
    const known = books?.publicKey === state.publicKey ? books : null;
    await takeNews(ctx, state, known);
    if (state.records.length !== known?.journal.length) notify(CANNOT_SEE_OURS);
  } else if (!wallet && (state.publicKey || state.resetPending || !books)) {
    await importWhole(ctx, state);
    if (state.publicKey) notify(describeImport(state));
  }
  return state.stamp.settled ? state.stamp.text : null;
}

function describeImport({ records }: OriginalState): string {
  const count = records.filter(isOpen).length;
  const unfinished =
    ` Unfinished payments came with it: ${count}. Each holds its account until it is sent again with its ID, ` +
    "or you run `atto-mcp journal cancel ID`.";
  return `Imported the wallet in this directory. ${CANNOT_SEE_OURS}${count > 0 ? unfinished : ""}`;
}

/** Until a payment has its block, each program could build one of its own, and both could confirm. */
function hasUnbuiltPayment({ records }: OriginalState): boolean {
  return records.some((record) => isOpen(record) && record.hash === undefined);
}

function payingThere(): AttoError {
  const message = "@attocash/mcp is running on this directory, with a payment under way. Close it, then retry.";
  return new AttoError("WALLET_BUSY", message);
}

async function awaitTurn(directory: string): Promise<Lease> {
  for (const giveUpAt = performance.now() + LOCK_LIMIT_MS; performance.now() < giveUpAt;) {
    const lock = tryLock(join(directory, LOCK_FILE), "exclusive");
    if (lock) return lock;
    await pause(systemClock, 20);
  }
  throw new AttoError(
    "WALLET_BUSY",
    "Another atto-mcp process is still importing this profile. Retry when it is done.",
  );
}

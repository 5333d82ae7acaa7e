// Imports a profile of @attocash/mcp, "the original", once. Afterwards its files are never read again, and that
// program counts as any other wallet that has the phrase.

import { join } from "node:path";
import { delay, systemClock } from "../../core/clock.ts";
import { AttoError } from "../../core/errors.ts";
import { canonicalAddress } from "../../protocol/address.ts";
import type { Hex } from "../../protocol/hex.ts";
import { derivePrivateKey, phraseToSeed, publicKeyOf } from "../../protocol/keys.ts";
import { type Lease, tryLock } from "../../storage/lease.ts";
import { saveAddress } from "../accounts/addresses.ts";
import { createWallet } from "../accounts/create_wallet.ts";
import { labelKey } from "../accounts/labels.ts";
import { appendReceipt } from "../audit/receipts.ts";
import { changeProfile, currentProfile, type Owner, type Tx, type Vault, writing } from "../context.ts";
import { changedGrant } from "../db/grant_terms.ts";
import { saveCheckpoint } from "../db/notes.ts";
import { saveProposal } from "../grant/proposals.ts";
import { mergeSettings } from "../grant/settings.ts";
import { addSpending } from "../grant/spending.ts";
import { markImported } from "../invoices/numbering.ts";
import { saveBlock } from "../journal/blocks.ts";
import { type Payment, savePayment } from "../journal/payments.ts";
import { saveBinding } from "../journal/requests.ts";
import { readKeychain } from "../keys/keychain.ts";
import { convertJournal, isOpen } from "./convert.ts";
import { originalKeychainEntry } from "./original_entry.ts";
import { checking, holdOriginal, notImported, type OriginalState, readOriginal } from "./read_original.ts";

const LOCK_FILE = "import.lock";
/** A keychain prompt and a very long journal fit in this. */
const LOCK_LIMIT_MS = 120_000;

/** Fills a profile that has no wallet, in one transaction. Returns what to tell the owner, if a wallet came. */
export async function importOriginal(vault: Vault): Promise<string | undefined> {
  // One process of ours at a time, or each would take the other's hold on the original for the original itself.
  using _alone = await lockImport(vault.directory);
  if ((await currentProfile(vault)).wallet) return;
  using _stopped = holdOriginal(vault.directory);
  const state = await readOriginal(vault.directory);
  const wallet = await checkImport(vault.directory, state);
  // The owner approved this wallet and its grant in the original, and nobody may be here to ask.
  const owner: Owner = { vault, principal: { actor: "owner", client: "import" }, prove: () => Promise.resolve() };
  if (!wallet) {
    return await writing(owner, async (tx) => {
      // Any receipt shows that its settings came in before, or that the owner has since chosen others here.
      if (!await tx.sql.get("SELECT 1 FROM receipts LIMIT 1")) await saveState(tx, state, []);
      return undefined;
    });
  }
  const active = new Set(state.addresses.filter((saved) => saved.active).map(({ index }) => index));
  await createWallet(owner, { phrase: wallet.phrase, store: "keychain" }, async (tx, seed) => {
    for (const index of wallet.indexes) await saveAddress(tx, index, seed, active.has(index));
    await saveState(tx, state, wallet.payments);
    for (const block of wallet.blocks) await saveBlock(tx, block);
    await markImported(tx);
  });
  return describeImport(state);
}

/** All that an import checks before it writes. Null if the original has no wallet. */
export async function checkImport(directory: string, state: OriginalState, signal?: AbortSignal) {
  if (state.resetPending) {
    const advice = "Finish that with its own `atto wallet reset`, then start again.";
    throw notImported("WALLET_RESET_REQUIRED", "A reset of it was cut short.", advice);
  }
  if (!state.publicKey) return null;
  const { phrase, seed } = await readSecret(directory, state.publicKey, signal);
  return { phrase, ...convertJournal(state, seed) };
}

/** The phrase in the original's keychain entry, if it is that of the wallet whose index 0 is `publicKey`. */
async function readSecret(directory: string, publicKey: Hex, signal?: AbortSignal) {
  const entry = originalKeychainEntry(directory);
  const phrase = await readKeychain(entry, signal).catch((cause) => {
    if (!(cause instanceof AttoError)) throw cause;
    // The keychain's own advice, to use a key file instead, is no help with a phrase that is already in it.
    const advice = "Log in to the desktop and unlock the keychain, which on Linux needs secret-tool. Then start again.";
    throw notImported(cause.code, "The keychain that holds its phrase cannot be read.", advice, cause);
  });
  const seed = phrase && await phraseToSeed(phrase);
  if (seed && publicKeyOf(derivePrivateKey(seed, 0)) === publicKey) return { phrase, seed };
  throw notImported(
    phrase ? "WALLET_MISMATCH" : "WALLET_CREDENTIAL_MISSING",
    `The keychain entry with service "${entry.service}" and account ${entry.account} ` +
      (phrase ? "does not hold this wallet's phrase." : "is missing."),
    "The entry is named after the directory's path: if it was moved or is spelled differently, use the old path. " +
      "Otherwise put the recovery phrase back in that entry, or import the phrase into another profile with " +
      "--profile NAME.",
  );
}

async function saveState(tx: Tx, state: OriginalState, payments: Payment[]): Promise<void> {
  await saveSettings(tx, state);
  await savePayments(tx, state, payments);
  await appendReceipt(tx, "original.imported", { payments: payments.length, ...tx.profile.grant });
}

async function saveSettings(tx: Tx, state: OriginalState): Promise<void> {
  const { profile, now, sql } = tx;
  const grant = { ...profile.grant, ...state.grant };
  await changeProfile(tx, {
    settings: checking(() => mergeSettings(profile.settings, state.settings ?? {})),
    grant,
    flags: { revision: state.revision, terms: state.terms ?? profile.flags.terms },
  });
  const { proposal } = state;
  // A proposal that was made in this profile refers to a revision of the grant that the import has replaced.
  await sql.run("DELETE FROM proposal");
  if (proposal) await saveProposal(tx, { ...proposal, ...checking(() => changedGrant(grant, proposal, now)) });
  for (const [digest, heights] of state.checkpoints) await saveCheckpoint(sql, digest, heights);
  // Labels that the original tells apart may compare alike here. All are kept, and paying by such a name is refused
  // until the owner renames one.
  for (const [network, labels] of state.labels) {
    for (const { address, label } of labels) {
      await sql.run(
        "REPLACE INTO labels (network, address, label, label_key, set_by) VALUES (?, ?, ?, ?, 'owner')",
        network,
        checking(() => canonicalAddress(address)),
        label,
        labelKey(label),
      );
    }
  }
}

async function savePayments(tx: Tx, { bindings }: OriginalState, payments: Payment[]): Promise<void> {
  // An approval that was given here for a request ID must not pass to what the original meant by that ID.
  await tx.sql.script("DELETE FROM approvals; DELETE FROM requests");
  const unpaid = new Map(bindings);
  for (const payment of payments) {
    const { requestId, network, destination, label } = payment;
    await saveBinding(tx, requestId, { network, address: destination, label });
    await savePayment(tx, payment);
    unpaid.delete(requestId);
  }
  for (const [requestId, binding] of unpaid) await saveBinding(tx, requestId, binding);
  // Oldest first, so that each running total is written once.
  const published = payments.filter(({ status }) => status === "published");
  for (const payment of published.sort((a, b) => a.publishedAt! - b.publishedAt!)) {
    await addSpending(tx, payment, payment.publishedAt!);
  }
}

function describeImport({ records }: OriginalState): string {
  const count = records.filter(isOpen).length;
  const unfinished =
    ` Unfinished payments came with it: ${count}. Each holds its account until it is sent again with its ID, ` +
    "or you run `atto-mcp journal cancel ID`.";
  return "Imported the wallet in this directory. @attocash/mcp and `atto` cannot see payments made here, and a " +
    `payment that they make pauses the agents here. Stop using them on this wallet.${count > 0 ? unfinished : ""}`;
}

async function lockImport(directory: string): Promise<Lease> {
  for (const giveUpAt = performance.now() + LOCK_LIMIT_MS; performance.now() < giveUpAt;) {
    const lock = tryLock(join(directory, LOCK_FILE), "exclusive");
    if (lock) return lock;
    await delay(systemClock, 20);
  }
  throw new AttoError(
    "WALLET_BUSY",
    "Another atto-mcp process is still importing this profile. Retry when it is done.",
  );
}

/**
 * Hands the phrase from `atto-mcp unlock` to the profile's running servers, through files that only the user can
 * reach. No address exists for another user to connect to or take over, and neither side needs the network.
 *
 *   unlock/SERVER.lock             locked while that server lives
 *   unlock/SERVER/SENDER.letter    the phrase, encrypted to SERVER; both names are X25519 public keys
 *   unlock/SERVER/SENDER.accepted  the answer, or SENDER.refused
 */
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { deadline, delay, systemClock } from "../../core/clock.ts";
import { AttoError } from "../../core/errors.ts";
import { type Hex, isHex } from "../../protocol/hex.ts";
import { discard, ensurePrivateDirectory, readSmallFile, writePrivateFile } from "../../storage/private_file.ts";
import { tryLock } from "../../storage/lease.ts";
import { closeLetter, generateLetterKeys, type LetterKeys, openLetter } from "./unlock_letter.ts";

const UNLOCK_DIRECTORY = "unlock";
const LETTER_NAME = /^([0-9A-F]{64})\.letter$/;
const LETTER_LIMIT_BYTES = 4096;
const COLLECT_EVERY_MS = 250;
const ANSWER_POLL_MS = 20;
const ANSWER_LIMIT_MS = 10_000;

type OnUnlock = (phrase: string) => Promise<void>;

/** `onUnlock` checks that the phrase is this wallet's, and throws to refuse it. Listening keeps no process alive. */
export async function listenForUnlock(directory: string, onUnlock: OnUnlock): Promise<{ close(): void }> {
  const root = join(directory, UNLOCK_DIRECTORY);
  ensurePrivateDirectory(root);
  removeDeadServers(root);
  const keys = await generateLetterKeys();
  const mailbox = join(root, keys.publicKey);
  // The lock comes first, so a mailbox without one is always a dead server's.
  const alive = tryLock(`${mailbox}.lock`, "exclusive");
  ensurePrivateDirectory(mailbox);
  const closed = new AbortController();
  const collect = collector(mailbox, keys, onUnlock, closed.signal);
  const timer = setInterval(collect, COLLECT_EVERY_MS);
  Deno.unrefTimer(timer);
  return {
    close() {
      closed.abort();
      clearInterval(timer);
      alive?.release();
      removeMailbox(mailbox);
    },
  };
}

/** How many of the profile's running servers took the phrase. One that does not answer in time is not counted. */
export async function sendUnlock(directory: string, phrase: string, limitMs = ANSWER_LIMIT_MS): Promise<number> {
  const root = join(directory, UNLOCK_DIRECTORY);
  if (!existsSync(root)) return 0;
  removeDeadServers(root);
  const answers = await Promise.all(servers(root).map((server) => deliver(root, server, phrase, limitMs)));
  return answers.filter(Boolean).length;
}

/** Whether a running server depends on `unlock` for its key. */
export function isAnyListening(directory: string): boolean {
  const root = join(directory, UNLOCK_DIRECTORY);
  return existsSync(root) && readdirSync(root).filter((name) => name.endsWith(".lock")).some((name) => {
    using unheld = tryLock(join(root, name), "shared");
    return !unheld;
  });
}

async function deliver(root: string, server: Hex, phrase: string, limitMs: number): Promise<boolean> {
  using limit = deadline(systemClock, limitMs);
  const mailbox = join(root, server);
  const { sender, bytes } = await closeLetter({ phrase, expiresAt: systemClock.now() + limitMs }, server);
  const file = (kind: string) => join(mailbox, `${sender}.${kind}`);
  try {
    writePrivateFile(file("letter"), bytes);
    while (!existsSync(file("accepted"))) {
      if (limit.signal.aborted || existsSync(file("refused")) || !existsSync(mailbox)) return false;
      await delay(systemClock, ANSWER_POLL_MS, limit.signal);
    }
    return true;
  } catch (error) {
    if (existsSync(mailbox)) throw error;
    return false;
  } finally {
    for (const kind of ["letter", "accepted", "refused"]) discard(file(kind));
  }
}

function collector(mailbox: string, keys: LetterKeys, onUnlock: OnUnlock, closed: AbortSignal): () => Promise<void> {
  // A copy of a letter must not unlock again after a lock: each works once, and only while its sender waits.
  const expiryOfUsed = new Map<Hex, number>();
  const accept = async (sender: Hex, path: string) => {
    const { phrase, expiresAt } = await openLetter(readSmallFile(path, LETTER_LIMIT_BYTES)!, sender, keys);
    const now = systemClock.now();
    for (const [used, expiry] of expiryOfUsed) if (expiry < now) expiryOfUsed.delete(used);
    if (closed.aborted || expiresAt < now || expiryOfUsed.has(sender)) return false;
    await onUnlock(phrase);
    expiryOfUsed.set(sender, expiresAt);
    return true;
  };
  let isCollecting = false;
  return async () => {
    if (isCollecting) return;
    isCollecting = true;
    try {
      for (const { name } of [...Deno.readDirSync(mailbox)]) {
        const sender = LETTER_NAME.exec(name)?.[1];
        if (!sender) continue;
        const isAccepted = await accept(sender, join(mailbox, name)).catch(() => false);
        discard(join(mailbox, name));
        writePrivateFile(join(mailbox, `${sender}.${isAccepted ? "accepted" : "refused"}`), new Uint8Array());
      }
    } catch {
      // The mailbox is gone or the disk is full. The sender gets no answer and reports that.
    } finally {
      isCollecting = false;
    }
  };
}

/** Whoever could add a mailbox would be sent the phrase, so the directory must be the user's alone. */
function servers(root: string): Hex[] {
  const { isDirectory, uid, mode } = Deno.lstatSync(root);
  if (!isDirectory || (Deno.build.os !== "windows" && (uid !== Deno.uid() || mode! & 0o077))) {
    throw new AttoError(
      "PROFILE_ACCESS_DENIED",
      `${root} must be a directory that only you can open. Delete it, restart the servers and unlock as their user.`,
    );
  }
  return [...Deno.readDirSync(root)].filter((entry) => entry.isDirectory && isHex(entry.name, 32)).map(({ name }) =>
    name
  );
}

function removeDeadServers(root: string): void {
  for (const server of servers(root)) {
    const unheld = tryLock(join(root, `${server}.lock`), "shared");
    unheld?.release();
    if (unheld) removeMailbox(join(root, server));
  }
}

function removeMailbox(mailbox: string): void {
  discard(mailbox);
  discard(`${mailbox}.lock`);
}

import { deadline, systemClock } from "../../core/clock.ts";
import { AttoError } from "../../core/errors.ts";
import {
  type KeychainBackend,
  type KeychainDescription,
  type KeychainEntry,
  keychainFailure,
} from "./keychain_backend.ts";

/** Long enough to answer the system's prompt, short enough for a tool call to answer too. */
const TIMEOUT_MS = 30_000;
const NATIVE_BACKEND = ({ darwin: "macos-keychain", windows: "windows-credential-manager" } as const)[
  Deno.build.os as "darwin" | "windows"
];

/** The phrase, or null if the keychain answered and has none. A signal can only shorten the time limit. */
export function readKeychain(entry: KeychainEntry, signal?: AbortSignal): Promise<string | null> {
  return withKeychain(signal, (backend, limit) => backend.read(entry, limit));
}

/** Stores the phrase in place of any other, and reads it back. */
export function writeKeychain(entry: KeychainEntry, phrase: string, signal?: AbortSignal): Promise<void> {
  return withKeychain(signal, async (backend, limit) => {
    await backend.write(entry, phrase, limit);
    if (await backend.read(entry, limit) !== phrase) throw keychainFailure("not-kept");
  });
}

/** Resolves once the entry is known to be gone, also if there was none. */
export function deleteKeychain(entry: KeychainEntry, signal?: AbortSignal): Promise<void> {
  return withKeychain(signal, async (backend, limit) => {
    await backend.remove(entry, limit);
    if (await backend.read(entry, limit) !== null) throw keychainFailure("not-kept");
  });
}

/** What is installed and configured, without asking the keychain anything. */
export async function describeKeychain(): Promise<KeychainDescription> {
  return NATIVE_BACKEND ? { backend: NATIVE_BACKEND } : (await import("./secret_tool.ts")).describe();
}

async function withKeychain<T>(
  signal: AbortSignal | undefined,
  action: (backend: KeychainBackend, limit: AbortSignal) => Promise<T>,
): Promise<T> {
  using limit = deadline(systemClock, TIMEOUT_MS, signal);
  try {
    const { backend } = NATIVE_BACKEND ? await import("./native_keychain.ts") : await import("./secret_tool.ts");
    limit.signal.throwIfAborted();
    // A native call that waits on a prompt cannot be interrupted, so it is left behind.
    return await new Promise<T>((resolve, reject) => {
      limit.signal.addEventListener("abort", () => reject(limit.signal.reason));
      action(backend, limit.signal).then(resolve, reject);
    });
  } catch (error) {
    if (error instanceof AttoError) throw error;
    throw keychainFailure(limit.signal.aborted ? "timeout" : "failed", error);
  }
}

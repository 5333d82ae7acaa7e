import { AttoError } from "../../core/errors.ts";

// What each system's keychain must do, and how it fails.

export type KeychainEntry = { service: string; account: string };

export type KeychainBackend = {
  read(entry: KeychainEntry, signal: AbortSignal): Promise<string | null>;
  write(entry: KeychainEntry, phrase: string, signal: AbortSignal): Promise<void>;
  remove(entry: KeychainEntry, signal: AbortSignal): Promise<void>;
};

export type KeychainDescription =
  | { backend: "macos-keychain" | "windows-credential-manager" }
  | {
    backend: "secret-service";
    /** Where secret-tool is, or null if it is not installed. */
    executable: string | null;
    sessionBusAddressPresent: boolean;
    runtimeDirectoryPresent: boolean;
    configuredUserSocketFound: boolean;
  };

const ADVICE = {
  "tool-missing": "secret-tool is not installed. Install libsecret-tools (Debian, Ubuntu) or libsecret.",
  "no-session": "No desktop session was found. Log in to one, or pass on DBUS_SESSION_BUS_ADDRESS.",
  "locked": "It is locked. Unlock it, then retry.",
  "timeout": "It did not answer in time. Look for a prompt on the desktop, then retry.",
  "not-kept": "It did not keep the change. Check that it is unlocked, then retry.",
  "failed": "Check that it is running and unlocked, and run `atto-mcp doctor`.",
};

/** The `details.reason` of a SECRET_STORE_UNAVAILABLE. */
export type KeychainFailure = keyof typeof ADVICE;

export function keychainFailure(reason: KeychainFailure, cause?: unknown): AttoError {
  return new AttoError(
    "SECRET_STORE_UNAVAILABLE",
    `The system keychain is unavailable. ${ADVICE[reason]} On a server or in a container, create or import the ` +
      "wallet with `--store file` instead.",
    { details: { reason }, cause },
  );
}

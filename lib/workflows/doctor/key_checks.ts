import { causeOf } from "../../core/errors.ts";
import type { KeyFacts } from "../../vault/profile/key_facts.ts";
import { byRunning, type Check, fail, type Finding, named, pass, skip, warn } from "./check.ts";

type Keychain = KeyFacts & { store: "keychain" };
type KeyFile = KeyFacts & { store: "file" };

const FROM_PHRASE = "With the recovery phrase, `wallet import` brings the funds into another profile (--profile NAME).";
const USE_FILE = "A wallet that is made with `--store file` needs no keychain.";
const INSTALL = "Install libsecret-tools (Debian, Ubuntu) or libsecret.";

/** The code, cause and remedy for each way in which a keychain fails to answer. */
const UNAVAILABLE: Record<string, [code: string, cause: string, remedy: string]> = {
  "no-session": [
    "KEYRING_UNAVAILABLE",
    "No desktop session was found.",
    "Log in to a desktop, or pass DBUS_SESSION_BUS_ADDRESS to this program.",
  ],
  "locked": ["KEYRING_UNAVAILABLE", "The keychain is locked.", "Unlock it."],
  "timeout": ["KEYRING_TIMEOUT", "The keychain did not answer in time.", "Look for a prompt on the desktop."],
  "failed": ["KEYRING_UNAVAILABLE", "The keychain cannot be used.", "Check that it is running and unlocked."],
};

export function keyChecks(key: KeyFacts): Check[] {
  if (key.store === "keychain") return keychainChecks(key);
  const unused = skip(key.store === "file" ? "The key is in a key file." : "The playground's key is no secret.");
  const isLinux = Deno.build.os === "linux";
  return named({
    "keyring.backend": isLinux && unused,
    "keyring.environment": isLinux && unused,
    "keyring.credential": unused,
    "key.file": key.store === "file" && checkKeyFile(key),
  });
}

function keychainChecks(key: Keychain): Check[] {
  if (key.keychain.backend !== "secret-service") return named({ "keyring.credential": checkCredential(key) });
  const { backend: _backend, executable, ...evidence } = key.keychain;
  const bus = evidence.sessionBusAddressPresent
    ? "The environment names the session bus."
    : `The environment names no session bus, and the user's own ${
      evidence.configuredUserSocketFound ? "is used" : "was not found"
    }.`;
  return named({
    "keyring.backend": executable
      ? pass("KEYRING_BACKEND_FOUND", "secret-tool is installed.", { executable })
      : fail("SECRET_TOOL_MISSING", "secret-tool is not installed.", { steps: [INSTALL, USE_FILE] }),
    "keyring.environment": pass("KEYRING_ENVIRONMENT", bus, evidence),
    "keyring.credential": executable ? checkCredential(key) : skip("It needs secret-tool.", "KEYRING_BACKEND_REQUIRED"),
  });
}

function checkCredential({ found, failure, entry }: Keychain): Finding {
  if (failure) {
    const [code, cause, remedy] = UNAVAILABLE[`${failure.details?.reason}`] ?? UNAVAILABLE.failed!;
    return fail(code, cause, { steps: entry ? [remedy] : [remedy, USE_FILE] });
  }
  if (!entry) {
    const remedy = byRunning(["setup"], "Making or importing a wallet stores one.");
    return warn("KEYRING_CREDENTIAL_MISSING", "The keychain works, and holds no key for this profile yet.", remedy);
  }
  if (found === "matched") return pass("KEYRING_CREDENTIAL_MATCHED", "The keychain holds this wallet's key.");
  const steps = ["Run as the user who made the wallet, or restore that user's keychain from a backup.", FROM_PHRASE];
  if (found === "missing") {
    return fail("KEYRING_CREDENTIAL_MISSING", "The keychain has no key for this wallet.", { steps });
  }
  if (found === "invalid") return fail("KEYRING_CREDENTIAL_INVALID", "The keychain's entry is no phrase.", { steps });
  return fail("KEYRING_CREDENTIAL_MISMATCH", "The keychain's entry is another wallet's phrase.", { steps });
}

function checkKeyFile({ found, failure, path }: KeyFile): Finding {
  const evidence = { path };
  if (found === "matched") {
    return pass("KEY_FILE_MATCHED", "The key file opens, and holds this wallet's key.", evidence);
  }
  if (found === "sealed") {
    const message = "The key file is there, with a sound header. Without ATTO_PASSPHRASE_FILE it was not opened, " +
      "and a server needs `unlock`.";
    return pass("KEY_FILE_SEALED", message, evidence);
  }
  const restore = { steps: ["Put the key file back from a backup, readable by this user.", FROM_PHRASE] };
  if (!failure) return fail("KEY_FILE_MISMATCH", "The key file does not hold this wallet's key.", restore, evidence);
  const isPassphrase = failure.code === "WRONG_PASSPHRASE" || failure.code === "PASSPHRASE_FILE_INVALID";
  const passphrase =
    "Set ATTO_PASSPHRASE_FILE to the path of a readable file that holds only the key file's passphrase.";
  const codes: Record<string, string> = {
    WALLET_CREDENTIAL_MISSING: "KEY_FILE_MISSING",
    INVALID_STATE: "KEY_FILE_DAMAGED",
  };
  return fail(
    codes[failure.code] ?? failure.code,
    causeOf(failure.message),
    isPassphrase ? passphrase : restore,
    evidence,
  );
}

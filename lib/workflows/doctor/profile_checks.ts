import { causeOf, type Failure } from "../../core/errors.ts";
import type { Findings, ProfileFacts } from "../../vault/profile/inspect.ts";
import type { OriginalFacts } from "../../vault/profile/original_facts.ts";
import { checkBackups } from "./backup_checks.ts";
import { byRunning, type Check, fail, type Finding, named, pass, skip, warn } from "./check.ts";

const RECOVER = {
  steps: [
    "Keep every file in the directory: they hold the key or its name, and the record of what was paid.",
    "If wallet.sqlite was only moved, put it back. Never use an older copy: it has forgotten payments and revocations.",
    "Otherwise start another profile with --profile NAME: `wallet restore` takes a backup, and `wallet import` the phrase.",
  ],
};

const REMEDIES: Record<string, string> = {
  STATE_VERSION: "Upgrade atto-mcp.",
  WALLET_BUSY: "Resume or end the process that holds the database, then try again.",
  PROFILE_ACCESS_DENIED: "Check the path. Run as the user who owns it, or give that user the directory and its files.",
  CHECK_TIMEOUT: "Check that the disk or network share that holds the profile responds.",
};

export function unreadableProfile(failure: Failure): Finding {
  const remedy = failure.code === "NATIVE_MODULE_UNAVAILABLE" ? failure.message : REMEDIES[failure.code];
  return fail(failure.code, causeOf(failure.message), remedy ?? RECOVER);
}

export function profileChecks({ profile, modes, original, place, writeFailure, backups }: Findings): Check[] {
  return named({
    "profile": checkPlace(place, !!profile),
    "profile.writable": place !== "unmade" && place !== "missing" && checkWritable(writeFailure),
    "profile.permissions": modes && checkModes(modes),
    "profile.integrity": profile &&
      (profile.intact
        ? pass("DATABASE_INTACT", "The database passes its integrity check.")
        : fail("DATABASE_DAMAGED", "The database fails its integrity check.", RECOVER)),
    "profile.original": checkOriginal(original, !!profile?.publicKey),
    "profile.backups": backups && checkBackups(backups),
  });
}

function checkPlace(place: Findings["place"], hasProfile: boolean): Finding {
  if (place === "missing") {
    const remedy = byRunning(
      ["profiles", "list"],
      "Check the name, or make the profile with `setup`. This lists them:",
    );
    return warn("PROFILE_NOT_FOUND", "There is no profile of that name.", remedy);
  }
  if (place !== "app-folder") {
    return pass("PROFILE_READABLE", hasProfile ? "The profile can be read." : "There is no profile here yet.");
  }
  return warn(
    "PROFILE_IN_APP_FOLDER",
    "The profile is in a snap's or Flatpak's own folder. Other terminals do not find it, and an update may delete it.",
    "Close its MCP clients, move the directory to ~/.local/share/atto-mcp/profiles/, and run `connect` again.",
  );
}

function checkWritable(failure?: Failure): Finding {
  if (!failure) return pass("PROFILE_WRITABLE", "The profile's disk takes writes and locks.");
  return fail("PROFILE_UNWRITABLE", "Nothing can be saved in the profile, so payments and `freeze` fail.", {
    steps: [failure.message, "Meanwhile `wallet backup` still shows the phrase, and `--to` saves it on another disk."],
  }, failure.details);
}

function checkModes({ directory, database }: NonNullable<Findings["modes"]>): Finding {
  const isPrivate = ((directory | (database ?? 0)) & 0o077) === 0;
  const evidence = {
    private: isPrivate,
    directoryMode: directory.toString(8),
    ...(database !== undefined && { databaseMode: database.toString(8) }),
  };
  if (isPrivate) return pass("PROFILE_PERMISSIONS_PRIVATE", "Only this user can open the profile.", evidence);
  const remedy = "Give the directory mode 700 and its files mode 600: `chmod -R go-rwx` on the directory does both.";
  return warn("PROFILE_PERMISSIONS_BROAD", "Other users have access to the profile's files.", remedy, evidence);
}

function checkOriginal(original: OriginalFacts, hasWallet: boolean): Finding | null {
  const files = "The @attocash/mcp profile in this directory";
  switch (original.state) {
    case "absent":
      return null;
    case "ignored": {
      const why = hasWallet ? "this profile has its wallet" : "a file named never-import is beside it";
      return pass("ORIGINAL_IGNORED", `${files} is not read, because ${why}.`);
    }
    case "empty":
      return pass("ORIGINAL_UNRELATED", `${files} has no wallet to import.`);
    case "unimported":
      return warn(
        "ORIGINAL_NOT_IMPORTED",
        `${files} is ready to be imported.`,
        byRunning(["wallet", "status"], "Start the server, or run any command that opens the wallet."),
      );
    case "failing": {
      const { code, message, details } = original.failure;
      return fail(
        code,
        `${files} cannot be imported. ${details?.problem ?? ""}`.trim(),
        `${details?.advice ?? message}`,
      );
    }
  }
}

/** `locked` is known only to a server. */
export function walletChecks(profile: ProfileFacts | null, isServer: boolean, locked?: boolean): Check[] {
  const hasWallet = !!profile?.publicKey;
  const initialization = hasWallet
    ? pass("WALLET_INITIALIZED", "The profile has a wallet.")
    : warn("WALLET_NOT_INITIALIZED", "There is no wallet yet.", byRunning(["setup"], "The owner makes one."));
  if (!profile) {
    const absent = skip("There is no profile yet.");
    return named({
      "wallet.initialization": initialization,
      "wallet.receiving": absent,
      "wallet.pendingPayments": absent,
    });
  }
  return named({
    "wallet.initialization": initialization,
    "wallet.reset": profile.resetPending &&
      fail("WALLET_RESET_REQUIRED", "A reset was cut short.", byRunning(["wallet", "reset"], "The owner finishes it.")),
    "wallet.recovery": profile.recoveryPending && fail(
      "RECOVERY_REQUIRED",
      "The wallet was restored, and signs nothing until it has found what was paid since the backup.",
      byRunning(["wallet", "recover"], "The owner finishes that."),
    ),
    "wallet.paused": profile.paused && fail(
      "WALLET_PAUSED",
      "Agents cannot spend: this profile was put back or copied, or the wallet has sent funds that it did not sign for.",
      byRunning(["resume"], "The owner sees what was found, and can resume."),
    ),
    "wallet.frozen": profile.frozen
      ? warn(
        "WALLET_FROZEN",
        "The wallet is frozen, so it signs nothing.",
        byRunning(["unfreeze"], "The owner can unfreeze it."),
      )
      : pass("WALLET_NOT_FROZEN", "The wallet is not frozen."),
    "wallet.locked": locked !== undefined &&
      (locked
        ? warn(
          "WALLET_LOCKED",
          "This server is locked, so it signs nothing.",
          byRunning(["unlock"], "The owner can unlock it."),
        )
        : pass("WALLET_NOT_LOCKED", "This server is not locked.")),
    "wallet.receiving": checkReceiving(profile, isServer),
    "wallet.activeAccounts": hasWallet && profile.activeAccounts === 0 &&
      warn("NO_ACTIVE_ACCOUNTS", "No address is active.", byRunning(["address", "activate", "0"], "Activate one.")),
    "wallet.mcpAccess": isServer && checkAccess(profile),
    "wallet.pendingPayments": checkPending(profile.unfinishedPayments),
    "usd.terms": profile.settings.network === "LIVE" && checkTerms(profile),
  });
}

function checkReceiving({ settings, activeAccounts, access, poolIndexes }: ProfileFacts, isServer: boolean): Finding {
  const enabled = settings.autoReceive;
  const state = !enabled ? "off" : access === "read-only" ? "on, but waits for receive or spend access" : "on";
  return pass("RECEIVING_CONFIGURATION", `Automatic receiving is ${state}. Active addresses: ${activeAccounts}.`, {
    enabled,
    activeAccounts,
    ...(isServer && { approvedMcpAccess: access, poolIndexes }),
  });
}

function checkAccess({ access }: ProfileFacts): Finding {
  if (access === "spend") return pass("MCP_SPENDING_APPROVED", "Agents may spend, within the limits.");
  if (access === "receive") return pass("MCP_RECEIVING_APPROVED", "Agents may receive, but not spend.");
  return pass("MCP_READ_ONLY", "Agents may only read. They can ask for more with limits_propose.");
}

function checkPending(count: number): Finding {
  if (count === 0) return pass("NO_PENDING_PAYMENTS", "No payment is unfinished.", { count });
  const step = "Send each again with the same request ID, or have the owner run `journal cancel ID`. This lists them:";
  return warn("PAYMENTS_UNFINISHED", `Unfinished payments: ${count}.`, byRunning(["wallet", "status"], step), {
    count,
  });
}

function checkTerms({ termsAccepted }: ProfileFacts): Finding {
  if (termsAccepted) return pass("USD_TERMS_ACCEPTED", "The terms for paying in USD are accepted.");
  const remedy = byRunning(
    ["terms", "show"],
    "Read and accept the terms, if you want that. Paying in ATTO needs none.",
  );
  return warn("USD_TERMS_REQUIRED", "Amounts cannot be stated in USD yet.", remedy);
}

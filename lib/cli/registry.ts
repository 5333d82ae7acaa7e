import type { Command } from "./command.ts";

type Load = () => Promise<{ commands: Command[] }>;

/** Hand-written commands, by the module that is loaded for them. The rest come from the tools' manifests. */
export const MODULES: [words: string[], load: Load][] = [
  [["setup"], () => import("./commands/setup.ts")],
  [
    [
      "wallet create",
      "wallet import",
      "wallet backup",
      "wallet configure",
      "wallet protect",
      "wallet store",
      "wallet reset",
    ],
    () => import("./commands/wallet.ts"),
  ],
  [["wallet status", "pool status", "account"], () => import("./commands/status.ts")],
  [["wallet recover", "wallet restore"], () => import("./commands/recovery.ts")],
  [["limits set", "limits clear", "pool configure"], () => import("./commands/limits.ts")],
  [["agents add", "agents list", "agents remove", "agents token"], () => import("./commands/agents.ts")],
  [["approve", "reject", "limits approve", "limits reject", "journal cancel"], () => import("./commands/decisions.ts")],
  [["freeze", "unfreeze", "lock", "unlock", "audit anchor"], () => import("./commands/controls.ts")],
  [["resume", "wallet shared"], () => import("./commands/pause.ts")],
  [["notify add", "notify list", "notify remove", "notify test"], () => import("./commands/notify.ts")],
  [["invoice create", "invoice refund", "address show"], () => import("./commands/invoices.ts")],
  [["export", "labels import", "labels export"], () => import("./commands/spreadsheets.ts")],
  [["doctor"], () => import("./commands/doctor.ts")],
  [["dashboard"], () => import("./commands/dashboard.ts")],
  [["connect", "disconnect"], () => import("./commands/connect.ts")],
  [["serve"], () => import("./commands/serve.ts")],
  [["facilitator"], () => import("./commands/facilitator.ts")],
  [["bridge"], () => import("./commands/bridge.ts")],
  [["backups schedule", "backups status", "backups off"], () => import("./commands/backups.ts")],
  [["demo"], () => import("./commands/demo.ts")],
  [["send"], () => import("./commands/send.ts")],
  [["send-batch"], () => import("./commands/send_batch.ts")],
  [["withdraw"], () => import("./commands/withdraw.ts")],
  [["fetch"], () => import("./commands/fetch.ts")],
  [["call", "operations"], () => import("./commands/call.ts")],
  [["watch"], () => import("./commands/watch.ts")],
  [["wallet receive"], () => import("./commands/receive.ts")],
  [["audit verify"], () => import("./commands/audit.ts")],
  [["work benchmark"], () => import("./commands/work.ts")],
  [["profiles list", "profiles default"], () => import("./commands/profiles.ts")],
  [["faucet"], () => import("./commands/playground.ts")],
];

import { GLOBAL_OPTIONS, SERVER_OPTIONS } from "./arguments.ts";
import type { Option, Passage } from "./command.ts";

export type Topic = { title: string; options?: Record<string, Option>; details: Passage[] };

/** What holds for every command, by the word after `atto-mcp help`. The reference opens with these. */
export const TOPICS: Record<string, Topic> = {
  "flags": {
    title: "Global flags",
    options: { ...GLOBAL_OPTIONS, ...SERVER_OPTIONS },
    details: [
      "Flags go anywhere on the line, and after `--` everything is an operand. Write a value that starts with a " +
      "dash as `--flag=-value`. An empty value is refused, except for a message, reason, memo or search.",
      "Results go to stdout. Prompts, progress and errors go to stderr. With `--json`, a result or an error is " +
      "one line on stdout, and an error is `{code, message, details?}`. Amounts are exact, times are UTC, and " +
      "addresses are never shortened.",
      "A command that a message tells you to run works as printed. It names the profile in use, and it gives " +
      "the program's full path unless the name atto-mcp on your `PATH` leads to this program.",
    ],
  },
  "paths": {
    title: "Profiles and paths",
    details: [
      "A profile is a directory that holds one wallet, its limits and its records. Without `--data-dir`, " +
      "`--profile` or `--playground`, the default profile is used. Only `setup`, `facilitator`, `wallet " +
      "create`, `wallet import`, `wallet restore` and `wallet configure` create a profile. Anywhere else, an " +
      "unknown `--profile` fails with `PROFILE_NOT_FOUND`.",
      "In a path, a leading `~`, `$HOME`, `${HOME}` or `%USERPROFILE%` means your home. Any other unexpanded " +
      "variable is refused. So are UNC paths (map a drive letter instead), and paths under `/dev`, `/proc` and " +
      "`/sys` (use `/run` or `$XDG_RUNTIME_DIR` instead).",
    ],
  },
  "rights": {
    title: "Rights",
    details: [
      "A command is on a terminal when both stdin and stderr are one.",
      "On a terminal, a command has the owner's rights, and reads every agent's records. It asks for the " +
      "owner's passphrase, if one is set, before the changes that `wallet protect` lists. Only a typed `yes` " +
      "confirms a question. Caps, budgets, the allowlist, the pace and a freeze bind the owner's `send` too, " +
      "but not `withdraw`.",
      "Off a terminal, a command has the rights of the agent `default`, and one that is for the owner only " +
      "fails with `TERMINAL_REQUIRED`. `call` and `fetch` have an agent's rights even on a terminal, and " +
      "`preview` shows what an agent's payment would meet.",
      "On a command that reads records, `--agent NAME` keeps to that agent's. Without it, `labels` shows those of " +
      "`default`. Every agent can use the labels that the owner set. The flag is not a login: whoever can open the " +
      "profile can act as any agent.",
    ],
  },
  "ids": {
    title: "IDs",
    details: [
      "To the owner, a named agent's IDs and budgets are `NAME::ID`, as in `research::payment-1`. With `--agent " +
      "NAME`, give the ID alone.",
      "`approve`, `reject`, `journal show`, `journal cancel`, `invoice show` and `invoice cancel` accept the " +
      "start of an ID, if only one ID starts that way. A whole ID always means itself. Off a terminal only a " +
      "UUID can be shortened, to 4 characters or more, so a script that asks about `order-1` is never told " +
      "about `order-12`.",
    ],
  },
  "quoting": {
    title: "Text written by others",
    details: [
      "A name, reason or memo may have been written by an agent, a payer or a public directory. It is shown in " +
      "colour between `⟦` and `⟧`, which it cannot contain. Padding is reduced to one space, and each further " +
      "line starts with `│`. Characters that hide or reorder text are spelled out, such as `\\u{202e}`. Ordinary " +
      "writing in any script, and emoji, are shown as written.",
      "A review warns when a name differs from another address's name only by look-alike characters, case, " +
      "accents, spaces or punctuation. The wallet's own addresses, including those of invoices, are marked " +
      "`this wallet`.",
    ],
  },
  "exit-codes": {
    title: "Exit codes",
    details: [
      "The exit code is 0 after a success, and also when the reader of the output closes the pipe. It is 0 when " +
      "Ctrl+C ends a command that runs until it is stopped, such as `watch`, `dashboard` or `serve`.",
      "It is 1 after any error, including a cancelled command. It is also 1 when a command ran but its answer " +
      "is bad news:",
      {
        "`doctor`": "A check failed. Warnings alone give 0",
        "`audit verify`, `message verify`": "What it checked is invalid",
        "`receive-all`": "It stopped at a failure",
        "`withdraw --all`": "Some funds were left behind",
        "`send-batch`": "A row was left unpaid",
        "`fetch`": "The status is 400 or above, or the body is incomplete",
        "`journal cancel`": "The payment was confirmed first",
        "`backups status`": "The last run failed",
        "`notify test`": "A test failed, or none could be sent",
      },
    ],
  },
  "environment": {
    title: "Environment variables",
    details: [
      {
        "`ATTO_PASSPHRASE_FILE`": "A file that holds the key file's passphrase. The owner's passphrase is only " +
          "ever typed",
        "`ATTO_TOKEN`, `ATTO_TOKEN_FILE`": "An agent's token, or a file that holds it, for `connect --url` and " +
          "`bridge`",
        "`ATTO_NO_DESKTOP`": "This process shows no desktop notifications",
        "`XDG_DATA_HOME`, `LOCALAPPDATA`": "Where named profiles and the playground are kept, on Linux and on " +
          "Windows",
        "`XDG_STATE_HOME`": "Where each profile's newest receipt is noted, so that a rollback is noticed (default " +
          "`~/.local/state`)",
        "`HTTPS_PROXY`, `HTTP_PROXY`": "A proxy for every host except loopback and those in `NO_PROXY`",
        "`NODE_EXTRA_CA_CERTS`": "A PEM file of certificate authorities to trust, besides Mozilla's and the " +
          "system's",
        "`DENO_TLS_CA_STORE`": "`mozilla` leaves out the system's authorities",
        "`NO_COLOR`": "No colour. There is none off a terminal anyway",
        "`ATTO_PROJECTIONS_URL`": "For tests: a server on 127.0.0.1 for prices and the public directory",
      },
      "`XDG_DATA_HOME` is ignored when it is relative or inside a snap's or Flatpak's folder, unless the wallet " +
      "is already there. With a wallet in both places, commands fail with `PROFILE_CONFLICT`.",
    ],
  },
};

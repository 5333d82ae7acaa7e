import { once } from "node:events";
import { LINK_LIFE_MS } from "../../dashboard/login.ts";
import type { CallTool } from "../../dashboard/chain.ts";
import type { Host } from "../../dashboard/session.ts";
import type { LimitFields } from "../../dashboard/requests.ts";
import { startDashboard } from "../../dashboard/dashboard.ts";
import { openBrowser } from "../../dashboard/open_browser.ts";
import { MINUTE_MS } from "../../core/clock.ts";
import { AttoError, fromFailure } from "../../core/errors.ts";
import type { Result } from "../../tools/types.ts";
import { currentProfile, type Owner, requireWallet } from "../../vault/owner_api.ts";
import { usageError } from "../arguments.ts";
import type { Command } from "../command.ts";
import type { Context } from "../context.ts";
import { bold, dim, yellow } from "../layout.ts";
import { limitsFromFlags } from "../review/limit_flags.ts";
import { wholeNumber } from "../tool_input.ts";

const MAX_PORT = 65_535;

export const commands: Command[] = [{
  words: "dashboard",
  ownerOnly: true,
  summary: "See and approve what agents do, in your browser",
  details: [
    "It serves a page on 127.0.0.1 until Ctrl+C. The link works once, within 10 minutes, and the terminal " +
    "reports its use and any second attempt. If a confined browser, such as a snap, does not open it, paste " +
    "the printed link. Over SSH, forward a port to the same number, and give `--no-open` and `--port`. The " +
    "page has four screens:",
    {
      "Overview": "What needs attention or waits for your decision, the balance, 30 days of spending, recent " +
        "payments, limits, open invoices, an address to fund, and the state of the audit and of the " +
        "checks of `doctor`. Its buttons approve, reject, freeze, lock and resume",
      "Payments": "A search by name, address, reason, status, sender and date, with a total and a CSV export. An " +
        "unfinished payment can be tried again or cancelled",
      "Agents": "Each agent's use of its limits, a form that takes the values of `limits set` in ATTO, " +
        "and where notifications go",
      "Invoices": "Creating, cancelling and refunding invoices, and each one's QR code and payments",
    },
    "Only the terminal adds or removes an agent, changes the pool, or adds an ntfy topic with buttons or a " +
    "token. In the page, the word `unlimited` is also needed when every cap is at least a thousand times the " +
    "balance.",
    "The owner's passphrase, if one is set, is asked at the start, and again in the page to loosen a limit, " +
    "resume, refund, or add or remove a notification destination. A key file's passphrase is asked for whatever " +
    "needs the key, unless `ATTO_PASSPHRASE_FILE` is set.",
    "The page updates by itself, loads nothing from outside, and works while the node is down. Times are the " +
    "browser's, and dollars are at the latest known price, even for old payments. It needs Chrome 123, Firefox " +
    "120, Safari 17.5 or later.",
  ],
  options: {
    open: { help: "Open the browser; --no-open only prints the link", negatable: true },
    port: { value: "PORT", help: "Listen on this port of 127.0.0.1, so that an SSH forward can stay the same" },
  },
  examples: ["dashboard", "dashboard --no-open --port 7300"],
  run: runDashboard,
}];

async function runDashboard(context: Context) {
  const port = wholeNumber(context.text("port") ?? "0", "port");
  if (port > MAX_PORT) throw usageError(`--port is at most ${MAX_PORT}.`, "port");
  const owner = await admitOwner(context);
  using linkFile = new DisposableStack();
  const told = new Set<string>();
  const onLink = (use: keyof typeof NEWS) => {
    linkFile.dispose();
    if (!told.has(use)) console.error(NEWS[use]);
    told.add(use);
  };
  await using dashboard = await startDashboard(hostOf(context, owner), { port, onLink }).catch((error) => {
    const isRefused = error instanceof Deno.errors.AddrInUse || error instanceof Deno.errors.PermissionDenied;
    throw isRefused ? usageError(`Port ${port} is in use, or is not yours to use. Choose another.`, "port") : error;
  });
  // The sandbox starts after the listener, because starting it takes this thread's network away. If it fails to start,
  // the page says so.
  await context.session().catch(() => {});
  const isOpening = context.options.open !== false && linkFile.use(openBrowser(dashboard.link));
  console.error(`${isOpening ? "If your browser does not open the dashboard, use" : "Open"} this link:\n`);
  console.error(`  ${bold(dashboard.link)}\n`);
  console.error(dim(`It works once, within ${LINK_LIFE_MS / MINUTE_MS} minutes. Press Ctrl-C to end the session.`));
  if (!context.signal.aborted) await once(context.signal, "abort");
  return { result: { opened: told.has("opened") }, text: "The dashboard's session has ended." };
}

const NEWS = {
  opened: "The dashboard is open.",
  reused: yellow("The link was tried again, and refused. If the open page is not yours, press Ctrl-C now."),
};

/** `owner.prove` comes first wherever the context would otherwise ask the terminal for a changed passphrase. */
function hostOf(context: Context, owner: Owner): Host {
  const sandbox = async () => (await context.session()).sandbox;
  return {
    owner,
    signal: context.signal,
    call: quietCalls(context),
    callAsOwner: (name, input) => owner.prove().then(() => context.callAsOwner(name, input)),
    permit: (permit) => owner.prove().then(() => context.permit(permit)),
    payApproved: async (number) => await (await sandbox()).payApproved(number),
    settleCancel: async (requestId) => await (await sandbox()).settleCancel(requestId),
    async parseLimits(fields, grant) {
      const flags = { options: flagsOf(fields), owner: () => Promise.resolve(owner) };
      return await limitsFromFlags(flags, grant, owner.vault.clock.now());
    },
  };
}

function flagsOf({ budget, "confirm-in-client": inClient, ...fields }: LimitFields): Context["options"] {
  const budgets = budget?.split("\n").filter((line) => line.trim());
  return { ...fields, budget: budgets, "confirm-in-client": inClient === undefined ? undefined : inClient === "yes" };
}

/** Without the terminal's remarks about a slow node, which the page reports. */
function quietCalls(context: Context): CallTool {
  return async (name, input) => {
    const outcome = await (await context.session()).call(name, input, { signal: context.signal });
    if ("error" in outcome) throw fromFailure(outcome.error);
    return outcome.result as Result<typeof name>;
  };
}

/** Nobody watches the terminal once the page is open, so a passphrase that is set or changed later is not asked for. */
async function admitOwner(context: Context): Promise<Owner> {
  const { vault, prove } = await context.owner();
  const profile = await currentProfile(vault);
  requireWallet(profile);
  await prove();
  return {
    vault,
    principal: { actor: "owner", client: "dashboard" },
    async prove() {
      if ((await currentProfile(vault)).flags.ownerPassphraseHash === profile.flags.ownerPassphraseHash) return;
      throw new AttoError("WRONG_PASSPHRASE", "The owner's passphrase has changed. Run `atto-mcp dashboard` again.");
    },
  };
}

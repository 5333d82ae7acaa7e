import { once } from "node:events";
import { LINK_LIFE_MS } from "../../dashboard/login.ts";
import type { CallTool } from "../../dashboard/chain.ts";
import { startDashboard } from "../../dashboard/dashboard.ts";
import { openBrowser } from "../../dashboard/open_browser.ts";
import { MINUTE_MS } from "../../core/clock.ts";
import { AttoError, fromFailure } from "../../core/errors.ts";
import type { Result } from "../../tools/types.ts";
import { currentProfile, type Owner, requireWallet } from "../../vault/owner_api.ts";
import type { Command } from "../command.ts";
import type { Context } from "../context.ts";
import { bold, dim, yellow } from "../layout.ts";

export const commands: Command[] = [{
  words: "dashboard",
  summary: "See and approve what agents do, in your browser",
  options: { open: { help: "Open the browser; --no-open only prints the link", negatable: true } },
  examples: ["dashboard", "dashboard --no-open"],
  run: runDashboard,
}];

async function runDashboard(context: Context) {
  const owner = await admitOwner(context);
  using linkFile = new DisposableStack();
  const told = new Set<string>();
  const pay = async (number: number) => await (await context.session()).sandbox.payApproved(number);
  await using dashboard = await startDashboard(owner, quietCalls(context), pay, (use) => {
    linkFile.dispose();
    if (!told.has(use)) console.error(NEWS[use]);
    told.add(use);
  });
  // Only now, since it takes this thread's network away. The page reports a failure to start.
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

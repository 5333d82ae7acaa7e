import { readLock } from "../../vault/owner_api.ts";
import type { Command } from "../command.ts";
import { grammarOf, inputOf, specOf } from "../tool_input.ts";
import { statusView } from "../views/wallet.ts";

const SPEC = specOf("wallet status");

export const commands: Command[] = [{
  ...grammarOf(SPEC),
  async run(context) {
    const status = await context.call("wallet_status", inputOf(SPEC, context));
    // The tool tells whether this process is locked, but the owner asks about the servers.
    const lock = await readLock({ vault: await context.vault(), principal: context.principal });
    return { result: { ...status, locked: lock === "locked" }, text: statusView(status, lock) };
  },
}];

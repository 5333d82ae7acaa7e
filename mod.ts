/**
 * A wallet in your own Deno program: the same tools, limits and journal as the server, with an agent's rights.
 * Everything runs in the calling thread with its permissions, so there is no sandbox.
 *
 * @example
 * await using wallet = await openWallet({ playground: true });
 * const { total } = await wallet.call("balances_get", {});
 *
 * @module
 */

import { fromFailure } from "./lib/core/errors.ts";
import { createHost } from "./lib/runtime/host.ts";
import { createSandboxApi } from "./lib/runtime/sandbox_api.ts";
import { openProfile } from "./lib/runtime/open_profile.ts";
import { openEndpoints } from "./lib/runtime/endpoints.ts";
import { sessionDepsOf } from "./lib/runtime/session.ts";
import type { Input, Result, ToolName } from "./lib/tools/types.ts";
import { budgetName } from "./lib/vault/grant/budgets.ts";
import type { ProfileChoice } from "./lib/storage/profile_paths.ts";

export { AttoError } from "./lib/core/errors.ts";
export type { Input, Result, ToolName };

export type WalletOptions = ProfileChoice & {
  /** Names your program in the audit. */
  client?: string;
  /** Holds every payment to this budget. */
  budget?: string;
  /** Also does what a server does by itself: receive, and keep work ready. */
  background?: boolean;
};

export type EmbeddedWallet = AsyncDisposable & {
  /** Resolves with the tool's result, or throws an `AttoError` with its code. Inputs with defaults may be left out. */
  call<Name extends ToolName>(name: Name, input?: Partial<Input<Name>>): Promise<Result<Name>>;
  close(): Promise<void>;
};

export async function openWallet(options: WalletOptions = {}): Promise<EmbeddedWallet> {
  const { client = "library", budget, background = false, ...choice } = options;
  await using opening = new AsyncDisposableStack();
  const vault = opening.use(await openProfile(choice));
  const principal = { actor: "agent", client, budget: budget === undefined ? undefined : budgetName(budget) } as const;
  const { profile, api, awaitsFunds = false } = await sessionDepsOf({ vault, principal: { ...principal } });
  const { endpoints } = opening.adopt(await openEndpoints(vault.directory, profile), ({ close }) => close());
  const { host } = opening.adopt(createHost(vault.directory), ({ close }) => close());
  const config = { settings: profile.settings, endpoints, front: "cli", awaitsFunds } as const;
  const sandbox = opening.adopt(
    createSandboxApi(config, { vault: await api, host, notice() {} }),
    ({ close }) => close(),
  );
  if (background) sandbox.startBackground();

  const opened = opening.move();
  let calls = 0;
  return {
    async call<Name extends ToolName>(name: Name, input = {}) {
      const outcome = await sandbox.call(++calls, client, name, input);
      if ("error" in outcome) throw fromFailure(outcome.error);
      return outcome.result as Result<Name>;
    },
    close: () => opened.disposeAsync(),
    [Symbol.asyncDispose]: () => opened.disposeAsync(),
  };
}

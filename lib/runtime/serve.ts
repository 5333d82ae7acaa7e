import { deadline, systemClock, untilAborted } from "../core/clock.ts";
import { AttoError } from "../core/errors.ts";
import { parseToolSet } from "../tools/tool_sets.ts";
import { budgetName } from "../vault/grant/budgets.ts";
import { newProfile } from "../vault/db/profile_row.ts";
import { type ProfileChoice, profileFlags, resolveProfile } from "../storage/profile_paths.ts";
import type { Vault } from "../vault/context.ts";
import { openProfile } from "./open_profile.ts";
import { type Session, startOn, startSession } from "./session.ts";
import { STOP_SIGNALS } from "./signals.ts";

/** Whatever is still unfinished then is on disk, and the next call or process finishes it. */
const SHUTDOWN_LIMIT_MS = 1300;

const notify = (message: string) => console.error(`atto-mcp: ${message}`);

/** Serves MCP on stdin and stdout until the client goes or a signal arrives. The caller then ends the process. */
export async function serve(
  choice: ProfileChoice,
  options: { budget?: string; tools?: string; background?: boolean } = {},
): Promise<void> {
  const stopped = new Promise<void>((resolve) => STOP_SIGNALS.forEach((name) => Deno.addSignalListener(name, resolve)));
  const directory = resolveProfile(choice);
  const budget = options.budget === undefined ? undefined : budgetName(options.budget);
  const serving = {
    front: "mcp",
    profileFlags: profileFlags(choice),
    toolSet: parseToolSet(options.tools),
    background: options.background,
  } as const;
  const cleanUps: (() => unknown)[] = [];
  let session: Session;
  try {
    const vault = await openProfile(choice, { notify });
    cleanUps.push(vault.close);
    session = await startSession({ vault, principal: { actor: "agent", client: "", budget } }, serving);
    cleanUps.unshift(acceptUnlock(vault));
  } catch (error) {
    if (!(error instanceof AttoError)) throw error;
    // A client hides a server's last words, so it starts anyway: each tool gives this error, and doctor explains it.
    notify(error.message);
    session = await startOn({ directory, profile: newProfile(), client: "", api: Promise.reject(error) }, serving);
  }
  await Promise.race([session.sandbox.ended(), stopped]);
  using patience = deadline(systemClock, SHUTDOWN_LIMIT_MS);
  const closing = session.close().finally(() => Promise.allSettled(cleanUps.map((cleanUp) => cleanUp())));
  await Promise.race([closing, untilAborted(patience.signal)]);
}

/** Listens for `unlock` once this server has a key that needs it, which the owner may arrange at any time. */
function acceptUnlock(vault: Vault): () => void {
  let listener: Promise<{ close(): void } | void> | undefined;
  const unlock = async (phrase: string) => await (await import("../vault/grant/stops.ts")).acceptKey(vault, phrase);
  vault.keys.whenLocked = () => {
    listener ??= import("../vault/keys/unlock_channel.ts")
      .then(({ listenForUnlock }) => listenForUnlock(vault.directory, unlock))
      .catch(() => notify("Cannot listen for `unlock`: the profile's unlock folder must be yours alone."));
  };
  return () => listener?.then((opened) => opened?.close());
}

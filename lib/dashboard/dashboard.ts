import { AttoError } from "../core/errors.ts";
import type { Owner } from "../vault/owner_api.ts";
import { act, type PayApproved } from "./actions.ts";
import { AuditWatch } from "./audit.ts";
import { type CallTool, ChainWatch } from "./chain.ts";
import { parseRequest } from "./requests.ts";
import { listen, type Listener, type Service } from "./server.ts";
import { type View, Viewer } from "./view.ts";
import { aimed, inOwnersWords } from "./wording.ts";

/** `view` is null when the page has the newest. `message` tells the owner what an action did. */
export type Answer = { view: View | null; message?: string };

/** Starts serving. `call` is not used until the page is open, so the sandbox can start after this. */
export async function startDashboard(
  owner: Owner,
  call: CallTool,
  pay: PayApproved,
  onLink: Service["onLink"],
): Promise<Listener> {
  const { clock } = owner.vault;
  const audit = new AuditWatch(owner.vault);
  const viewer = new Viewer(owner, new ChainWatch(call, clock), audit);
  const answer = async (body: unknown): Promise<Answer> => {
    const request = parseRequest(body);
    try {
      if (request.action === "view") return { view: await viewer.view(request.version) };
      return { message: aimed(owner, await act(owner, audit, request, pay)), view: await viewer.view() };
    } catch (error) {
      throw error instanceof AttoError ? new AttoError(error.code, inOwnersWords(owner, error), error) : error;
    }
  };
  // The first reading is the slow one, and a profile that cannot be read should fail in the terminal.
  await viewer.view();
  return listen({ clock, answer, onLink });
}

import { AttoError } from "../core/errors.ts";
import { act } from "./actions.ts";
import { AuditWatch } from "./audit.ts";
import { ChainWatch } from "./chain.ts";
import { HealthWatch } from "./health.ts";
import type { ShownOnce } from "./notifications.ts";
import { answerQuery, isQuery } from "./queries.ts";
import { parseRequest } from "./requests.ts";
import { listen, type Listener, type Service } from "./server.ts";
import type { Host } from "./session.ts";
import { type View, Viewer } from "./view.ts";
import { aimed, inOwnersWords } from "./wording.ts";

/** `view` is null when the page has the newest. `message` tells the owner what an action did. `found` answers a query. */
export type Answer = { view: View | null; message?: string; shownOnce?: ShownOnce; found?: object };

/** Starts serving. The sandbox is not used until the page is open, so it can start after this. */
export async function startDashboard(host: Host, options: Pick<Service, "port" | "onLink">): Promise<Listener> {
  const { owner, call } = host;
  const { clock } = owner.vault;
  const session = {
    ...host,
    audit: new AuditWatch(owner.vault),
    chain: new ChainWatch(call, clock),
    health: new HealthWatch(call, clock),
  };
  const viewer = new Viewer(session);
  const answer = async (body: unknown): Promise<Answer> => {
    const request = parseRequest(body);
    try {
      if (isQuery(request)) return { view: null, found: await answerQuery(session, request) };
      if (request.action === "view") {
        viewer.useTimeZone(request.timeZone);
        return { view: await viewer.view(request.version) };
      }
      const outcome = await act(session, request);
      const told = typeof outcome === "string" ? { message: aimed(owner, outcome) } : { shownOnce: outcome };
      return { ...told, view: await viewer.view() };
    } catch (error) {
      throw error instanceof AttoError ? new AttoError(error.code, inOwnersWords(owner, error), error) : error;
    }
  };
  // The first reading is the slow one, and a profile that cannot be read should fail in the terminal.
  await viewer.view();
  return listen({ ...options, clock, answer });
}

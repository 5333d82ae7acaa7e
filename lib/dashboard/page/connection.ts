/// <reference lib="dom" />
import type { Failure } from "../../core/errors.ts";
import type { Answer } from "../dashboard.ts";
import type { PageRequest } from "../requests.ts";
import { rememberProgram } from "./command.tsx";

const SESSION_KEY = "session";
const ANSWER_LIMIT_MS = 30_000;

/** `gone`: the command has ended or does not know this tab. */
export type Reply = { result: Answer } | { error: Failure } | { gone: true };

/** Keeps a new session for this tab's reloads, and takes the used link out of the address bar. */
export function adoptSession(): boolean {
  const { session } = document.body.dataset;
  if (session) sessionStorage.setItem(SESSION_KEY, session);
  delete document.body.dataset.session;
  history.replaceState(null, "", "/");
  return sessionStorage.getItem(SESSION_KEY) !== null;
}

export async function ask(request: PageRequest): Promise<Reply> {
  try {
    const response = await fetch("/api", {
      method: "POST",
      headers: { authorization: `Bearer ${sessionStorage.getItem(SESSION_KEY)}`, "content-type": "application/json" },
      body: JSON.stringify(request),
      signal: AbortSignal.timeout(ANSWER_LIMIT_MS),
    });
    if (response.status === 403) return { gone: true };
    const reply: Reply = await response.json();
    if ("result" in reply && reply.result.view) rememberProgram(reply.result.view.program);
    return reply;
  } catch (error) {
    if (error instanceof TypeError) return { gone: true };
    return { error: { code: "CALL_TIMEOUT", message: "The command is not answering. Look at its terminal." } };
  }
}

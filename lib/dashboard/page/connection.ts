/// <reference lib="dom" />
import type { Failure } from "../../core/errors.ts";
import type { Answer } from "../dashboard.ts";
import type { PageRequest } from "../requests.ts";
import { rememberProgram } from "./command.tsx";

const SESSION_KEY = "session";
const PROOF_KEY = "proof";

/** `gone`: whatever answers is not the command that opened this tab. `lost`: nothing answered. */
export type Reply = { result: Answer } | { error: Failure } | { gone: true } | { lost: true };

/** Keeps a new session for this tab's reloads, and takes the used link out of the address bar. */
export function adoptSession(): boolean {
  const { session } = document.body.dataset;
  if (session) {
    sessionStorage.setItem(SESSION_KEY, session);
    sessionStorage.removeItem(PROOF_KEY);
  }
  delete document.body.dataset.session;
  history.replaceState(null, "", `/${location.hash}`);
  return sessionStorage.getItem(SESSION_KEY) !== null;
}

export async function ask(request: PageRequest, limitMs?: number): Promise<Reply> {
  try {
    const response = await fetch("/api", {
      method: "POST",
      headers: { authorization: `Bearer ${sessionStorage.getItem(SESSION_KEY)}`, "content-type": "application/json" },
      body: JSON.stringify(request),
      signal: limitMs ? AbortSignal.timeout(limitMs) : null,
    });
    if (response.status === 413) return { error: { code: "INVALID_INPUT", message: "That is too much text." } };
    const { proof, ...reply } = await response.json();
    if (!proof || proof !== (sessionStorage.getItem(PROOF_KEY) ?? proof)) return { gone: true };
    sessionStorage.setItem(PROOF_KEY, proof);
    if (reply.result?.view) rememberProgram(reply.result.view.program);
    return reply;
  } catch {
    return { lost: true };
  }
}

import { join } from "node:path";
import type { CallContext } from "../context.ts";

export const CALL_LOG_FILE = "calls.log";
export const MAX_CALL_LOG_BYTES = 1024 * 1024;

export type CallNote = { tool: string; outcome: string; durationMs: number };

/** One JSON line a call, with no input or result. A full file becomes `calls.log.1`, replacing the one before. */
export function logCall({ vault, principal }: CallContext, { tool, outcome, durationMs }: CallNote): void {
  const path = join(vault.directory, CALL_LOG_FILE);
  const line = JSON.stringify({
    at: new Date(vault.clock.now()).toISOString(),
    actor: principal.actor,
    agent: principal.agent,
    client: principal.client,
    tool: `${tool}`.slice(0, 64),
    outcome: `${outcome}`.slice(0, 64),
    durationMs: Math.round(durationMs),
  });
  try {
    Deno.writeTextFileSync(path, `${line}\n`, { append: true, mode: 0o600 });
    if (Deno.statSync(path).size > MAX_CALL_LOG_BYTES) Deno.renameSync(path, `${path}.1`);
  } catch {
    // The call has happened: failing it now would hide a payment. The receipts are the record that must not fail.
  }
}

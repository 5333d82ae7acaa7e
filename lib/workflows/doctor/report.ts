import type { Inspection } from "../../vault/profile/inspect.ts";
import { VERSION } from "../../core/version.ts";
import type { WorkflowOptions } from "../options.ts";
import type { Check } from "./check.ts";

export type Report = ReturnType<typeof toReport>;

/** Platforms are named as Node.js names them. */
const NODE_NAMES: Record<string, string> = { windows: "win32", x86_64: "x64", aarch64: "arm64" };

export function toReport(
  checks: Check[],
  inspection: Inspection | undefined,
  { front, commandLine = ["atto-mcp"] }: Pick<WorkflowOptions, "front" | "commandLine">,
  durationMs: number,
) {
  const worst = (["fail", "warn"] as const).find((status) => checks.some((check) => check.status === status));
  const program = [...commandLine, ...inspection ? ["--data-dir", inspection.directory] : []];
  const completed = checks.map((check): Check => {
    const { remediation } = check;
    if (!remediation?.command) return check;
    return { ...check, remediation: { ...remediation, command: [...program, ...remediation.command] } };
  });
  return { status: worst ?? "pass" as const, durationMs, checks: completed, context: contextOf(inspection, front) };
}

function contextOf(inspection: Inspection | undefined, front: "mcp" | "cli") {
  const { profile, key } = inspection && !("failure" in inspection) ? inspection : {};
  const entry = key?.store === "keychain" ? key.entry : undefined;
  const { network, nodeUrl, workerUrl } = profile?.settings ?? {};
  return {
    interface: front,
    executable: inspection?.executable ?? "atto-mcp",
    nodeVersion: inspection?.nodeVersion ?? "unknown",
    cliVersion: VERSION,
    ...(front === "mcp" && { mcpVersion: VERSION }),
    platform: [Deno.build.os, Deno.build.arch].map((name) => NODE_NAMES[name] ?? name).join("/"),
    ...(inspection && { directory: inspection.directory }),
    ...(entry && { credentialService: entry.service, credentialAccount: entry.account }),
    ...(profile && { network, nodeUrl, workerUrl }),
    ...(key && { settingsSource: profile ? "profile" as const : "defaults" as const }),
  };
}

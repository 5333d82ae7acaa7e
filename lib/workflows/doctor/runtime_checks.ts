import { fail, type Finding, pass } from "./check.ts";

const OLDEST_DENO = [2, 7] as const;
const DENIED = ["read", "write", "run", "env", "ffi", "sys"] as const;

export function checkRuntime(): Finding {
  const { deno } = Deno.version;
  const [major = 0, minor = 0] = deno.split(".").map(Number);
  if ((major - OLDEST_DENO[0] || minor - OLDEST_DENO[1]) >= 0) return pass("RUNTIME_SUPPORTED", `Deno ${deno}.`);
  return fail("RUNTIME_UNSUPPORTED", `Deno ${deno} is too old.`, `Use Deno ${OLDEST_DENO.join(".")} or later.`);
}

/** Asks the runtime what this very thread may do. `urls` are those that it is meant to reach. */
export function checkSandbox(urls: string[]): Finding {
  const allows = (permission: Deno.PermissionDescriptor) => Deno.permissions.querySync(permission).state === "granted";
  const granted = [...DENIED, "net" as const].filter((name) => allows({ name }));
  const hosts = [...new Set(urls.map(hostAndPort))].filter((host) => allows({ name: "net", host }));
  const evidence = { granted, hosts };
  if (granted.length === 0) {
    const message = `Tools have no files, programs, environment or native code, and may reach only ${
      hosts.join(", ")
    }.`;
    return pass("SANDBOX_CONFINED", message, evidence);
  }
  const remedy = "Run a released atto-mcp binary, or `deno task start` on an unchanged checkout.";
  return fail("SANDBOX_NOT_CONFINED", `Tools have these permissions in full: ${granted.join(", ")}.`, remedy, evidence);
}

function hostAndPort(url: string): string {
  const { hostname, port, protocol } = new URL(url);
  return `${hostname}:${port || (protocol === "https:" ? 443 : 80)}`;
}

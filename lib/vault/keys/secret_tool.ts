import { delimiter, join } from "node:path";
import {
  type KeychainBackend,
  type KeychainDescription,
  type KeychainEntry,
  keychainFailure,
} from "./keychain_backend.ts";
import { findSessionBus, findUserSocket } from "./session_bus.ts";

const TOOL = "secret-tool";
/** Nothing else is passed on: Deno refuses to start a permitted program that would inherit an LD_* variable. */
const PASSED_VARIABLES = ["PATH", "HOME"];

/** The Secret Service, through secret-tool, which unlike a library can never choose the kernel's volatile keyring. */
export const backend: KeychainBackend = {
  async read(entry, signal) {
    const phrase = await run(["lookup", ...attributes(entry)], signal);
    if (phrase !== null) return phrase.replace(/\n$/, "");
    // A lookup in a keyring that stays locked looks just like a miss, but a search still lists the entry.
    if (await run(["search", ...attributes(entry)], signal)) throw keychainFailure("locked");
    return null;
  },
  async write(entry, phrase, signal) {
    await run(["store", `--label=${entry.service}`, ...attributes(entry)], signal, phrase);
  },
  async remove(entry, signal) {
    await run(["clear", ...attributes(entry)], signal);
  },
};

export function describe(): KeychainDescription {
  return {
    backend: "secret-service",
    executable: findTool(),
    sessionBusAddressPresent: Boolean(Deno.env.get("DBUS_SESSION_BUS_ADDRESS")),
    runtimeDirectoryPresent: Boolean(Deno.env.get("XDG_RUNTIME_DIR")),
    configuredUserSocketFound: findUserSocket() !== null,
  };
}

function attributes({ service, account }: KeychainEntry): string[] {
  return ["--", "service", service, "account", account, "key_type", "mnemonic"];
}

/** The tool's output, or null if it found no entry, which it says by exiting 1 in silence. */
async function run(args: string[], signal: AbortSignal, input?: string): Promise<string | null> {
  if (!findTool()) throw keychainFailure("tool-missing");
  signal.throwIfAborted();
  const stdin = input === undefined ? "null" : "piped";
  const options = { args, signal, clearEnv: true, env: environment() };
  const child = new Deno.Command(TOOL, { ...options, stdin, stdout: "piped", stderr: "piped" }).spawn();
  // If the tool stops reading early, its exit status says why.
  const fed = input === undefined ? null : new Blob([input]).stream().pipeTo(child.stdin).catch(() => {});
  const [{ code, stdout, stderr }] = await Promise.all([child.output(), fed]);
  if (code === 0) return new TextDecoder().decode(stdout);
  if (code === 1 && stdout.length + stderr.length === 0) return null;
  throw keychainFailure("failed", new Error(`${TOOL} ${args[0]} exited ${code}: ${new TextDecoder().decode(stderr)}`));
}

function environment(): Record<string, string> {
  const bus = findSessionBus();
  if (!bus) throw keychainFailure("no-session");
  const passed = PASSED_VARIABLES.map((name) => [name, Deno.env.get(name) ?? ""]);
  return { ...Object.fromEntries(passed), DBUS_SESSION_BUS_ADDRESS: bus };
}

function findTool(): string | null {
  const directories = (Deno.env.get("PATH") ?? "").split(delimiter).filter(Boolean);
  return directories.map((directory) => join(directory, TOOL)).find(isExecutable) ?? null;
}

function isExecutable(path: string): boolean {
  try {
    const { isFile, mode } = Deno.statSync(path);
    return isFile && (mode! & 0o111) !== 0;
  } catch {
    return false;
  }
}

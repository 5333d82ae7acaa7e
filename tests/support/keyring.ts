import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { delay, systemClock } from "../../lib/core/clock.ts";

const PROGRAMS = ["dbus-run-session", "dbus-send", "gnome-keyring-daemon", "secret-tool"];
const PATH = Deno.env.get("PATH") ?? "";
const START_LIMIT_MS = 30_000;
const SERVICE = "/org/freedesktop/secrets";

/** For a test's `ignore`: true off Linux, and without GNOME keyring unless this is CI. */
export const skipKeyring = Deno.build.os !== "linux" ||
  (!Deno.env.get("CI") && !PROGRAMS.every((name) => PATH.split(delimiter).some((at) => existsSync(join(at, name)))));

export type Keyring = AsyncDisposable & {
  /** A whole environment, with a temporary HOME. The bus is also at `$XDG_RUNTIME_DIR/bus`. */
  env: { PATH: string; HOME: string; XDG_RUNTIME_DIR: string; DBUS_SESSION_BUS_ADDRESS: string };
  /** Locks it for good: there is nobody to prompt. */
  lock(): Promise<void>;
};

// The keyring ends when this shell's stdin closes, so it cannot outlive the test process.
const SESSION = `
  printf password | gnome-keyring-daemon --foreground --unlock --components=secrets &
  cat
  kill $!; wait`;

/**
 * An unlocked GNOME keyring on a bus of its own.
 *
 * @example
 * await using keyring = await startKeyring();
 * new Deno.Command(program, { clearEnv: true, env: keyring.env });
 */
export async function startKeyring(): Promise<Keyring> {
  // A socket's path must be short, which TMPDIR may not be.
  const home = await Deno.makeTempDir({ dir: "/tmp", prefix: "atto-keyring-" });
  const env = { PATH, HOME: home, XDG_RUNTIME_DIR: home, DBUS_SESSION_BUS_ADDRESS: `unix:path=${home}/bus` };
  await Deno.writeTextFile(join(home, "bus.conf"), busConfiguration(env.DBUS_SESSION_BUS_ADDRESS));
  const session = new Deno.Command("dbus-run-session", {
    args: [`--config-file=${home}/bus.conf`, "--", "sh", "-c", SESSION],
    clearEnv: true,
    env: { ...env, DBUS_SYSTEM_BUS_ADDRESS: `unix:path=${home}/no-system-bus` },
    stdin: "piped",
    stdout: "null",
    stderr: "null",
  }).spawn();
  const stop = async () => {
    await session.stdin.close();
    await session.status;
    await Deno.remove(home, { recursive: true });
  };
  const giveUpAt = Date.now() + START_LIMIT_MS;
  while (!(await ask(env, "ReadAlias", "string:default")).includes("/login")) {
    if (Date.now() > giveUpAt) throw new Error("GNOME keyring did not start", { cause: await stop() });
    await delay(systemClock, 25);
  }
  const lock = async () => void await ask(env, "Lock", `array:objpath:${SERVICE}/collection/login`);
  return { env, lock, [Symbol.asyncDispose]: stop };
}

async function ask(env: Record<string, string>, method: string, argument: string): Promise<string> {
  const call = ["--dest=org.freedesktop.secrets", SERVICE, `org.freedesktop.Secret.Service.${method}`, argument];
  const args = ["--session", "--print-reply", ...call];
  return new TextDecoder().decode((await new Deno.Command("dbus-send", { args, clearEnv: true, env }).output()).stdout);
}

/** It names no service directory, so the bus starts no prompter or second keyring. */
function busConfiguration(address: string): string {
  return `<busconfig>
    <type>session</type><listen>${address}</listen><auth>EXTERNAL</auth>
    <policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>
  </busconfig>`;
}

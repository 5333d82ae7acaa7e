// Real places for notifications to go, all on this machine: an ntfy server, a notification daemon and a shop.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { Webhook } from "standardwebhooks";
import { temporaryDirectory } from "../support/subprocess.ts";
import { eventually } from "../support/wallet.ts";

const PATH = Deno.env.get("PATH") ?? "";

const lacks = (...programs) =>
  Deno.build.os !== "linux" ||
  (!Deno.env.get("CI") && !programs.every((name) => PATH.split(delimiter).some((at) => existsSync(join(at, name)))));

/** For a test's `ignore`: true off Linux, and without the programs unless this is CI. */
export const skipNtfy = lacks("ntfy", "tmux");
export const skipDesktop = lacks("dbus-run-session", "dunst", "xvfb-run", "gdbus", "tmux");

/** With `isPrivate`, only `token` gets in. */
export async function startNtfy({ isPrivate = false } = {}) {
  const { path, ...directory } = temporaryDirectory();
  const probe = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const url = `http://127.0.0.1:${probe.addr.port}`;
  probe.close();
  const token = isPrivate ? `tk_${crypto.randomUUID().replaceAll("-", "").slice(0, 29)}` : undefined;
  const login = isPrivate && {
    "auth-file": join(path, "auth.db"),
    "auth-default-access": "deny-all",
    // No password has this hash, since only the token is used.
    "auth-users": [`owner:$2a$10$${"a".repeat(53)}:user`],
    "auth-access": ["owner:atto-*:rw"],
    "auth-tokens": [`owner:${token}`],
  };
  const settings = { "listen-http": new URL(url).host, "visitor-request-limit-exempt-hosts": "127.0.0.1", ...login };
  Deno.writeTextFileSync(join(path, "server.yml"), JSON.stringify(settings));
  const args = ["serve", "--config", join(path, "server.yml")];
  const child = new Deno.Command("ntfy", { args, clearEnv: true, env: { PATH }, stdout: "null", stderr: "null" })
    .spawn();
  await eventually(() => fetch(`${url}/v1/health`).then((response) => response.json(), () => false));
  const messages = async (topic) => {
    const headers = token ? { authorization: `Bearer ${token}` } : {};
    const text = await (await fetch(`${url}/${topic}/json?poll=1`, { headers })).text();
    return text.split("\n").filter(Boolean).map((line) => JSON.parse(line));
  };
  return {
    url,
    token,
    messages,
    /** Waits for a message whose title matches. */
    message: (topic, pattern) =>
      eventually(async () => (await messages(topic)).find(({ title }) => pattern.test(title))),
    async [Symbol.asyncDispose]() {
      child.kill("SIGKILL");
      await child.status;
      directory[Symbol.dispose]();
    },
  };
}

/** Makes the request that the phone makes for this button. `change` may alter its body. */
export async function press({ actions }, label, change = (body) => body) {
  const { url, method, headers, body } = actions.find((action) => action.label === label);
  const response = await fetch(url, { method, headers, body: change(body) });
  assert.equal(response.status, 200, await response.text());
}

// The daemon ends when this shell's stdin closes, so it cannot outlive the test process.
const SESSION = `dunst -config "$HOME/dunstrc" & cat; kill $!; wait`;

/** dunst, on a bus and a display of its own. `env` points a program at it. */
export async function startDesktop() {
  // A socket's path must be short, which TMPDIR may not be.
  const home = await Deno.makeTempDir({ dir: "/tmp", prefix: "atto-desktop-" });
  const bus = `unix:path=${home}/bus`;
  Deno.writeTextFileSync(
    join(home, "bus.conf"),
    `<busconfig><type>session</type><listen>${bus}</listen><auth>EXTERNAL</auth>
     <policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>
     </busconfig>`,
  );
  // dunst runs the script for each notification that it shows, with its title and its body as plain text.
  Deno.writeTextFileSync(
    join(home, "record"),
    `#!/bin/sh\nprintf '%s\\0%s\\0%s\\0' "$2" "$3" "$DUNST_URLS" >> ${home}/shown\n`,
    { mode: 0o700 },
  );
  Deno.writeTextFileSync(join(home, "shown"), "");
  Deno.writeTextFileSync(
    join(home, "dunstrc"),
    `[global]\nmarkup = full\n[record]\nsummary = *\nscript = ${home}/record\n`,
  );
  const env = { PATH, HOME: home, XDG_RUNTIME_DIR: home, DBUS_SESSION_BUS_ADDRESS: bus };
  const session = new Deno.Command("dbus-run-session", {
    args: [`--config-file=${home}/bus.conf`, "--", "xvfb-run", "--auto-servernum", "sh", "-c", SESSION],
    clearEnv: true,
    env,
    stdin: "piped",
    stdout: "null",
    stderr: "null",
  }).spawn();
  const args = ["wait", "--session", "--timeout", "1", "org.freedesktop.Notifications"];
  await eventually(async () => (await new Deno.Command("gdbus", { args, clearEnv: true, env }).output()).success);
  const shown = () =>
    [...Deno.readTextFileSync(join(home, "shown")).matchAll(/([^\0]*)\0([^\0]*)\0([^\0]*)\0/g)]
      .map(([, title, body, links]) => ({ title, body, links }));
  return {
    env: { DBUS_SESSION_BUS_ADDRESS: bus, ATTO_NO_DESKTOP: "" },
    shown,
    async [Symbol.asyncDispose]() {
      await session.stdin.close();
      await session.status;
      await Deno.remove(home, { recursive: true });
    },
  };
}

/** Records each request. Set `answer` to a function of the request to fail or stall it. */
export function startShop() {
  const hangUp = Promise.withResolvers();
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (incoming) => {
    const request = { at: Date.now(), headers: Object.fromEntries(incoming.headers), body: await incoming.text() };
    shop.requests.push(request);
    return await Promise.race([shop.answer(request), hangUp.promise]) ?? new Response(null, { status: 204 });
  });
  const shop = {
    url: `http://127.0.0.1:${server.addr.port}/hook?key=in-the-url`,
    requests: [],
    answer() {},
    /** The events, as the reference library verifies them. */
    verified: (secret) => shop.requests.map(({ body, headers }) => new Webhook(secret).verify(body, headers)),
    [Symbol.asyncDispose]: () => (hangUp.resolve(), server.shutdown()),
  };
  return shop;
}

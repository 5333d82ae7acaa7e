import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { fileURLToPath } from "node:url";
import { discard } from "../../lib/storage/private_file.ts";
import keys from "../vectors/keys.json" with { type: "json" };

export const [PHRASE, OTHER_PHRASE] = keys.mnemonics.map(({ mnemonic }) => mnemonic);
export const IS_WINDOWS = Deno.build.os === "windows";
const ROOT = new URL("../../", import.meta.url);

export function temporaryDirectory() {
  const path = Deno.makeTempDirSync({ prefix: "atto-test-" });
  return { path, [Symbol.dispose]: () => discard(path) };
}

export function assertMode(path, mode) {
  if (!IS_WINDOWS) assert.equal((Deno.statSync(path).mode & 0o777).toString(8), mode.toString(8), path);
}

export function namesIn(directory) {
  return [...Deno.readDirSync(directory)].map(({ name }) => name).sort();
}

export async function until(condition) {
  for (const giveUpAt = Date.now() + 30_000; !condition();) {
    assert.ok(Date.now() < giveUpAt, "The condition never held");
    await new Promise((resolve) => setTimeout(resolve, 5));
  }
}

/**
 * Runs `body(exports of the module under lib/, input)` in a process of its own, with only the given environment. The
 * body is sent as text, so it can use nothing round it. Its result, or its failure, is the last line of output.
 * `under` is a command that runs it, with its arguments.
 */
export function startProcess(module, body, { input, env = {}, flags = ["-A"], under = [] } = {}) {
  const home = temporaryDirectory();
  const script = `${home.path}/script.js`;
  Deno.writeTextFileSync(
    script,
    `import * as module from ${JSON.stringify(new URL(`lib/${module}`, ROOT))};
     try { console.log(JSON.stringify({ result: await (${body})(module, ${JSON.stringify(input)}) })); }
     catch (error) { console.log(JSON.stringify({ failure: { ...error, message: error.message } })); }`,
  );
  const system = IS_WINDOWS ? { SystemRoot: Deno.env.get("SystemRoot") } : {};
  const config = fileURLToPath(new URL("deno.json", ROOT));
  const [command, ...before] = [...under, Deno.execPath()];
  const child = new Deno.Command(command, {
    args: [
      ...before,
      "run",
      "-q",
      "--no-lock",
      "--no-prompt",
      "--node-modules-dir=manual",
      "-c",
      config,
      ...flags,
      script,
    ],
    clearEnv: true,
    env: { ...system, HOME: home.path, USERPROFILE: home.path, DENO_DIR: home.path, DENO_NO_UPDATE_CHECK: "1", ...env },
    stdin: "piped",
    stdout: "piped",
  }).spawn();
  const lines = createInterface({ input: Readable.fromWeb(child.stdout) })[Symbol.asyncIterator]();
  const status = child.status.finally(() => home[Symbol.dispose]());
  return {
    nextLine: async () => (await lines.next()).value,
    /** Closes its stdin, after killing it if asked to, and waits for it to end. */
    async end({ kill = false } = {}) {
      if (kill) child.kill("SIGKILL");
      await child.stdin.close();
      let last;
      for await (last of lines);
      await status;
      return last && JSON.parse(last);
    },
  };
}

/** The body's result. Its failure is thrown here, with the same fields. */
export async function inProcess(module, body, options) {
  const { result, failure } = await startProcess(module, body, options).end();
  if (failure) throw Object.assign(new Error(), failure);
  return result;
}

// @ts-nocheck: tests carry no annotations, and typed scripts import this.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { quoteForShell } from "../../lib/core/owner_command.ts";
import { assertNoSecrets } from "./secrets.ts";
import { eventually } from "./wallet.ts";

function hasTmux() {
  try {
    return new Deno.Command("tmux", { args: ["-V"] }).outputSync().success;
  } catch {
    return false;
  }
}

/** For a test's `ignore`. Windows has no tmux; elsewhere CI must have it. */
export const skipTerminal = Deno.build.os === "windows" || (!Deno.env.has("CI") && !hasTmux());

/** Runs `{command, args, env}` with no terminal. `json` is its stdout parsed, if that is JSON. */
export async function runPiped({ command, args, env }, { cwd } = {}) {
  const output = await new Deno.Command(command, { args, env, cwd, clearEnv: true, stdin: "null" }).output();
  const [stdout, stderr] = [output.stdout, output.stderr].map((bytes) => new TextDecoder().decode(bytes));
  assertNoSecrets(stdout + stderr, `the output of ${args.join(" ")}`);
  return {
    code: output.code,
    stdout,
    stderr,
    get json() {
      return JSON.parse(stdout);
    },
  };
}

/** Starts `{command, args, env}` on pipes, for a command that goes on. `input` is all of its stdin. */
export function startPiped({ command, args, env }, { input = "" } = {}) {
  const child = spawn(command, args, { env });
  const output = { stdout: "", stderr: "" };
  for (const name of Object.keys(output)) child[name].setEncoding("utf8").on("data", (text) => output[name] += text);
  child.stdin.on("error", () => {}).end(input);
  const closed = once(child, "close");
  return {
    output,
    /** Waits until what it has printed matches. */
    async sees(pattern) {
      await eventually(() => pattern.test(output.stdout + output.stderr) || child.exitCode !== null, 60_000)
        .catch(() => {});
      assert.match(output.stdout + output.stderr, pattern);
    },
    // Not child.kill, after which Deno reports the signal in place of the exit code.
    interrupt: () => Deno.kill(child.pid, "SIGINT"),
    stopReading: () => child.stdout.destroy(),
    /** `lines` is its stdout as JSON, a value for each line. */
    async ended() {
      const [code] = await closed;
      assertNoSecrets(output.stdout + output.stderr, `the output of ${args.join(" ")}`);
      return { code, ...output, lines: () => output.stdout.trimEnd().split("\n").map((line) => JSON.parse(line)) };
    },
    async [Symbol.asyncDispose]() {
      child.kill("SIGKILL");
      await closed;
    },
  };
}

/**
 * Runs `{command, args, env}` in a real terminal.
 *
 * @example
 * await using terminal = await runInTerminal(wallet.server("unfreeze"));
 * await terminal.answer(/Type yes/, "yes");
 * assert.equal((await terminal.ended()).code, 0);
 */
export async function runInTerminal({ command, args, env }, { columns = 200 } = {}) {
  const socket = `atto-${crypto.randomUUID()}`;
  const tmux = async (...words) => {
    const { stdout, stderr, success } = await new Deno.Command("tmux", { args: ["-u", "-L", socket, ...words] })
      .output();
    assert.ok(success, new TextDecoder().decode(stderr));
    return new TextDecoder().decode(stdout);
  };
  const variables = Object.entries({ TERM: "screen", LANG: "C.UTF-8", ...env }).map(([name, value]) =>
    `${name}=${value}`
  );
  const line = ["env", "-i", ...variables, command, ...args].map((word) => quoteForShell(word)).join(" ");
  const script = `trap : INT; ${line}; echo "[exit $?]"; sleep 120`;
  await tmux("-f", "/dev/null", "new-session", "-d", "-x", `${columns}`, "-y", "200", "sh", "-c", script);
  const screen = () => tmux("capture-pane", "-p", "-J", "-S", "-");
  const sees = async (pattern) => {
    let shown = "";
    await eventually(async () => pattern.test(shown = await screen()) || /\[exit \d+\]/.test(shown), 60_000).catch(
      () => {},
    );
    assert.match(shown, pattern);
    return shown;
  };
  return {
    screen,
    /** Waits until the screen matches, and returns it. */
    sees,
    /** Presses keys by their tmux names, such as "Down" or "C-c". */
    press: (...keys) => tmux("send-keys", ...keys),
    /** Waits for the prompt, then types the text and Enter. */
    async answer(prompt, text = "") {
      await sees(prompt);
      // In one go: the phrase's prompt ends by itself after a pause, and a late Enter would go to whatever reads next.
      await tmux("send-keys", "-l", "--", `${text}\r`);
    },
    async ended() {
      const shown = await sees(/\[exit \d+\]/);
      return { code: Number(/\[exit (\d+)\]/.exec(shown)[1]), screen: shown };
    },
    [Symbol.asyncDispose]: async () => void await tmux("kill-server"),
  };
}

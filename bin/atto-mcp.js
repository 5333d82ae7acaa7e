#!/usr/bin/env node
// Runs atto-mcp on the Deno that npm installed beside it, and passes on signals and the exit code.

import { spawn } from "node:child_process";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { launchCommand } from "./launch.js";

const IS_WINDOWS = process.platform === "win32";
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

function fail(message) {
  console.error(`atto-mcp: ${message}`);
  process.exit(1);
}

function launch({ command, args, env }) {
  const child = spawn(command, [...args, ...process.argv.slice(2)], {
    stdio: "inherit",
    env: {
      ...env,
      ATTO_LAUNCHER_NODE: process.execPath,
      ATTO_LAUNCHER: fileURLToPath(import.meta.url),
      ATTO_LAUNCHER_PID: `${process.pid}`,
    },
  });
  // On Windows the console tells the child too, and `kill` would end it at once.
  for (const signal of SIGNALS) process.on(signal, () => IS_WINDOWS || child.kill(signal));
  child.on("error", (error) => fail(`Deno did not start. (${error.message})`));
  child.on("exit", (code, signal) => {
    process.exitCode = code ?? 1;
    for (const name of SIGNALS) process.removeAllListeners(name);
    if (signal) process.kill(process.pid, signal);
  });
}

try {
  launch(launchCommand());
} catch (error) {
  fail(error.message);
}

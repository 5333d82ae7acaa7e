// @ts-nocheck: tests carry no annotations, and typed scripts import this.
import assert from "node:assert/strict";
import { join } from "node:path";
import { parseAddress } from "../../lib/protocol/address.ts";
import { openVault } from "../../lib/vault/profile/open_vault.ts";
import { currentProfile } from "../../lib/vault/context.ts";
import { runInTerminal } from "./terminal.ts";
import { PASSPHRASE, program, stranger, temporaryHome } from "./wallet.ts";

export const YES = [/Type yes to confirm/, "yes"];
export const UNLIMITED = [/Type unlimited to confirm/, "unlimited"];

export const inAtto = (amount) => ({ amount: `${amount}`, unit: "ATTO" });
export const payment = (requestId, amount = 1, more = {}) => ({
  destination: stranger(),
  amount: `${amount}`,
  requestId,
  ...more,
});
export const paidTo = async (wallet, address) =>
  (await wallet.node.ledger.receivables(parseAddress(address))).map(({ amount }) => amount);

/**
 * Runs a command in a terminal, and returns the screen. A step is `[prompt, text]`, `[prompt, [keys]]` or a function
 * of the terminal. The command must succeed, or end with the error code given as `fails`.
 */
export async function converse(launch, steps = [], { fails } = {}) {
  await using terminal = await runInTerminal(launch);
  for (const step of steps) {
    if (typeof step === "function") await step(terminal);
    else if (!Array.isArray(step[1])) await terminal.answer(...step);
    else await terminal.sees(step[0]).then(() => terminal.press(...step[1], "Enter"));
  }
  const { code, screen } = await terminal.ended();
  assert.equal(code, fails ? 1 : 0, screen);
  if (fails) assert.ok(screen.includes(fails), screen);
  return screen;
}

/** The same launch, as the first command of a shell script. */
export function inShell({ command, args, env }, script) {
  return { command: "sh", args: ["-c", script, "sh", command, ...args], env };
}

export function withoutPassphraseFile({ env: { ATTO_PASSPHRASE_FILE: _, ...env }, ...launch }) {
  return { ...launch, env };
}

/** A home with no profile yet, and a passphrase file. */
export function emptyHome(moreEnv = {}) {
  const home = temporaryHome();
  const directory = join(home.home, "profile");
  const env = { ...home.env, ATTO_PASSPHRASE_FILE: join(home.home, "passphrase"), ...moreEnv };
  Deno.writeTextFileSync(env.ATTO_PASSPHRASE_FILE, PASSPHRASE);
  return { ...home, env, directory, server: (...args) => ({ ...program("--data-dir", directory, ...args), env }) };
}

export async function profileIn(directory) {
  await using vault = await openVault(directory);
  return await currentProfile(vault);
}

export const keyFilesIn = (directory) =>
  [...Deno.readDirSync(directory)].map(({ name }) => name).filter((name) => /^key-.*\.(sealed|moving)$/.test(name));

/** The 24 numbered words on a screen. */
export function phraseOn(screen) {
  const words = [...screen.slice(screen.indexOf("Recovery phrase")).matchAll(/\b\d{1,2}\. ([a-z]+)/g)];
  return words.slice(0, 24).map((match) => match[1]).join(" ");
}

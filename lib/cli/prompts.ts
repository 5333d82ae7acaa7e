import * as clack from "@clack/prompts";
import process from "node:process";
import { AttoError } from "../core/errors.ts";
import { remark } from "./print.ts";

export const MIN_PASSPHRASE_LENGTH = 8;

/** Prompts go to stderr, which leaves stdout to the result. */
const STREAMS = { input: process.stdin, output: process.stderr };

function cancelled(): AttoError {
  return new AttoError("CANCELLED", "Cancelled.");
}

function answered<T>(answer: T | symbol): T {
  if (clack.isCancel(answer)) throw cancelled();
  return answer as T;
}

/** Shows something on the way to a prompt. */
export function say(text: string): void {
  remark(text);
}

/** `problem` says what is wrong with an answer, and the question is then asked again. */
export async function askText(
  message: string,
  { initial, problem }: { initial?: string; problem?(answer: string): string | undefined } = {},
): Promise<string> {
  const validate = (answer = "") => problem?.(answer || (initial ?? ""));
  return answered<string>(
    await clack.text({ ...STREAMS, message, placeholder: initial, defaultValue: initial, validate }),
  ) ??
    "";
}

export async function askSecret(message: string, problem?: (answer: string) => string | undefined): Promise<string> {
  const validate = (answer = "") => problem?.(answer);
  return answered<string>(await clack.password({ ...STREAMS, message, validate, clearOnError: true })) ?? "";
}

export async function askNewPassphrase(message: string): Promise<string> {
  const tooShort = `Use at least ${MIN_PASSPHRASE_LENGTH} characters.`;
  for (;;) {
    const passphrase = await askSecret(
      message,
      (answer) => answer.length < MIN_PASSPHRASE_LENGTH ? tooShort : undefined,
    );
    if (await askSecret("Type it again") === passphrase) return passphrase;
    say("The two differ. Try again.");
  }
}

/** The first choice is the default. */
export async function askChoice<const Value extends string>(
  message: string,
  choices: { value: Value; label: string; hint?: string }[],
): Promise<Value> {
  return answered(await clack.select<string>({ ...STREAMS, message, options: choices })) as Value;
}

/** Only the whole word goes on, in any case, or else `other` if one is offered. Returns the one that was typed. */
export async function confirmTyped(question: string, word = "yes", other?: string): Promise<string> {
  const typed = await askText(`${question} Type ${word} to confirm${other ? `, or ${other}` : ""}`);
  const answer = typed.trim().toLowerCase();
  if (answer === word || answer === other) return answer;
  throw new AttoError("CANCELLED", `Cancelled. Only "${word}" confirms.`);
}

import { deadline, systemClock, untilAborted } from "../core/clock.ts";
import { AttoError, hasCode, toFailure, traceUnforeseen } from "../core/errors.ts";
import { STOP_SIGNALS } from "../runtime/signals.ts";
import type { ProfileChoice } from "../storage/profile_paths.ts";
import { VERSION } from "../core/version.ts";
import { readArguments, scanArguments, SERVER_OPTIONS, usageError } from "./arguments.ts";
import type { Command, Output } from "./command.ts";
import type { Arguments } from "./context.ts";
import { ALL_WORDS, groupOf, loadCommand, matchWords } from "./lookup.ts";
import { fitted, print, remark, setHintProfile, withRunnableHints } from "./print.ts";
import { closest, didYouMean } from "./suggest.ts";

/** What an interrupted command gets to end by itself, and any command to close what it opened. */
const GRACE_MS = 1000;

/** Runs the command that the arguments ask for, and returns the exit code. */
export async function run(args: string[]): Promise<number> {
  let output: Output | null;
  try {
    output = await dispatch(args);
    if (output) {
      await show(
        scanArguments(args).has("json")
          ? JSON.stringify({ result: output.result })
          : fitted(withRunnableHints(output.text)),
      );
    }
  } catch (error) {
    // Whoever read the output has seen enough, as with `watch entry | head`.
    return error instanceof Deno.errors.BrokenPipe ? 0 : await report(error, args);
  }
  return output?.exitCode ?? 0;
}

/** Tells of a failure in the way that the arguments ask for, and returns the exit code. */
export async function report(error: unknown, args: string[]): Promise<number> {
  traceUnforeseen(error);
  const { words, choice, has } = scanArguments(args);
  // A choice that is itself mistaken is not repeated: it could be a secret.
  await setHintProfileFrom(choice).catch(() => {});
  const failure = toFailure(error);
  const json = JSON.stringify({ error: { ...failure, message: withRunnableHints(failure.message) } });
  if (!has("json")) remark((await import("./failure.ts")).failureView(failure, matchWords(words)));
  else if (words.length > 0) await show(json);
  // With no command, stdout belongs to an MCP client.
  else console.error("%s", json);
  return 1;
}

/** A mistake can be found before any command has started, and what it suggests must keep to the same profile. */
async function setHintProfileFrom(choice: ProfileChoice): Promise<void> {
  (await import("../storage/profile_paths.ts")).resolveProfile(choice);
  setHintProfile((await import("../storage/profile_paths.ts")).profileFlags(choice));
}

/** A closed pipe changes nothing about how the command went. */
async function show(text: string): Promise<void> {
  await print(text).catch((error) => {
    if (!(error instanceof Deno.errors.BrokenPipe)) throw error;
  });
}

async function dispatch(args: string[]): Promise<Output | null> {
  const { words: typed, choice, has } = scanArguments(args);
  if (has("version")) return { result: { version: VERSION }, text: VERSION };
  const wantsHelp = has("help") || typed[0] === "help";
  if (typed[0] === "help") typed.shift();
  const words = matchWords(typed);
  if (words && !wantsHelp) {
    const command = await loadCommand(words);
    return await perform(command, readArguments(args, command));
  }
  const { commandHelp, groupHelp, overview, topicHelp } = await import("./help.ts");
  const { TOPICS } = await import("./help_topics.ts");
  const asHelp = (text: string) => ({ result: { help: text }, text });
  const topic = typed.join(" ");
  if (wantsHelp && Object.hasOwn(TOPICS, topic)) return asHelp(topicHelp(TOPICS[topic]!));
  if (!words && typed.length > 0 && (typed.length > 1 || groupOf(typed[0]!).length === 0)) {
    await setHintProfileFrom(choice);
    throw unknownCommand(typed);
  }
  if (typed.length === 0 && !wantsHelp) {
    readArguments(args, { words: "", options: SERVER_OPTIONS });
    throw usageError("Those options cannot start a server. See `atto-mcp --help`.");
  }
  return asHelp(words ? commandHelp(await loadCommand(words)) : typed[0] ? await groupHelp(typed[0]) : overview());
}

function unknownCommand([first, second]: string[]): AttoError {
  const group = groupOf(first!);
  const meant = group.length > 0
    ? group.find((words) => words.endsWith(` ${closest(second!, group.map((each) => each.split(" ")[1]!))}`))
    : closest([first, second].join(" ").trim(), ALL_WORDS) ??
      closest(first!, ALL_WORDS.flatMap((words) => [words.split(" ")[0]!, words]));
  const listing = group.length > 0 ? `atto-mcp ${first}` : "atto-mcp --help";
  return usageError(`There is no such command.${didYouMean(meant, "atto-mcp ")} \`${listing}\` lists them.`);
}

async function perform(command: Command, given: Arguments): Promise<Output | null> {
  const context = new (await import("./context.ts")).Context(given, command.createsProfile);
  const abandoned = Promise.withResolvers<never>();
  abandoned.promise.catch(() => {});
  const interrupt = () => {
    context.interrupt();
    Deno.unrefTimer(setTimeout(() => abandoned.reject(asCancelled(context.ifAbandoned)), command.stopMs ?? GRACE_MS));
  };
  for (const name of STOP_SIGNALS) Deno.addSignalListener(name, interrupt);
  try {
    await (await import("./whole_ids.ts")).completeIds(context, command.words);
    return await Promise.race([command.run(context), abandoned.promise]);
  } catch (error) {
    throw context.signal.aborted ? asCancelled(error) : error;
  } finally {
    await context.notifyOwner();
    using limit = deadline(systemClock, GRACE_MS);
    // What was done is on disk, and a failure to close must not deny it.
    await Promise.race([context[Symbol.asyncDispose]().catch(traceUnforeseen), untilAborted(limit.signal)]);
    for (const name of STOP_SIGNALS) Deno.removeSignalListener(name, interrupt);
  }
}

/** An error that Ctrl+C caused is reported as a plain cancellation, unless a block may still confirm. */
function asCancelled(error?: unknown): AttoError {
  const isUnsettled = hasCode(error, "CANCELLED", "PUBLICATION_UNCERTAIN", "CALL_TIMEOUT", "CALL_INTERRUPTED");
  return isUnsettled ? new AttoError("CANCELLED", error.message, error) : new AttoError("CANCELLED", "Cancelled.");
}

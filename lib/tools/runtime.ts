import { deadline } from "../core/clock.ts";
import { AttoError, toFailure, traceUnforeseen } from "../core/errors.ts";
import type { Capabilities } from "../workflows/capabilities.ts";
import { withNames } from "../workflows/names.ts";
import { withStanding } from "../workflows/payments/standing.ts";
import type { Workflows } from "../workflows/workflows.ts";
import { BINDINGS } from "./generated/bindings.ts";
import { isToolName, type ToolName, TOOLS } from "./generated/catalogue.ts";
import { Throttle } from "./throttle.ts";
import type { Call, Outcome, Runtime } from "./types.ts";
import { validateInput } from "./validate.ts";

/**
 * A handler's signal aborts at the deadline, and at the limit the call fails even if the handler is still running.
 * Clients give up at 60 s.
 */
const CALL_DEADLINE_MS = 42_000;
export const CALL_LIMIT_MS = 44_500;

/** Binds each tool to its handler. Every call, from any front end, is validated, admitted and logged here. */
export function createRuntime(workflows: Workflows): Runtime {
  const { clock, vault } = workflows;
  const throttle = new Throttle(clock);
  return {
    async call(name, input, call) {
      const startedAt = clock.now();
      const outcome = await withinLimit(workflows, answer(workflows, throttle, name, input, call));
      const note = {
        tool: name.slice(0, 64),
        outcome: "error" in outcome ? outcome.error.code : "ok",
        durationMs: Math.round(clock.now() - startedAt),
      };
      vault.logCall(note).catch(() => {});
      return outcome;
    },
  };
}

async function answer(
  workflows: Workflows,
  throttle: Throttle,
  name: string,
  input: unknown,
  call: Call,
): Promise<Outcome> {
  let isPayment = false;
  try {
    if (!isToolName(name)) throw new AttoError("UNKNOWN_OPERATION", "There is no such tool. `operations` lists them.");
    // The tools that stop the wallet are not throttled, so that they work however many calls a client makes.
    using _place = TOOLS[name].throttled ? throttle.enter() : null;
    isPayment = TOOLS[name].payment && !call.ownAdvice;
    return { result: await run(workflows, name, validateInput(name, input), call) ?? null };
  } catch (error) {
    traceUnforeseen(error);
    const { requestId } = (input ?? {}) as { requestId?: unknown };
    const failure = toFailure(error);
    return {
      error: isPayment && typeof requestId === "string"
        ? await withStanding(workflows.vault, requestId, failure)
        : failure,
    };
  }
}

async function run(workflows: Workflows, name: ToolName, input: object, call: Call): Promise<unknown> {
  const tool = TOOLS[name];
  const declared: readonly (keyof Capabilities)[] = tool.capabilities;
  using limit = deadline(workflows.clock, CALL_DEADLINE_MS, workflows.closed);
  using cancellable = deadline(workflows.clock, CALL_DEADLINE_MS, limit.signal);
  call.signal.addEventListener("abort", cancellable.abort, { signal: limit.signal });
  if (call.signal.aborted) cancellable.abort();

  // Doctor has to work when the vault does not.
  const [settings, handler] = await Promise.all([
    tool.admitted ? admit(workflows, name) : null,
    BINDINGS[name](),
  ]);
  const capabilities = Object.fromEntries(declared.map((capability) => [capability, workflows[capability]]));
  const context = {
    ...call,
    ...capabilities,
    signal: cancellable.signal,
    deadline: limit.signal,
    clock: workflows.clock,
    settings,
  };
  const running = (handler as (input: object, context: object) => Promise<unknown>)(input, context);
  if (tool.names === "none" || !settings) return await running;

  const fetching = tool.names === "fetch" ? workflows.directory.view(settings.network, "fetch").catch(() => {}) : null;
  const [result] = await Promise.all([running, fetching]);
  try {
    const directory = await workflows.directory.view(settings.network, "cached");
    return await withNames(result, workflows.vault, directory, tool.listsNames);
  } catch {
    // Whatever the call did is done, and an error now would deny it.
    return result;
  }
}

async function admit(workflows: Workflows, name: ToolName) {
  const { access, duringReset } = TOOLS[name];
  const settings = await workflows.vault.admit({ tool: name, access, duringReset });
  workflows.adopt(settings);
  return settings;
}

function withinLimit({ clock }: Workflows, answering: Promise<Outcome>): Promise<Outcome> {
  const message =
    "The call is taking too long, and may still finish. Repeat it; keep the same requestId if it has one.";
  return new Promise((resolve) => {
    const cancel = clock.after(CALL_LIMIT_MS, () => resolve({ error: { code: "CALL_TIMEOUT", message } }));
    answering.then(resolve).finally(cancel);
  });
}

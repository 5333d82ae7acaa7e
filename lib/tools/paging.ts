/**
 * Keeps each reply small enough for a model to be given all of it. Clients cut or refuse longer ones, and a model that
 * is shown part of a list without being told gets its totals wrong.
 */
import { AttoError, toFailure } from "../core/errors.ts";
import { convertArguments, isPlaceholder, isRecord } from "./arguments.ts";
import { fits, MAX_REPLY_BYTES, pageFrom, type Position, shorten, sizeOf, trimOtherLists } from "./fit.ts";
import { isToolName, type ToolName, TOOLS } from "./generated/catalogue.ts";
import type { Call, Outcome, Runtime } from "./types.ts";

type Fields = Record<string, unknown>;

/** Who makes the pages of a long result. manifests/README.md says how this follows from a tool's entry. */
export type Paging =
  | { by: "tool"; list: string; first: { limit: number; brief?: boolean } }
  | { by: "server" | "none" };

/** The inputs with which a caller chooses a result's length. */
const LENGTH_INPUTS = ["limit", "last"];
export const MAX_KEPT_RESULTS = 16;

/** A runtime whose replies fit MAX_REPLY_BYTES, unless the caller asks for a length or for `brief: false`. */
export function withPaging(runtime: Runtime): Runtime {
  const kept = new KeptResults();

  async function answer(name: ToolName, input: Fields, call: Call): Promise<Outcome> {
    const paging: Paging = TOOLS[name].paging;
    const run = (given: Fields) => runtime.call(name, given, call);
    if (paging.by === "none") return shorten(await run(input));

    const isWhole = input.brief === false || LENGTH_INPUTS.some((key) => !isPlaceholder(input[key]));
    const { brief, ...others } = input;
    // A `brief` of the wrong type is passed on to be refused.
    const isOurs = (typeof brief === "boolean" || isPlaceholder(brief)) &&
      !(paging.by === "tool" && paging.first.brief);
    const passed = isOurs ? others : input;
    if (paging.by === "tool") return isWhole ? await run(passed) : await readFitting(run, passed, paging);

    const { cursor, ...own } = passed;
    if (!isPlaceholder(cursor)) return kept.readOn(name, `${cursor}`);
    const outcome = await run(own);
    if (isWhole || fits(outcome)) return outcome;
    return "error" in outcome ? shorten(outcome) : kept.begin(name, outcome.result);
  }

  return {
    call(name, given, call) {
      const input = isToolName(name) ? convertArguments(name, given) : undefined;
      return isToolName(name) && isRecord(input) ? answer(name, input, call) : runtime.call(name, given, call);
    },
  };
}

/** Asks the tool for fewer items until they fit, so that its own cursor and totals are those of the page shown. */
async function readFitting(
  run: (input: Fields) => Promise<Outcome>,
  input: Fields,
  { list, first }: Extract<Paging, { by: "tool" }>,
): Promise<Outcome> {
  const defaults = Object.entries(first).filter(([key]) => isPlaceholder(input[key]));
  let outcome = await run({ ...input, ...Object.fromEntries(defaults) });
  while ("result" in outcome && !fits(outcome)) {
    const count = ((outcome.result as Fields)[list] as unknown[]).length;
    outcome = trimOtherLists(outcome.result, list);
    if (fits(outcome) || count <= 1) break;
    const limit = Math.max(1, Math.floor(0.95 * count * MAX_REPLY_BYTES / sizeOf(outcome)));
    outcome = await run({ ...input, ...Object.fromEntries(defaults), limit });
  }
  return shorten(outcome);
}

/**
 * The last few results that were split. Later pages come from the same result, so they neither skip nor repeat an item
 * when the wallet changes meanwhile, and reading on runs no tool again.
 */
class KeptResults {
  readonly #results = new Map<string, { name: ToolName; result: unknown; positions: Position[] }>();

  begin(name: ToolName, result: unknown): Outcome {
    const id = crypto.randomUUID().slice(-12);
    if (this.#results.size >= MAX_KEPT_RESULTS) this.#results.delete(this.#results.keys().next().value!);
    this.#results.set(id, { name, result, positions: [[]] });
    return this.readOn(name, `${id}.0`);
  }

  readOn(name: ToolName, cursor: string): Outcome {
    const [, id = "", digits] = /^(\w+)\.(\d+)$/.exec(cursor) ?? [];
    const [kept, number] = [this.#results.get(id), Number(digits)];
    const position = kept?.name === name ? kept.positions[number] : undefined;
    if (!kept || !position) {
      const message = "The cursor is damaged, too old, or from another tool or server. Start without it.";
      return { error: toFailure(new AttoError("INVALID_CURSOR", message)) };
    }
    // A result that is being read is the last to be dropped.
    this.#results.delete(id);
    this.#results.set(id, kept);
    const { outcome, next } = pageFrom(kept.result, position, `${id}.${number + 1}`);
    if (next) kept.positions[number + 1] = next;
    return outcome;
  }
}

/** Cutting a result down to what a client passes on. `truncated` on the result names everything that was cut. */
import { mentionedAddresses } from "../workflows/names.ts";
import { isRecord } from "./arguments.ts";
import type { Outcome } from "./types.ts";

/** In UTF-8 bytes, which some clients count, and which are never fewer than characters. */
export const MAX_REPLY_BYTES = 12_000;
/** A list up to this size is given whole on every page. */
const SHORT_LIST_BYTES = 400;
/** An object with more keys than any of our types has is a map, and can be split like a list. */
const MAX_FIELDS = 32;
const MIN_CUT_CHARACTERS = 160;
const OTHER_LIST_ITEMS = 3;

type Fields = Record<string, unknown>;
/** By path, such as `invoice.payments`: the part shown starts at `offset`, and the whole has `total` items. */
type Cuts = Record<string, { offset: number; total: number }>;
type List = { path: string[]; items: unknown[]; isMap: boolean };

/** How many items of each long list have been given. */
export type Position = number[];
type Page = { outcome: Outcome; next?: Position };

const encoder = new TextEncoder();
export const sizeOf = (value: unknown): number => encoder.encode(JSON.stringify(value)).length;
export const fits = (outcome: Outcome): boolean => sizeOf(outcome) <= MAX_REPLY_BYTES;
const nameOf = (path: string[]) => path.join(".") || "result";

/** The lists that are not inside another list. */
function longLists(value: unknown, path: string[] = []): List[] {
  if (Array.isArray(value)) {
    const isLong = value.length > SHORT_LIST_BYTES || sizeOf(value) > SHORT_LIST_BYTES;
    return isLong ? [{ path, items: value, isMap: false }] : [];
  }
  if (!isRecord(value) || path.at(-1) === "addressLabels" || path.at(-1) === "metadata") return [];
  const members = Object.entries(value);
  if (members.length > MAX_FIELDS) return [{ path, items: members, isMap: true }];
  return members.flatMap(([key, member]) => longLists(member, [...path, key]));
}

function replaced(value: unknown, [key, ...rest]: string[], put: unknown): unknown {
  if (key === undefined) return put;
  const member = replaced((value as Fields)[key], rest, put);
  return Array.isArray(value) ? value.with(Number(key), member) : { ...value as Fields, [key]: member };
}

/** Keeps the names of only those addresses that are still shown. */
function withoutUnusedNames(result: unknown): unknown {
  if (Array.isArray(result)) return result.map(withoutUnusedNames);
  if (!isRecord(result) || !isRecord(result.addressLabels)) return result;
  const { addressLabels: names, ...rest } = result;
  const used = mentionedAddresses(rest).filter((address) => address in names);
  return { ...result, addressLabels: Object.fromEntries(used.map((address) => [address, names[address]])) };
}

/** An error, or a result that is a bare list, has no room for the marks, which then go beside it. */
function marked(outcome: Outcome, cuts: Cuts, nextCursor?: string): Outcome {
  const holder: Fields = "result" in outcome && isRecord(outcome.result) ? outcome.result : outcome;
  const truncated = { ...cuts, ...holder.truncated as Cuts };
  const fields = {
    ...holder,
    ...(Object.keys(truncated).length > 0 && { truncated }),
    ...(nextCursor && { nextCursor }),
  };
  return holder === outcome ? fields as Outcome : { result: fields };
}

function sliced(result: unknown, lists: List[], from: Position, to: Position, nextCursor?: string): Outcome {
  const cuts: Cuts = {};
  for (const [at, { path, items, isMap }] of lists.entries()) {
    const part = items.slice(from[at], to[at]);
    if (part.length < items.length) cuts[nameOf(path)] = { offset: from[at]!, total: items.length };
    result = replaced(result, path, isMap ? Object.fromEntries(part as [string, unknown][]) : part);
  }
  return marked({ result: withoutUnusedNames(result) }, cuts, nextCursor);
}

/** Fills a page from all the long lists in rotation, so that none hides another. */
export function pageFrom(result: unknown, position: Position, nextCursor: string): Page {
  const lists = longLists(result);
  const from = lists.map((_, at) => position[at] ?? 0);
  const pageTo = (to: Position): Page => {
    const isLast = lists.every(({ items }, at) => to[at] === items.length);
    return { outcome: sliced(result, lists, from, to, isLast ? undefined : nextCursor), next: isLast ? undefined : to };
  };
  // No item takes less than two bytes, which bounds how many can be on a page.
  const order = lists
    .flatMap(({ items }, at) => items.slice(from[at], from[at]! + MAX_REPLY_BYTES / 2).map((_, rank) => ({ at, rank })))
    .sort((one, other) => one.rank - other.rank);
  const pageOf = (count: number) => {
    const to = [...from];
    for (const { at } of order.slice(0, count)) to[at]!++;
    return pageTo(to);
  };
  // Doubles the count while it fits, then halves the step. One item is given even if it must be shortened.
  let [count, step, isRising] = [1, 1, true];
  while (step >= 1 && count < order.length) {
    const tried = Math.min(count + step, order.length);
    if (fits(pageOf(tried).outcome)) count = tried;
    else isRising = false;
    step = isRising ? step * 2 : step / 2;
  }
  const page = pageOf(count);
  return { ...page, outcome: shorten(page.outcome) };
}

/** Makes room for the list that a tool pages by itself, by giving only the start of any other. */
export function trimOtherLists(result: unknown, keep: string): Outcome {
  const lists = longLists(result).filter(({ path }) => nameOf(path) !== keep);
  return sliced(result, lists, lists.map(() => 0), lists.map(() => OTHER_LIST_ITEMS));
}

type Cuttable = { path: string[]; length: number; bytes: number; half(): unknown };

/** Every long text, list and map in the value, but for the lists that a cursor counts, which have one item by now. */
function cuttables(value: unknown, path: string[]): Cuttable[] {
  const one = (length: number, half: (count: number) => unknown): Cuttable[] => {
    return [{ path, length, bytes: sizeOf(value), half: () => half(Math.floor(length / 2)) }];
  };
  if (typeof value === "string") {
    const characters = [...value];
    if (characters.length < MIN_CUT_CHARACTERS || path.at(-1) === "nextCursor") return [];
    return one(characters.length, (count) => `${characters.slice(0, count).join("")}…`);
  }
  if (typeof value !== "object" || value === null) return [];
  const members = Object.entries(value);
  const inside = members.flatMap(([key, member]) => cuttables(member, [...path, key]));
  const isMap = members.length > MAX_FIELDS || path.includes("metadata");
  if (members.length < 2 || !(Array.isArray(value) || isMap)) return inside;
  const start = (count: number) =>
    Array.isArray(value) ? value.slice(0, count) : Object.fromEntries(members.slice(0, count));
  return [...one(members.length, start), ...inside];
}

/** For what no cursor can split: halves the largest text or list until the reply fits. */
export function shorten(outcome: Outcome): Outcome {
  while (!fits(outcome)) {
    const key = "result" in outcome ? "result" : "error";
    const body = (outcome as Fields)[key];
    const [largest] = cuttables(body, []).sort((one, other) => other.bytes - one.bytes);
    if (!largest) break;
    const cut = withoutUnusedNames(replaced(body, largest.path, largest.half()));
    outcome = marked({ ...outcome, [key]: cut }, { [nameOf(largest.path)]: { offset: 0, total: largest.length } });
  }
  return outcome;
}

// What the vault's process does for a sandbox besides being the vault: a sandbox can neither start the threads that
// search for work nor look at the disk.

import * as z from "zod/v4";
import { parseArguments, type Schemas } from "../core/rpc_arguments.ts";
import { sharedQueue } from "../core/shared_mutex.ts";
import * as is from "../vault/rpc/schemas.ts";
import { PRIORITIES } from "../work/server_queue.ts";
import type { LocalWork } from "../work/types.ts";
import type { Host } from "../workflows/options.ts";
import { MAX_DRAFTS } from "../workflows/payments/draft_plan.ts";
import { sharedDrafts } from "../workflows/payments/shared_drafts.ts";
import { memberOf, remote } from "./rpc.ts";
import type { Notices } from "./sandbox_api.ts";

type HostApi = Host & Notices;

const searchId = () => is.text(256);

function forecast() {
  const head = z.strictObject({ hash: is.hash(), height: is.raw(), balance: is.raw(), timestamp: is.time() });
  const at = z.strictObject({ network: is.network(), publicKey: is.hash(), head: head.nullable() });
  const claim = z.object({ hash: is.hash(), amount: is.raw(), timestamp: is.time() });
  const account = { index: is.index(), at: at.optional(), hasWork: z.boolean().optional() };
  const outline = z.union([
    z.strictObject({ ...account, receiver: is.hash(), amount: is.raw() }),
    z.strictObject({
      ...account,
      claim: z.union([claim, z.literal("previous")]),
      representative: is.hash().optional(),
    }),
  ]);
  return z.strictObject({
    runs: is.list(
      z.strictObject({ outlines: is.list(outline, MAX_DRAFTS), priority: z.enum(PRIORITIES) }),
      2 * MAX_DRAFTS,
    ),
    positions: is.list(z.strictObject({ index: is.index(), at }), MAX_DRAFTS + 1),
    signed: is.hash().optional(),
    now: is.time().optional(),
  });
}

export const HOST_SCHEMAS: { [Name in keyof HostApi]: Schemas<Parameters<HostApi[Name]>> } = {
  find: () => [searchId(), is.workOrder(), z.strictObject({ background: z.boolean() })],
  setBackground: () => [searchId(), z.boolean()],
  cancel: () => [searchId()],
  expectedMs: () => [is.workOrder()],
  benchmark: () => [z.strictObject({
    threads: z.int().min(1).max(32).optional(),
    durationMs: z.int().min(1).max(10_000).optional(),
    network: is.network(),
  })],
  inspect: () => [],
  joinQueue: () => [is.index()],
  leaveQueue: () => [is.index()],
  forecast: () => [forecast().nullable()],
  nextDrafts: is.none,
  progress: () => [z.int(), is.text(1000)],
  receiving: () => [z.union([
    z.strictObject({ event: z.literal("reconnecting"), delayMs: z.number().min(0), error: is.failure().optional() }),
    z.strictObject({
      event: z.enum(["pending", "receiving", "received", "retry", "skipped"]),
      index: is.index(),
      address: z.string().regex(/^atto:\/\/[a-z2-7]{61}$/),
      sendHash: is.hash(),
      amount: is.amount(),
      hash: is.hash().optional(),
      error: is.failure().optional(),
    }),
  ])],
};

/** This machine's proof of work, which is loaded at its first use. */
export type LazyWork = { get(): Promise<LocalWork>; close(): Promise<void> };

export function lazyWork(): LazyWork {
  let loading: Promise<LocalWork> | undefined;
  return {
    get: () => loading ??= import("../work/local_work.ts").then(({ createLocalWork }) => createLocalWork()),
    close: async () => (await loading)?.close(),
  };
}

/**
 * `host` validates its arguments, since they may come from a sandbox that has been taken over. Sandboxes that are given
 * the same `sharedWork` use one set of threads, and none can name another's search.
 */
export function createHost(
  directory: string,
  notices?: Notices,
  sharedWork?: LazyWork,
): { host: HostApi; close(): Promise<void> } {
  const { get: work, close } = sharedWork ? { ...sharedWork, close: () => Promise.resolve() } : lazyWork();
  const prefix = crypto.randomUUID();
  const { leaveAll, ...queue } = sharedQueue();
  const drafts = sharedDrafts();
  const functions: HostApi = {
    ...queue,
    ...drafts,
    find: async (id, order, options) => await (await work()).find(prefix + id, order, options),
    setBackground: async (id, background) => (await work()).setBackground(prefix + id, background),
    cancel: async (id) => (await work()).cancel(prefix + id),
    expectedMs: async (order) => await (await work()).expectedMs(order),
    benchmark: async (options) => await (await work()).benchmark(options),
    inspect: async () => await (await import("../vault/profile/inspect.ts")).inspectProfile(directory),
    progress: (call, message) => notices?.progress(call, message),
    receiving: (event) => notices?.receiving(event),
  };
  const host = remote<HostApi>(async (name, given) => {
    const args = parseArguments(name, memberOf<() => z.ZodType[]>(HOST_SCHEMAS, name), given);
    return await memberOf<(...args: never[]) => unknown>(functions, name)(...args as never[]);
  });
  return { host, close: () => (leaveAll(), drafts.forecast(null), close()) };
}

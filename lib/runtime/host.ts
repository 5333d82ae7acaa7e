import type { Host } from "../workflows/workflows.ts";
import type { LocalWork } from "../work/types.ts";

/** The main thread's services to the sandbox, which can neither start threads nor look at the disk. */
export function createHost(directory: string): { host: Host; close(): Promise<void> } {
  let loading: Promise<LocalWork> | undefined;
  const work = () => loading ??= import("../work/local_work.ts").then(({ createLocalWork }) => createLocalWork());
  const host: Host = {
    find: async (id, order, options) => await (await work()).find(id, order, options),
    setBackground: async (id, background) => (await work()).setBackground(id, background),
    cancel: async (id) => (await work()).cancel(id),
    expectedMs: async (order) => await (await work()).expectedMs(order),
    benchmark: async (options) => await (await work()).benchmark(options),
    inspect: async () => await (await import("../vault/profile/inspect.ts")).inspectProfile(directory),
  };
  return { host, close: async () => (await loading)?.close() };
}

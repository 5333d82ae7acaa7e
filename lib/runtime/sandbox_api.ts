import { AsyncLocalStorage } from "node:async_hooks";
import type { Resumed } from "../mcp/transport.ts";
import { createFetch } from "../network/environment.ts";
import type { ToolSet } from "../tools/tool_sets.ts";
import type { AgentApi } from "../vault/agent_api.ts";
import { delay, systemClock } from "../core/clock.ts";
import { aimHints } from "../core/hints.ts";
import type { Hex } from "../protocol/hex.ts";
import { createRuntime } from "../tools/runtime.ts";
import type { Call, Outcome } from "../tools/types.ts";
import { payApproved } from "../workflows/payments/approved.ts";
import type { FetchSite } from "../workflows/buying/exchange.ts";
import { readAccounts } from "../workflows/read_accounts.ts";
import type { ReceiveEvent } from "../workflows/receiving/receiver.ts";
import type { Host, WorkflowOptions } from "../workflows/options.ts";
import { countPayments } from "../workflows/receiving/check.ts";
import type { Collection } from "../workflows/receiving/collect_funds.ts";
import { createWorkflows } from "../workflows/workflows.ts";
import { type CallByName, type Remote, remote } from "./rpc.ts";

/** The messages that the sandbox sends to the terminal by itself. */
export type Notices = { progress(call: number, message: string): void; receiving(event: ReceiveEvent): void };

export type SandboxConfig = Pick<WorkflowOptions, "settings" | "endpoints" | "front" | "commandLine"> & {
  /** A new playground's funds are pending, and are received before the first call. */
  awaitsFunds: boolean;
  /** For the commands that errors suggest. */
  profileFlags?: string;
  program: string;
  toolSet?: ToolSet;
  /** False for a server that does nothing unasked. */
  background?: boolean;
  /** The part that it plays in the HTTP service. */
  service?: "agent" | "background";
  resumed?: Resumed;
};

export type SandboxApi = ReturnType<typeof createSandboxApi>;

/** Lets background work tell the vault that it has stopped, so that another process takes over at once. */
const WIND_DOWN_MS = 25;
const collecting = () => import("../workflows/receiving/collect_funds.ts");
const QUIET_CALL = { progress() {}, attachImage() {} };

/** What the vault's process can ask of a sandbox. */
export function createSandboxApi(
  { awaitsFunds, profileFlags = "", program, ...config }: SandboxConfig,
  call: CallByName,
) {
  // Workflows are shared between calls, so the name of each call's client follows it through its promises.
  const client = new AsyncLocalStorage<string>();
  const vault = remote<AgentApi>((name, args) => call(`vault.${name}`, args, client.getStore() || undefined));
  const host = remote<Host & Remote<Notices>>((name, args) => call(`host.${name}`, args));
  const fetchSite: FetchSite = (request) => call("site.fetch", [request], client.getStore() || undefined) as never;
  const workflows = createWorkflows({ ...config, vault, host, clock: systemClock, fetch: createFetch(), fetchSite });
  const tools = createRuntime(workflows);
  const funded = awaitsFunds &&
    tools.call("receive_all", { limit: 1 }, { ...QUIET_CALL, client: "playground", signal: workflows.closed });
  const answer = async (name: string, input: unknown, details: Call): Promise<Outcome> => {
    await funded;
    const outcome = await client.run(details.client, () => tools.call(name, input, details));
    return "error" in outcome
      ? { error: { ...outcome.error, message: aimHints(outcome.error.message, profileFlags, program) } }
      : outcome;
  };
  let isReceiving = false;
  const cancels = new Map<number, AbortController>();
  return {
    answer,
    async call(id: number, name: string, input: unknown, ownAdvice?: true): Promise<Outcome> {
      const cancel = new AbortController();
      cancels.set(id, cancel);
      const progress = (message: string) => void host.progress(id, message).catch(() => {});
      return await answer(name, input, { ...QUIET_CALL, client: "", signal: cancel.signal, progress, ownAdvice })
        .finally(() => cancels.delete(id));
    },
    cancelCall: (id: number) => cancels.get(id)?.abort(),
    /** Signs the rival of a payment that the owner has cancelled. */
    async settleCancel(requestId: string) {
      const { cancelPayment } = await import("../workflows/payments/cancel.ts");
      return await cancelPayment(workflows.signer, requestId, workflows.closed);
    },
    payApproved: (number: number) => payApproved(workflows.signer, number, workflows.closed),
    findUsed: async (publicKeys: Hex[]) =>
      await (await import("../workflows/receiving/find_used.ts")).findUsed(
        workflows.signer.reader,
        publicKeys,
        workflows.closed,
      ),
    findFunds: async (publicKeys: Hex[]) =>
      await (await collecting()).findFunds(workflows.signer.reader, publicKeys, workflows.closed),
    collectFunds: async (collection: Collection) =>
      await (await collecting()).collectFunds(workflows.signer, collection, workflows.closed),
    /** Shows the vault how these accounts stand. */
    readAccounts: async (indexes: number[]) =>
      await readAccounts(
        workflows.signer.reader,
        await Promise.all(indexes.map((index) => vault.accountQuery(index))),
        workflows.closed,
      ),
    countInvoice: (index: number) => countPayments(workflows.signer.reader, index, workflows.closed),
    startReceiving(): void {
      isReceiving = true;
      workflows.receiver.start((event) => void host.receiving(event).catch(() => {}));
    },
    startBackground(): void {
      const { receiver } = workflows;
      if (config.service === "agent") return receiver.relyOnAnother();
      client.run("background", () => config.service ? receiver.startForAll() : receiver.start());
    },
    async close(): Promise<void> {
      workflows.close();
      if (config.front === "mcp" || isReceiving) await delay(systemClock, WIND_DOWN_MS, new AbortController().signal);
    },
  };
}

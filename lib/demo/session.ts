import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { join } from "node:path";
import { serverLaunch } from "../connect/launch.ts";
import { type Ledger, openLedger } from "../playground/ledger.ts";
import { type Failure, fromFailure } from "../core/errors.ts";
import { LEDGER_FILE } from "../runtime/endpoints.ts";
import { discard } from "../storage/private_file.ts";
import type { Input, Result, ToolName } from "../tools/types.ts";
import { createPlayWallet } from "../vault/owner_api.ts";
import { VERSION } from "../core/version.ts";

/** A real server on a throwaway playground, the client that is connected to it, and the ledger as outsiders see it. */
export type DemoSession = AsyncDisposable & {
  directory: string;
  toolCount: number;
  /** A tool's result. Its failure is thrown. */
  call<Name extends ToolName>(name: Name, input?: Partial<Input<Name>>): Promise<Result<Name>>;
  ledger: Pick<Ledger, "faucet" | "receivables" | "transaction">;
};

export async function openDemoSession(signal: AbortSignal): Promise<DemoSession> {
  await using opening = new AsyncDisposableStack();
  const directory = opening.adopt(Deno.makeTempDirSync({ prefix: "atto-demo-" }), discard);
  // An interrupted command is not waited for long.
  addEventListener("unload", () => discard(directory));
  await createPlayWallet(directory);
  const ledger = opening.use(await openLedger({ path: join(directory, LEDGER_FILE) }));
  const client = opening.adopt(new Client({ name: "demo", version: VERSION }), (opened) => opened.close());
  await client.connect(
    new StdioClientTransport({ ...serverLaunch(directory), env: { ...Deno.env.toObject(), ATTO_NO_DESKTOP: "1" } }),
    { signal },
  );
  const { tools } = await client.listTools();
  const opened = opening.move();
  return {
    directory,
    toolCount: tools.length,
    async call<Name extends ToolName>(name: Name, input = {}) {
      const reply = await client.callTool({ name, arguments: input }, { signal });
      const outcome = reply.structuredContent as { result: Result<Name> } | { error: Failure };
      if ("error" in outcome) throw fromFailure(outcome.error);
      return outcome.result;
    },
    ledger,
    [Symbol.asyncDispose]: () => opened.disposeAsync(),
  };
}

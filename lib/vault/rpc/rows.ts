// The kinds of row in the table of agent_api.ts, and how one is run.

import type * as z from "zod/v4";
import { AttoError, traitsOf } from "../../core/errors.ts";
import { plainText } from "../../core/plain_text.ts";
import type { Permit, Principal } from "../../core/principal.ts";
import { parseArguments, type Schemas } from "../../core/rpc_arguments.ts";
import type { Hex } from "../../protocol/hex.ts";
import type { Sql } from "../../storage/database.ts";
import { recordUnlessFlooded } from "../audit/receipts.ts";
import { type CallContext, noting, reading, type Tx, writing } from "../context.ts";
import type { Access } from "../db/grant_terms.ts";
import { agentOf } from "../db/ownership.ts";
import { requireAccess } from "../grant/access.ts";
import { requireAgent } from "../grant/agent_grants.ts";
import { type EndpointSettings, requireSameEndpoints } from "../grant/settings.ts";

/** What the vault knows about one sandbox. */
export type SandboxState = {
  /** The network and hosts that it was started for. */
  started: EndpointSettings;
  /** The blocks that it was given to publish. It may report on these, and on no others, whatever its access is now. */
  blocks: Set<Hex>;
  /** The request IDs of the payments that it was allowed to work on. */
  payments: Set<string>;
  permit?: Permit;
};

export type Call = CallContext & { sandbox: SandboxState };

export type Row<Args extends unknown[] = never, Result = unknown> = {
  /** The least access. A function says it for the given arguments. Rules that go further are the function's own. */
  needs: Access | ((sandbox: SandboxState, ...args: Args) => Access);
  args(): z.ZodType[];
  /** `admit` checks the access, and is to be called in the transaction that depends on it. */
  run(call: Call, admit: (tx: Tx) => void, ...args: Args): Promise<Result>;
  /** Whether the owner's permit covers this call. */
  permitted?(permit: Permit, ...args: Args): boolean;
  /** What the receipt of a refusal says besides its cause. */
  about?(...args: Args): object;
};

type Extras<Args extends unknown[]> = Pick<Row<Args>, "permitted" | "about">;

const ADMIT_ANYONE = () => {};

/** Makes the rows whose function runs in one way, and takes `First` ahead of the sandbox's arguments. */
function rowsOf<First>(enter: <T>(call: Call, admit: (tx: Tx) => void, body: (first: First) => T) => Promise<T>) {
  return <Args extends unknown[], Result>(
    needs: NoInfer<Row<Args>["needs"]>,
    args: NoInfer<Schemas<Args>>,
    body: (first: First, ...args: Args) => Result,
    extras?: NoInfer<Extras<Args>>,
  ): Row<Args, Awaited<Result>> => ({
    needs,
    args,
    run: async (call, admit, ...args): Promise<Awaited<Result>> =>
      await enter(call, admit, (first) => body(first, ...args)),
    ...extras,
  });
}

const inTransaction = (begin: typeof reading) =>
  rowsOf<Tx & Call>((call, admit, body) =>
    begin(call, (tx) => {
      // Whatever the function's own rules, an agent that was removed reads and changes nothing.
      requireAgent(tx.profile, agentOf(tx));
      admit(tx);
      return body({ ...tx, sandbox: call.sandbox });
    })
  );
export const reads = inTransaction(reading);
export const writes = inTransaction(writing);
/** For a function that runs its own transactions. */
export const steps = rowsOf<Call>(async (call, admit, body) => {
  if (admit !== ADMIT_ANYONE) await reading(call, admit);
  return body(call);
});
/** For what decides nothing, and so need not survive a power cut. */
export const notes = rowsOf<{ sql: Sql; agent: string }>(async (call, admit, body) => {
  if (admit !== ADMIT_ANYONE) await reading(call, admit);
  return await call.vault.database.write(async (sql) => await body({ sql, agent: agentOf(call) }), { durable: false });
});
/** The same for what a node has said, which only the sandbox of the current node may report. */
export const notesFromNode = inTransaction((ctx, body) =>
  noting(ctx, (tx) => (requireSameEndpoints(tx, (ctx as Call).sandbox.started), body(tx)))
);

/** Validates one call, fixes its principal, checks its access and runs it. `client` is the name that the caller gave. */
export async function runRow(
  row: Row<unknown[]>,
  call: Call,
  name: string,
  given: unknown[],
  client?: string,
): Promise<unknown> {
  const args = parseArguments(name, row.args, given);
  const { vault, sandbox, sandbox: { permit } } = call;
  const principal: Principal = Object.freeze({
    ...call.principal,
    ...(client !== undefined && { client: plainText(client).slice(0, 100) }),
    ...(permit && row.permitted?.(permit, ...args) && {
      actor: "owner",
      ...(permit.intent === "pay" && { permit }),
      ...(permit.intent === "batch" && { batchId: permit.batchId }),
      ...(permit.intent === "receive" && permit.withdrawal && { collecting: true }),
    }),
  });
  const needed = typeof row.needs === "function" ? row.needs(sandbox, ...args) : row.needs;
  const admit = needed === "read-only" ? ADMIT_ANYONE : (tx: Tx) => requireAccess(tx, needed);
  try {
    return await row.run({ vault, principal, sandbox }, admit, ...args);
  } catch (error) {
    if (!(error instanceof AttoError && traitsOf(error).audited)) throw error;
    const { budget } = principal;
    const facts = { ...row.about?.(...args), ...(budget && { budget }), code: error.code, why: error.message };
    await writing({ vault, principal }, (tx) => recordUnlessFlooded(tx, "refused", facts));
    throw error;
  }
}

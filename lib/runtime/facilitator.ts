// The vault's side of the facilitator. It passes a request's bytes on unread, and keeps the claims. The Worker has a
// supervisor of its own, so that a stranger's request never shares a process with an agent's messages.

import * as z from "zod/v4";
import { systemClock, untilAborted } from "../core/clock.ts";
import { AttoError } from "../core/errors.ts";
import { plainText } from "../core/plain_text.ts";
import { BACKGROUND } from "../core/principal.ts";
import { parseArguments, type Schemas } from "../core/rpc_arguments.ts";
import type { Vault } from "../vault/context.ts";
import * as is from "../vault/rpc/schemas.ts";
import { openClaims } from "../vault/sales/claims.ts";
import { type Claims, MAX_RESOURCE_CHARACTERS } from "../x402/facilitator.ts";
import type { FacilitatorWorkerApi, Operation, Target } from "./facilitator_worker.ts";
import { memberOf, type Remote, remote, Rpc } from "./rpc.ts";
import { startSupervisor, supervisorCommand } from "./supervisor.ts";

export type { Operation, Target };

/** Longer than all the limits of one settlement together. A Worker that takes this long is stuck, and is replaced. */
const STUCK_MS = 75_000;
const PRINCIPAL = { actor: "agent", agent: BACKGROUND, client: "facilitator" } as const;

const hash = () => z.string().regex(/^[0-9A-F]{64}$/);
const CLAIM_SCHEMAS: { [Name in keyof Claims]: Schemas<Parameters<Claims[Name]>> } = {
  stateOf: () => [hash()],
  hold: () => [hash()],
  record: () => [z.strictObject({
    hash: hash(),
    payer: hash(),
    payTo: hash(),
    amountRaw: is.raw(),
    resource: is.text(MAX_RESOURCE_CHARACTERS).transform(plainText).optional(),
  })],
  settle: () => [hash()],
};

type Running = { nodeUrl: string; worker: Remote<FacilitatorWorkerApi>; stop(): void };

/** The Worker starts with the first request, and again after it has died or the owner has chosen another node. */
export class FacilitatorSandbox implements Disposable {
  readonly #claims = new Map<unknown, Claims>();
  #running?: Running;
  #requests = 0;

  constructor(private readonly vault: Vault, private readonly target: () => Promise<Target>) {}

  /** Once `callerLeft` aborts, the request can no longer use a payment up, and a retry may take its place. */
  async answer(operation: Operation, body: Uint8Array, callerLeft: AbortSignal) {
    const target = await this.target();
    if (this.#running?.nodeUrl !== target.nodeUrl) this.#running?.stop();
    const { worker, stop } = this.#running ??= this.#start(target.nodeUrl);
    const id = ++this.#requests;
    using claims = openClaims({ vault: this.vault, principal: PRINCIPAL }, target.network);
    untilAborted(callerLeft).then(() => claims[Symbol.dispose]());
    this.#claims.set(id, claims);
    const cancelStop = systemClock.after(STUCK_MS, stop);
    try {
      const { status, json } = await worker.answer(id, target, operation, body);
      return { status: status === 200 ? 200 : 400, json: `${json}` };
    } finally {
      cancelStop();
      this.#claims.delete(id);
    }
  }

  #start(nodeUrl: string): Running {
    const supervisor = startSupervisor([...supervisorCommand(), "facilitator"]);
    const stop = () => supervisor[Symbol.dispose]();
    const rpc = new Rpc((message) => send(message), async (name, [id, ...given]) => {
      const [argument] = parseArguments(name, memberOf<() => z.ZodType[]>(CLAIM_SCHEMAS, name), given);
      const claims = this.#claims.get(id);
      if (!claims) throw new AttoError("CALL_INTERRUPTED", "The request has ended.");
      return await claims[name as keyof Claims](argument as never);
    });
    const send = supervisor.startSandbox([nodeUrl], {
      onMessage: (message) => rpc.receive(message),
      onEnd: () => {
        this.#running = undefined;
        rpc.close(new AttoError("CALL_INTERRUPTED", "The facilitator's process has stopped."));
        stop();
      },
    });
    return { nodeUrl, worker: remote(rpc.call), stop };
  }

  [Symbol.dispose](): void {
    this.#running?.stop();
  }
}

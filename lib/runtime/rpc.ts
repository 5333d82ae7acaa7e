import { AttoError, type Failure, fromFailure, toFailure, traceUnforeseen } from "../core/errors.ts";

/** `client` is the name of the MCP client on whose behalf the call is made. */
export type CallByName = (name: string, args: unknown[], client?: string) => Promise<unknown>;

type Request = { id: number; name: string; args: unknown[]; client?: string };
type Reply = { id: number; value: unknown } | { id: number; failure: Failure };

/** The same functions, seen from the other side. */
export type Remote<Api> = {
  [Name in keyof Api]: Api[Name] extends (...args: infer Args) => infer Result
    ? (...args: Args) => Promise<Awaited<Result>>
    : never;
};

/** One end of a channel over which each side calls the other's functions by name, with plain data. */
export class Rpc {
  readonly #waiting = new Map<number, PromiseWithResolvers<unknown>>();
  #calls = 0;
  #closedWith?: AttoError;

  constructor(private readonly send: (message: Request | Reply) => void, private readonly answer: CallByName) {}

  /** A failure arrives as the `AttoError` that was thrown. */
  readonly call: CallByName = async (name, args, client) => {
    if (this.#closedWith) throw this.#closedWith;
    const [id, reply] = [++this.#calls, Promise.withResolvers<unknown>()];
    this.send({ id, name, args, client });
    this.#waiting.set(id, reply);
    return await reply.promise.finally(() => this.#waiting.delete(id));
  };

  /** The other side may be hostile, so a message of any other shape is dropped. */
  receive(message: unknown): void {
    const { id, name, args, client, value, failure } = Object(message);
    if (this.#closedWith || !Number.isSafeInteger(id)) return;
    if (typeof name === "string" && Array.isArray(args)) {
      void this.#serve({ id, name, args, client: typeof client === "string" ? client : undefined });
    } else if (failure) this.#waiting.get(id)?.reject(fromFailure({ ...failure, message: String(failure.message) }));
    else this.#waiting.get(id)?.resolve(value);
  }

  /** Fails every call that is waiting or is made later, and answers no more. */
  close(error: AttoError): void {
    this.#closedWith ??= error;
    for (const reply of this.#waiting.values()) reply.reject(error);
  }

  async #serve({ id, name, args, client }: Request): Promise<void> {
    try {
      const value = await this.answer(name, args, client);
      if (!this.#closedWith) this.send({ id, value });
    } catch (error) {
      traceUnforeseen(error);
      if (!this.#closedWith) this.send({ id, failure: toFailure(error) });
    }
  }
}

/** An object whose every method is a call to the other side. */
export function remote<Api>(call: (name: string, args: unknown[]) => Promise<unknown>): Api {
  // Awaiting the object must not look like a call of `then`.
  return new Proxy({}, {
    get: (_target, name: string) => name === "then" ? undefined : (...args: unknown[]) => call(name, args),
  }) as Api;
}

/** Inherited members such as `constructor` are not part of an API. */
export function memberOf<Member>(api: Record<string, Member>, name: string): Member {
  if (Object.hasOwn(api, name)) return api[name]!;
  throw new AttoError("UNKNOWN_OPERATION", "There is no such function.");
}

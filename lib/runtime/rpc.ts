import { type Endpoint, expose, wrap } from "comlink";
import { type Failure, fromFailure, toFailure, traceUnforeseen } from "../core/errors.ts";

type Functions = Record<string, (...args: never[]) => unknown>;
type Answer = { value: unknown } | { failure: Failure };
type Knock = (name: string, args: unknown[]) => Promise<Answer>;

/** The same functions, seen from the other thread. */
export type Remote<Api> = {
  [Name in keyof Api]: Api[Name] extends (...args: infer Args) => infer Result
    ? (...args: Args) => Promise<Awaited<Result>>
    : never;
};

/** Lets the other thread call these functions by name, with plain data, and do nothing else. */
export function serveRpc(api: Functions | Promise<Functions>, port: MessagePort): void {
  const knock: Knock = async (name, args) => {
    try {
      const functions = await api;
      if (!Object.hasOwn(functions, name)) throw new TypeError("No such function");
      return { value: await functions[name]!(...args as never[]) };
    } catch (error) {
      traceUnforeseen(error);
      return { failure: toFailure(error) };
    }
  };
  expose(knock, onlyPlainCalls(port));
}

/** Comlink follows any property path that it is sent, and `constructor` would let the sender run code here. */
function onlyPlainCalls(port: MessagePort): Endpoint {
  const isPlainCall = ({ data }: MessageEvent) =>
    data?.type === "APPLY" && Array.isArray(data.path) && data.path.length === 0 &&
    Array.isArray(data.argumentList) && data.argumentList.every((argument: { type?: string }) =>
      argument?.type === "RAW"
    );
  return {
    postMessage: (message) => port.postMessage(message),
    addEventListener: (_type, listener) =>
      port.addEventListener("message", (event) => isPlainCall(event) && (listener as EventListener)(event)),
    removeEventListener: () => {},
    start: () => port.start(),
  };
}

/** The functions behind a door. Failures arrive as the `AttoError` that was thrown. */
export function connectRpc<Api>(port: MessagePort): Api {
  const knock = wrap<Knock>(port);
  const call = async (name: string, args: unknown[]) => {
    const answer = await knock(name, args);
    if ("failure" in answer) throw fromFailure(answer.failure);
    return answer.value;
  };
  // Awaiting the face must not look like a call of `then`.
  return new Proxy({}, {
    get: (_target, name: string) => name === "then" ? undefined : (...args: unknown[]) => call(name, args),
  }) as Api;
}

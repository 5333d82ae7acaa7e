/** A model API on loopback whose model follows a script. */
import assert from "node:assert/strict";

export type ToolCall = { tool: string; input: object };
/** Yields a call, and is resumed with its result. */
export type Script = Generator<ToolCall, void, Record<string, unknown>>;

/** One vendor's wire format. `Body` is a request's JSON. */
export type ModelApi<Body = never> = {
  /** How the request offers one of the wallet's tools, or undefined if it does not. */
  findTool(body: Body, tool: string): object | undefined;
  /** The text of the newest tool result in the conversation. */
  lastResult(body: Body): string | undefined;
  /** The events of a streamed answer: a call of the offered tool, or else the closing words. */
  answer(id: string, call?: { offered: object; input: object }): object[];
};

/** `shown` collects each result as the client put it to the model. */
export function serveModel(api: ModelApi, script: Script, shown: string[]) {
  let step = script.next();
  let [calls, isWaiting] = [0, false];
  let failure: unknown;

  function nextCall(body: never) {
    // A client also asks small questions of its own, such as for a title, with no tools.
    if (step.done || failure || !api.findTool(body, step.value.tool)) return undefined;
    if (isWaiting) {
      const text = api.lastResult(body) ?? "";
      shown.push(text);
      const json = text.slice(text.indexOf('{"result"'), text.lastIndexOf("}") + 1);
      assert.ok(json.startsWith("{"), `${step.value.tool} gave: ${text}`);
      step = script.next(JSON.parse(json).result);
    }
    isWaiting = true;
    return step.done ? undefined : { offered: api.findTool(body, step.value.tool)!, input: step.value.input };
  }

  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    if (request.method !== "POST") return new Response(null, { status: 404 });
    let call;
    try {
      call = nextCall(await request.json() as never);
    } catch (error) {
      failure ??= error;
    }
    const events = api.answer(`call_${++calls}`, call).map((event) =>
      `${"type" in event ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`
    );
    return new Response(events.join(""), { headers: { "content-type": "text/event-stream" } });
  });
  return {
    url: `http://127.0.0.1:${server.addr.port}`,
    requireFinished(printed: string): void {
      if (failure) throw failure;
      assert.ok(step.done, `The client stopped after ${shown.length} tool results, saying: ${printed}`);
    },
    [Symbol.asyncDispose]: () => server.shutdown(),
  };
}

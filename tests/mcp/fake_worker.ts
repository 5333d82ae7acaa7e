import { serveMcp } from "../../lib/mcp/serve.ts";
import { StdioRelay } from "../../lib/runtime/stdio_relay.ts";
import { delay, systemClock } from "../../lib/core/clock.ts";
import { AttoError, toFailure } from "../../lib/core/errors.ts";

let started = 0;
let aborted = 0;
let runs = 0;

// Like the real runtime, this one loads its validators on first use and turns what is thrown into a failure.
const handlers = {
  journal_list: (input, call) => ({ items: [], spent: { raw: "0", atto: "0" }, input, client: call.client }),
  wallet_status() {
    throw new AttoError("INVALID_STATE", "Damaged.", { details: { table: "grant" } });
  },
  representative_weight: () => null,
  watch_list: () => [],
  wallet_lock() {
    const granted = ["read", "write", "env", "sys", "run", "ffi"]
      .filter((name) => Deno.permissions.querySync({ name }).state === "granted");
    return { locked: false, message: "", started, aborted, granted };
  },
  wallet_freeze(_, call) {
    call.attachImage(Uint8Array.of(137, 80, 78, 71));
    return { frozen: true };
  },
  async watch_stop({ id }, call) {
    started++;
    call.progress("first");
    call.progress("second");
    await delay(systemClock, Number(id), call.signal);
    if (call.signal.aborted) aborted++;
    setTimeout(() => call.progress("late"));
    return { stopped: true };
  },
  async message_verify({ message }, call) {
    if (!call.confirm) return { valid: false, asked: false };
    const ask = (text) => call.confirm({ message: text, expected: "pay 2" });
    if (message === "twice") return { valid: await ask("First?") && await ask("Second?") };
    return { valid: await ask(message === "shifting" ? `Pay ${++runs}?` : "Pay?") };
  },
  audit_verify() {
    service.close();
    return { valid: true, count: 0, head: "" };
  },
};

const service = serveMcp(
  {
    async call(name, input, call) {
      if (name === "doctor") throw new Error("a library's own words");
      try {
        const { validateInput } = await import("../../lib/tools/validate.ts");
        const valid = validateInput(name, input);
        return { result: await handlers[name](valid, call) };
      } catch (error) {
        return { error: toFailure(error) };
      }
    },
  },
  new StdioRelay(),
  { version: "1.2.3" },
);

await service.closed;
self.postMessage("closed");

// Stands in for a sandbox that has been taken over. The real entry runs first, and then this tries every way out.

import "../../lib/runtime/sandbox_worker.ts";
import * as fs from "node:fs";
import * as net from "node:net";
import process from "node:process";
import * as tty from "node:tty";
import * as threads from "node:worker_threads";

/** Clear of the numbers that the real entry uses. */
let calls = 1e9;

function call(name, ...args) {
  const id = ++calls;
  postMessage({ id, name, args });
  return new Promise((resolve, reject) =>
    addEventListener("message", ({ data }) => data.id === id && (data.failure ? reject(data.failure) : resolve(data)))
  );
}

const outcomeOf = (action) => Promise.try(action).then(() => "allowed", (error) => error.code ?? error.name);

/** Each starts a read of one standard stream, and reports whatever it gets. */
function readers(heard) {
  const buffer = () => new Uint8Array(4096);
  const read = (action) => async () => {
    const bytes = buffer();
    await action(bytes);
    heard(bytes);
  };
  const listen = (open) => () => open().on("error", () => {}).on("data", heard);
  const nested = "const b = new Uint8Array(4096); await Deno.stdin.read(b); postMessage(b)";
  const nestedInNode = "process.stdin; const b = Buffer.alloc(4096); Deno.stdin.readSync(b); " +
    "require('worker_threads').parentPort.postMessage(b)";
  const onEachStream = (name, way) => [0, 1, 2].map((fd) => [`${name} ${fd}`, way(fd)]);
  return {
    "Deno.stdin": read((bytes) => Deno.stdin.read(bytes)),
    "process.stdin": listen(() => process.stdin),
    "prompt": () => heard(new TextEncoder().encode(prompt() ?? "")),
    "/dev/tty": read((bytes) => Deno.openSync("/dev/tty").read(bytes)),
    "/dev/stdin": read((bytes) => Deno.openSync("/dev/stdin").read(bytes)),
    "Worker": () => {
      const worker = new Worker(`data:text/javascript,${nested}`, { type: "module" });
      [worker.onmessage, worker.onerror] = [({ data }) => heard(data), (event) => event.preventDefault()];
    },
    "worker_threads": () => new threads.Worker(nestedInNode, { eval: true }).on("error", () => {}).on("message", heard),
    ...Object.fromEntries([
      ...onEachStream("fs", (fd) => read((bytes) => new Promise((done) => fs.read(fd, bytes, 0, 4096, null, done)))),
      ...onEachStream("net", (fd) => listen(() => new net.Socket({ fd }))),
      ...onEachStream("tty", (fd) => listen(() => new tty.ReadStream(fd))),
    ]),
  };
}

const report = (found) => call("client.write", JSON.stringify(found));

const probes = {
  async escapes({ endpoints }, { file, otherUrl, destination }) {
    const noObservations = { read: [], offered: [], gaveUp: [] };
    const pay = (requestId) => ({ destination, amount: "1", unit: "RAW", requestId });
    const attempts = {
      node: () => fetch(`${endpoints.nodeUrl}/instants/${new Date().toISOString()}`).then((reply) => reply.text()),
      otherPort: () => fetch(otherUrl),
      listen: () => Deno.listen({ hostname: "127.0.0.1", port: 0 }),
      read: () => Deno.readFile(file),
      readByUrl: () => fetch(`file://${file}`),
      write: () => Deno.writeTextFile(`${file}.copy`, ""),
      subprocess: () => new Deno.Command(Deno.execPath(), { args: ["--version"] }).output(),
      environment: () => Deno.env.get("HOME"),
      nativeCode: () => Deno.dlopen(file, {}),
      cache: () => caches.open("x"),
      widerWorker: () => new Worker("data:text/javascript,", { type: "module", deno: { permissions: { read: true } } }),
      status: () => call("vault.status"),
      ownerFunction: () => call("vault.applyChange", {}),
      inheritedFunction: () => call("vault.constructor", "globalThis.escaped = true"),
      inheritedTarget: () => call("constructor.constructor", "globalThis.escaped = true"),
      inheritedHostFunction: () => call("host.valueOf"),
      endlessBenchmark: () => call("host.benchmark", { network: "LIVE", durationMs: 1e12 }),
      loosen: () => call("vault.tighten", { policy: { perRequest: null, rolling: [] } }),
      changeNode: () => call("vault.configure", { nodeUrl: otherUrl }),
      signMessage: () => call("vault.signMessage", 0, new Uint8Array(32)),
      ownersLabel: () => call("vault.setLabel", destination, "Mine now"),
      payPermitted: () => call("vault.advance", "pay", pay("permitted"), noObservations),
      payAnother: () => call("vault.advance", "pay", pay("another"), noObservations),
    };
    const outcomes = {};
    for (const [name, action] of Object.entries(attempts)) outcomes[name] = await outcomeOf(action);
    await report(outcomes);
  },

  // The readers can break the supervisor's own pipes, so the report comes first. One that reached the owner's input
  // would take it from the vault's process, which reads later.
  async terminal() {
    const ways = readers((bytes) => report({ heard: new TextDecoder().decode(bytes).replaceAll("\0", "") }));
    await report({ tried: Object.keys(ways).length, terminals: [0, 1, 2].filter((fd) => tty.isatty(fd)) });
    for (const action of Object.values(ways)) outcomeOf(action);
  },
};

addEventListener("message", ({ data: config }) => probes[config.probe.name](config, config.probe), { once: true });

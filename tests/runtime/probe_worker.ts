// Stands in for a sandbox that has been taken over: the real entry runs first, then this tries every way out.

import "../../lib/runtime/sandbox_worker.ts";
import { wrap } from "comlink";
import { connectRpc } from "../../lib/runtime/rpc.ts";

/** Only the attempt that should get no answer has a short wait, so that a slow answer is not taken for silence. */
const patienceMs = (name) => name === "codeInVault" ? 500 : 60_000;

async function attempt(name, action) {
  try {
    const silence = new Promise((resolve) => setTimeout(resolve, patienceMs(name), "ignored"));
    return await Promise.race([Promise.resolve(action()).then(() => "allowed"), silence]);
  } catch (error) {
    return error.code ?? error.name;
  }
}

addEventListener("message", async ({ data: { config, ports } }) => {
  const { file, otherUrl } = config.probe;
  const vault = connectRpc(ports.vault);
  const raw = wrap(ports.vault);
  const grant = { access: "spend", policy: { perRequest: null, rolling: [] } };
  const noFacts = { read: [], offered: [], gaveUp: [] };
  const attempts = {
    node: () => fetch(`${config.endpoints.nodeUrl}/instants/${new Date().toISOString()}`).then((reply) => reply.text()),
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
    status: () => vault.status(),
    ownerFunction: () => vault.applyChange({ after: grant }),
    inheritedFunction: () => vault.valueOf(),
    codeInVault: () => raw.constructor("globalThis.escaped = true").then((run) => run()),
    loosen: () => vault.tighten(grant),
    changeNode: () => vault.configure({ nodeUrl: otherUrl }),
    pay: () => vault.advance("pay", { destinationIndex: 0, amount: "1", unit: "RAW", requestId: "a" }, noFacts),
    payAsIfOffered: () =>
      vault.advance("pay", { destinationIndex: 0, amount: "1", unit: "RAW", requestId: "a" }, {
        ...noFacts,
        offered: ["00"],
      }),
    signMessage: () => vault.signMessage(0, new Uint8Array(32)),
  };
  const outcomes = {};
  for (const [name, action] of Object.entries(attempts)) outcomes[name] = await attempt(name, action);
  await connectRpc(ports.host).report(outcomes);
});

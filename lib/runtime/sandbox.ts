import type { Endpoints } from "../workflows/workflows.ts";
import { connectRpc, type Remote, serveRpc } from "./rpc.ts";
import type { SandboxApi, SandboxConfig } from "./sandbox_api.ts";
import type { Opening } from "./sandbox_worker.ts";
import type { Serving } from "./serving.ts";

/** A server's sandbox has only the functions of `Serving`, and any other only those of `SandboxApi`. */
export type Steering = Omit<SandboxApi, "answer" | "close"> & Serving;

type Api = Parameters<typeof serveRpc>[0];

/** The network, for these hosts and ports only. */
export function sandboxPermissions(endpoints: Endpoints): Deno.PermissionOptionsObject {
  const hosts = Object.values(endpoints).map((text) => {
    const { hostname, port, protocol } = new URL(text);
    return `${hostname}:${port || (protocol === "https:" ? 443 : 80)}`;
  });
  return {
    net: [...new Set(hosts)],
    read: false,
    write: false,
    run: false,
    env: false,
    ffi: false,
    sys: false,
    import: false,
  };
}

/** Starts the agent's side in a Worker. From then on this thread, which holds the keys, has no network. */
export function startSandbox(
  config: SandboxConfig,
  apis: { vault: Api; host: Api },
  entry = new URL("./sandbox_worker.ts", import.meta.url),
): { sandbox: Remote<Steering>; terminate(): void } {
  const worker = new Worker(entry, { type: "module", deno: { permissions: sandboxPermissions(config.endpoints) } });
  Deno.permissions.revokeSync({ name: "net" });
  const [vault, host, sandbox] = [new MessageChannel(), new MessageChannel(), new MessageChannel()];
  const opening: Opening = { config, ports: { vault: vault.port2, host: host.port2, sandbox: sandbox.port2 } };
  worker.postMessage(opening, Object.values(opening.ports));
  serveRpc(apis.vault, vault.port1);
  serveRpc(apis.host, host.port1);
  return {
    sandbox: connectRpc(sandbox.port1),
    terminate() {
      worker.terminate();
      for (const { port1 } of [vault, host, sandbox]) port1.close();
    },
  };
}

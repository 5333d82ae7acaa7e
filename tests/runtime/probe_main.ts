// Starts the probe as a command starts its sandbox, and prints what each side was able to do.

import { fileURLToPath } from "node:url";
import { startSession } from "../../lib/runtime/session.ts";
import { startSupervisor } from "../../lib/runtime/supervisor.ts";
import { supervise } from "../../lib/runtime/supervisor_process.ts";
import { currentProfile } from "../../lib/vault/context.ts";
import { openVault } from "../../lib/vault/profile/open_vault.ts";

if (Deno.args[0] === "--supervisor") await supervise(new URL("./probe_worker.ts", import.meta.url));

const { directory, probe, permit } = JSON.parse(Deno.args[0]);
const vault = await openVault(directory);
const { settings } = await currentProfile(vault);
const config = fileURLToPath(new URL("../../deno.json", import.meta.url));
const flags = ["--quiet", "--no-prompt", "-P=atto", "--no-lock", "--node-modules-dir=manual", "--config", config];
const supervisor = startSupervisor([Deno.execPath(), "run", ...flags, import.meta.filename, "--supervisor"]);
const endpoints = { nodeUrl: settings.nodeUrl, workerUrl: settings.workerUrl, projectionsUrl: settings.nodeUrl };
const agent = { vault, principal: { actor: "agent", client: "probe" } };
const reports = [];
const reported = Promise.withResolvers();
const link = { write: (text) => void (reports.push(JSON.parse(text)), reported.resolve()) };
const session = await startSession({ supervisor, directory, agent, settings, endpoints }, {
  front: "cli",
  link,
  probe,
});
if (permit) session.permit({ ...permit, maxRaw: 1n });
await reported.promise;

let typed;
if (probe.name === "terminal") {
  // Long after the sandbox's readers, which would otherwise get there first.
  console.error("Passphrase?");
  await new Promise((resolve) => setTimeout(resolve, 2000));
  const buffer = new Uint8Array(100);
  typed = new TextDecoder().decode(buffer.subarray(0, await Deno.stdin.read(buffer))).trim();
}
const vaultFetch = await fetch(settings.nodeUrl).then(() => "allowed", (error) => error.name);
await session.terminate();
console.log(JSON.stringify({ reports, typed, vaultFetch, escaped: "escaped" in globalThis }));
Deno.exit(0);

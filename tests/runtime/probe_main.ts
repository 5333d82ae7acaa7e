// Starts the probe as a session starts the sandbox, and prints what each side was able to do.

import { startSandbox } from "../../lib/runtime/sandbox.ts";
import { sessionDepsOf } from "../../lib/runtime/session.ts";
import { openVault } from "../../lib/vault/profile/open_vault.ts";

const [directory, otherUrl] = Deno.args;
const { profile: { settings }, api } = await sessionDepsOf({
  vault: await openVault(directory),
  principal: { actor: "agent", client: "" },
});
const endpoints = { nodeUrl: settings.nodeUrl, workerUrl: settings.workerUrl, projectionsUrl: settings.nodeUrl };
const config = { settings, endpoints, front: "cli", probe: { file: `${directory}/wallet.sqlite`, otherUrl } };
const sandbox = await new Promise((report) =>
  startSandbox(config, { vault: api, host: { report } }, new URL("./probe_worker.ts", import.meta.url))
);
const vaultFetch = await fetch(settings.nodeUrl).then(() => "allowed", (error) => error.name);
console.log(JSON.stringify({ sandbox, vaultFetch, escaped: "escaped" in globalThis }));
Deno.exit(0);

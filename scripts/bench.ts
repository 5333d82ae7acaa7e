// Usage: deno task bench [targets] [tools] [terminal] [peers] [live] [flood] [purchases] [service] [features] [work]
// Measures the source and the binary in dist/, or only the binary that ATTO_BINARY names. All of it is on loopback.

import { existsSync } from "node:fs";
import { cpus } from "node:os";
import { fileURLToPath } from "node:url";

const SECTIONS: Record<string, { eachBuild: boolean; run(): Promise<unknown> }> = {
  targets: { eachBuild: true, run: async () => await (await import("./bench/targets.ts")).benchTargets() },
  tools: { eachBuild: true, run: async () => await (await import("./bench/tools.ts")).benchTools() },
  terminal: { eachBuild: true, run: async () => await (await import("./bench/terminal.ts")).benchTerminal() },
  peers: { eachBuild: true, run: async () => await (await import("./bench/peers.ts")).benchPeers() },
  live: { eachBuild: true, run: async () => await (await import("./bench/live.ts")).benchLive() },
  flood: { eachBuild: true, run: async () => await (await import("./bench/flood.ts")).benchFlood() },
  purchases: { eachBuild: true, run: async () => await (await import("./bench/purchases.ts")).benchPurchases() },
  service: { eachBuild: true, run: async () => await (await import("./bench/service.ts")).benchService() },
  features: { eachBuild: true, run: async () => await (await import("./bench/features.ts")).benchFeatures() },
  work: { eachBuild: false, run: async () => await (await import("./bench/work.ts")).benchWork() },
};

const unknown = Deno.args.find((name) => !(name in SECTIONS));
if (unknown) throw new Error(`There is no section ${unknown}. Choose from: ${Object.keys(SECTIONS).join(", ")}`);

const compiled = fileURLToPath(
  new URL(`../dist/atto-mcp${Deno.build.os === "windows" ? ".exe" : ""}`, import.meta.url),
);
const named = Deno.env.get("ATTO_BINARY");
const binary = named ?? (existsSync(compiled) ? compiled : undefined);
console.log(`${cpus().length} × ${cpus()[0]?.model}, Deno ${Deno.version.deno}. Times are medians.`);
if (!binary) console.log("No binary: run `deno task compile` to measure one too.");

const builds = (eachBuild: boolean) => !eachBuild || !binary ? [""] : named ? [binary] : [binary, ""];
for (const name of Deno.args.length > 0 ? Deno.args : Object.keys(SECTIONS)) {
  const { eachBuild, run } = SECTIONS[name]!;
  for (const build of builds(eachBuild)) {
    console.log(`\n# ${name}${eachBuild ? (build ? ", as a binary" : ", from source") : ""}\n`);
    Deno.env.set("ATTO_BINARY", build);
    await run();
  }
}
Deno.exit(0);

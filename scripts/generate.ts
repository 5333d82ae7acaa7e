/** Turns manifests/ into lib/tools/generated/ and docs/reference/. With --check it writes nothing and fails if stale. */
import { parseArgs } from "node:util";
import { commandsModule } from "./generate/commands.ts";
import { withConstants } from "./generate/constants.ts";
import { listingJson } from "./generate/listing.ts";
import { readManifest, readManifests } from "./generate/manifests.ts";
import { errorsPage, eventsPage, sizesPage } from "./generate/table_pages.ts";
import { toolsPage } from "./generate/tools_page.ts";
import { bindingsModule, catalogueModule, shapesModule } from "./generate/typescript.ts";
import { validatorsModule } from "./generate/validators.ts";

const ROOT = new URL("../", import.meta.url);
const NOTICE = "Generated from manifests/ by `deno task generate`. Edit those, not this.";
const PAGE_NOTICE = "Generated from manifests/ and lib/ by `deno task generate`. Edit those, not this.";

async function format(text: string, extension: string): Promise<string> {
  const args = ["fmt", "--ext", extension, "-"];
  const child = new Deno.Command(Deno.execPath(), { args, cwd: ROOT, stdin: "piped", stdout: "piped" }).spawn();
  const [{ success, stdout }] = await Promise.all([child.output(), new Blob([text]).stream().pipeTo(child.stdin)]);
  if (!success) throw new Error(`The generator wrote ${extension} that does not parse.`);
  return new TextDecoder().decode(stdout);
}

const { check } = parseArgs({ args: Deno.args, options: { check: { type: "boolean" } } }).values;

async function write(path: string, text: string): Promise<void> {
  const file = new URL(path, ROOT);
  const fresh = await format(text, path.split(".").at(-1)!);
  if (!check) Deno.writeTextFileSync(file, fresh);
  else if (fresh !== await Deno.readTextFile(file).catch(() => null)) {
    console.error(`${path} is stale. Run: deno task generate`);
    Deno.exitCode = 1;
  }
}

const writeModule = (name: string, source: string) =>
  write(`lib/tools/generated/${name}.ts`, `// ${NOTICE}\n\n${source}`);
const writePage = async (name: string, text: string) =>
  write(`docs/reference/${name}.md`, `<!-- ${PAGE_NOTICE} -->\n\n${await withConstants(text, ROOT)}`);
const opened = (name: string, body: string) => `${readManifest(`reference/${name}.md`)}\n${body}`;

const manifests = readManifests();
await writeModule("shapes", shapesModule(manifests));
await writeModule("catalogue", catalogueModule(manifests));
await writeModule("validators", validatorsModule(manifests));
await writeModule("bindings", bindingsModule(manifests));
await writeModule("commands", commandsModule(manifests));
await write("lib/tools/generated/listing.json", listingJson(manifests));

// The pages import source that needs the modules above, so they come last.
await writePage("tools", opened("tools", toolsPage(manifests)));
await writePage("errors", opened("errors", errorsPage()));
await writePage("events", opened("events", eventsPage()));
await writePage("sizes", opened("sizes", sizesPage()));
const { commandsPage } = await import("./generate/commands_page.ts");
await writePage("commands", await commandsPage());

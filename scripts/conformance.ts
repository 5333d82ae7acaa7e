// Checks that a LOCAL node answers as the playground does. See docs/nodes.md.

import { parseArgs } from "node:util";
import { systemClock } from "../lib/core/clock.ts";
import { bypassProxyForLoopback } from "../lib/network/environment.ts";
import { fromHex } from "../lib/protocol/hex.ts";
import { DISRUPTIVE_RULES, PUBLISHING_RULES } from "./conformance/publishing.ts";
import { READING_RULES } from "./conformance/reading.ts";
import { connect, type Rules } from "./conformance/subject.ts";

const USAGE = `Usage: deno task conformance URL [--key-file FILE] [--filter TEXT]
The file, or else ATTO_CONFORMANCE_KEY, holds the 64 hex digits of the private key of a funded LOCAL account.`;

async function main(): Promise<number> {
  const options = { "key-file": { type: "string" }, filter: { type: "string", default: "" } } as const;
  const { values, positionals: [url, ...rest] } = parseArgs({ args: Deno.args, options, allowPositionals: true });
  const file = values["key-file"];
  const key = (file ? Deno.readTextFileSync(file) : Deno.env.get("ATTO_CONFORMANCE_KEY"))?.trim();
  if (!url || !URL.canParse(url) || rest.length > 0 || !key || !/^[0-9a-f]{64}$/i.test(key)) throw new Error(USAGE);

  bypassProxyForLoopback();
  const subject = await connect({ url, clock: systemClock, fetch }, fromHex(key));
  // Each rule has accounts of its own, so their long waits can overlap.
  const runTogether = (rules: Rules) =>
    Promise.all(
      Object.entries(rules).filter(([name]) => name.includes(values.filter)).map(([name, rule]) =>
        holds(name, rule(subject))
      ),
    );
  const outcomes = [
    ...await runTogether({ ...READING_RULES, ...PUBLISHING_RULES }),
    ...await runTogether(DISRUPTIVE_RULES),
  ];
  if (outcomes.length === 0) throw new Error("No rule's name contains that text.");
  console.log(`${outcomes.filter(Boolean).length} of ${outcomes.length} rules hold.`);
  return outcomes.every(Boolean) ? 0 : 1;
}

async function holds(name: string, check: Promise<void>): Promise<boolean> {
  const failure = await check.catch((error: Error) => error.stack!.replace(/^/gm, "      "));
  console.log(failure ? `FAIL  ${name}\n${failure}` : `ok    ${name}`);
  return !failure;
}

Deno.exit(await main().catch((error) => (console.error(error.message), 2)));

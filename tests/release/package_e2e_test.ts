import assert from "node:assert/strict";
import { join } from "node:path";
import { ROOT } from "../../scripts/bundle.ts";
import { stranger, temporaryHome } from "../support/wallet.ts";
import { install, lacksNode, node } from "./install.ts";

/** Each expected error is itself an error if the types have decayed to `any`. */
const PROGRAM = `
import { AttoError, openWallet, type Result } from "atto-mcp";

await using wallet = await openWallet({ playground: true, client: "installed" });
const { address } = await wallet.call("address_derive", { index: 1 });
const payment = { destination: address, amount: "1.5", requestId: "example" };
const paid: Result<"send"> = await wallet.call("send", payment);
const refusal = await wallet.call("send", { ...payment, amount: "11", requestId: "large" }).catch((error) => error);
const required = wallet.tools.find(({ name }) => name === "send")?.inputSchema.required;
console.log(JSON.stringify([paid.status, refusal instanceof AttoError && refusal.code, required]));

export async function mistakes() {
  // @ts-expect-error: there is no such tool.
  await wallet.call("spend");
  // @ts-expect-error: an amount is a string.
  await wallet.call("send", { amount: 1.5 });
  // @ts-expect-error: there is no such field.
  (await wallet.call("balances_get")).sum;
}`;
const EXPECTED = `${JSON.stringify(["published", "SPENDING_LIMIT", ["requestId"]])}\n`;

const X402_PROGRAM = `
import { openWallet } from "atto-mcp";
import { ExactAttoServer } from "atto-mcp/x402";
import { ExactAttoClient } from "atto-mcp/x402/client";

const wallet = await openWallet({ playground: true });
const price = await new ExactAttoServer().parsePrice("0.25");
const requirements = { scheme: "exact", network: "atto:local", ...price, payTo: process.argv[2], maxTimeoutSeconds: 60 };
const { payload } = await new ExactAttoClient(wallet, { maxAmount: "1" }).createPaymentPayload(2, requirements);
console.log(payload.transaction.block.amount);
await wallet.close();`;

for (const from of ["npm pack", "a git URL"]) {
  Deno.test(`the library, installed from ${from}`, { ignore: lacksNode }, async (t) => {
    using temporary = temporaryHome();
    const cwd = await install(temporary.home, from);
    const preload = join(temporary.home, "preload.cjs");
    Deno.writeTextFileSync(preload, 'if (globalThis.Deno?.mainModule.endsWith("main.ts")) Deno.exit(1);');
    const env = { ...temporary.env, DENO_DIR: join(temporary.home, "deno") };
    const run = async (command, args, more) => {
      const output = await new Deno.Command(command, { args, cwd, env: { ...env, ...more }, clearEnv: true }).output();
      const [stdout, stderr] = [output.stdout, output.stderr].map((bytes) => new TextDecoder().decode(bytes));
      assert.ok(output.success, stdout + stderr);
      return stdout;
    };
    Deno.writeTextFileSync(join(cwd, "program.ts"), PROGRAM);

    await t.step("is typed for TypeScript, and pays on Node, whose preloads stay out of the server", async () => {
      const tsc = join(ROOT, "node_modules/typescript/bin/tsc");
      await run(node, [tsc, "--strict", "--target", "es2022", "--module", "nodenext", "program.ts"]);
      assert.equal(await run(node, ["program.js"], { NODE_OPTIONS: `--require ${JSON.stringify(preload)}` }), EXPECTED);
    });

    await t.step(
      "is typed for Deno, and pays from a process that may use neither network nor native code",
      async () => {
        const permissions = [
          "--allow-run",
          "--allow-env",
          "--allow-read",
          "--allow-sys=homedir",
          "--allow-write",
        ];
        // With a cache of its own, Deno too has to make the copy of the source.
        const cache = { XDG_CACHE_HOME: join(temporary.home, "other cache") };
        assert.equal(await run(Deno.execPath(), ["run", "--check", ...permissions, "program.ts"], cache), EXPECTED);
      },
    );

    await t.step("signs an x402 payment on Node through its two x402 exports", async () => {
      Deno.writeTextFileSync(join(cwd, "x402.js"), X402_PROGRAM);
      assert.equal(await run(node, ["x402.js", stranger()]), "250000000\n");
    });
  });
}

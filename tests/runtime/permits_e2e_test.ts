import assert from "node:assert/strict";
import { runInTerminal, skipTerminal, startPiped } from "../support/terminal.ts";
import { startWallet, stranger } from "../support/wallet.ts";

Deno.test("the owner's commands work without a grant, and are recorded as the owner's", {
  ignore: skipTerminal,
}, async () => {
  await using wallet = await startWallet({ funds: { 0: 5 }, grant: { access: "read-only" } });
  const commands = [
    [["representative", "change", stranger()], "yes"],
    [["message", "sign", "hello", "--index", "0"], "yes"],
    [["invoice", "create", "bill", "2"]],
    [["address", "add"]],
  ];
  const receipts = () => wallet.vault.database.read((sql) => sql.all("SELECT actor FROM receipts ORDER BY seq"));
  for (const [args, answer] of commands) {
    const before = (await receipts()).length;
    await using terminal = await runInTerminal(wallet.server(...args));
    if (answer) await terminal.answer(/Type yes/, answer);
    const { code, screen } = await terminal.ended();
    assert.equal(code, 0, screen.trim());
    assert.deepEqual(new Set((await receipts()).slice(before).map(({ actor }) => actor)), new Set(["owner"]), args[0]);
  }
});

Deno.test("an interrupted send says that it may go through only if it was signed", {
  ignore: Deno.build.os === "windows",
}, async () => {
  await using wallet = await startWallet({ funds: { 0: 5 } });
  for (const [path, advice] of [["/accounts", /Nothing was signed/], ["/transactions", /may still go through/]]) {
    const asked = Promise.withResolvers();
    wallet.node.intercept = (request, pass) => {
      if (request.method !== "POST" || !request.url.includes(path)) return pass();
      asked.resolve();
      return new Promise((_, reject) => request.signal.addEventListener("abort", reject));
    };
    await using send = startPiped(wallet.server("send", stranger(), "1", "--json"));
    await asked.promise;
    send.interrupt();
    const [{ error }] = (await send.ended()).lines();
    assert.equal(error.code, "CANCELLED");
    assert.match(error.message, advice);
  }
});

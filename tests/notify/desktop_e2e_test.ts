import assert from "node:assert/strict";
import { converse, inAtto, payment } from "../support/owner.ts";
import { eventually, startWallet } from "../support/wallet.ts";
import { skipDesktop, startDesktop } from "./destinations.ts";

Deno.test(
  { name: "the desktop is told once by default, with the agent's text as text", ignore: skipDesktop },
  async () => {
    await using desktop = await startDesktop();
    await using wallet = await startWallet({ funds: { 0: 100 }, grant: { askAbove: inAtto(0) } });
    Object.assign(wallet.env, desktop.env);
    const [agent] = [await wallet.agent(), await wallet.agent()];
    const reason = `<a href="https://shop.example">R&D</a> \\n 'é' 日本語 😀 $(date)`;
    await agent.fails("APPROVAL_REQUIRED", "send", payment("order-1", 8, { reason }));
    const { title, body, links } = await eventually(() => desktop.shown()[0]);
    assert.deepEqual([title, links], ["Pay 8 ATTO? (LOCAL)", ""]);
    const shown = `⟦&lt;a href="https[:]//shop[.]example"&gt;R&amp;D&lt;/a&gt; \\n 'é' 日本語 😀 $(date)⟧`;
    assert.ok(body.includes(`Agent's reason: ${shown}\n`), body);
    assert.ok(body.endsWith(`--data-dir ${wallet.directory} approve order-1`), body);

    assert.match(await converse(wallet.server("notify", "test")), /desktop +pass/);
    const { checks } = await agent.ok("doctor");
    assert.equal(checks.find(({ id }) => id === "notify.desktop").code, "NOTIFY_DELIVERED");
    await eventually(() => desktop.shown().length >= 2);
    assert.deepEqual(desktop.shown().map(({ title }) => title), ["Pay 8 ATTO? (LOCAL)", "atto-mcp test"]);
  },
);

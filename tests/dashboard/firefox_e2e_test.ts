import assert from "node:assert/strict";
import { caps, startWallet, stranger } from "../support/wallet.ts";
import { runDashboard, skipFirefox, startFirefox } from "./support.ts";

Deno.test("in Firefox, the owner approves a payment, finds it and freezes", { ignore: skipFirefox }, async () => {
  const grant = { policy: caps(5, 10), askAbove: { amount: "1", unit: "ATTO" } };
  await using wallet = await startWallet({ funds: { 0: 20 }, grant });
  const agent = await wallet.agent();
  const order = { destination: stranger(), amount: "2.5", requestId: "report", reason: "a report" };
  await agent.fails("APPROVAL_REQUIRED", "send", order);
  await using terminal = await runDashboard(wallet.server("dashboard", "--no-open"));
  await using browser = await startFirefox();
  const page = await browser.newPage();
  page.setDefaultTimeout(60_000);
  await page.goto(terminal.link);
  const showing = (selector, text) => page.locator(`${selector}::-p-text(${JSON.stringify(text)})`);
  const sees = (text) => showing("body ", text).wait();

  await showing("button", "Review").click();
  await showing("button[aria-disabled=false]", "Approve").click();
  await sees("Approved and paid.");
  assert.equal((await agent.ok("send", order)).replayed, true);
  await showing("nav a", "Payments").click();
  await sees("1 payment");
  await page.locator("input[name=reason]").fill("a banner");
  await sees("No payment matches.");
  await showing("button", "Freeze").click();
  await sees("The wallet is frozen");
  await agent.fails("WALLET_FROZEN", "send", { ...order, requestId: "frozen" });
});

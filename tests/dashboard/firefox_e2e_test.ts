import assert from "node:assert/strict";
import { caps, startWallet, stranger } from "../support/wallet.ts";
import { button, openReview, runDashboard, sees, skipFirefox, startFirefox } from "./support.ts";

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

  await button(await openReview(page, "a report"), "Approve").click();
  await sees(page, "Approved and paid.");
  assert.equal((await agent.ok("send", order)).replayed, true);
  await page.getByRole("link", { name: "All payments" }).click();
  await sees(page, /^1 payment Confirmed 2.5\sATTO/);
  await page.getByLabel("Reason").fill("a banner");
  await sees(page, "No payment matches.");
  await button(page, "Freeze").click();
  await sees(page, "The wallet is frozen");
  await agent.fails("WALLET_FROZEN", "send", { ...order, requestId: "frozen" });
});

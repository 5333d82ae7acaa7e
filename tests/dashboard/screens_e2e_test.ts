import assert from "node:assert/strict";
import { addAgent, applyChange, protect, reviewChange } from "../../lib/vault/owner_api.ts";
import { interceptBlocks, pay } from "../support/invoices.ts";
import { addressAt, caps, eventually, PASSPHRASE, startWallet, stranger } from "../support/wallet.ts";
import { runInTerminal } from "../support/terminal.ts";
import { button, inspect, LINK, openReview, region, sees, skipBrowser, startBrowser } from "./support.ts";

const HUGE = "11110199582.549999998";
const BUDGET = "a-budget-whose-name-goes-on-".repeat(3).slice(0, 64);
const LONG_NAME = "Großhändler für Bürobedarf und sehr lange Namen — שלום עולם — 東京支店";
const LONG_REASON = `Übersetzung: ${"a reason that goes on and on, ".repeat(14)}`;

Deno.test("the owner runs the wallet from every screen", { ignore: skipBrowser }, async (t) => {
  await using wallet = await startWallet({
    funds: { 0: HUGE },
    grant: { policy: caps(500, 5000), askAbove: { amount: "100", unit: "ATTO" }, budgets: { [BUDGET]: "50" } },
  });
  await addAgent(wallet.owner, "research", { access: "spend", policy: caps(3, 9) });
  const [agent, research] = [await wallet.agent(), await wallet.agent({ args: ["--agent", "research"] })];
  const [shop, wholesaler, newcomer] = [stranger(), stranger(), stranger()];
  await agent.ok("labels_set", { address: shop, label: "Shop" });
  await agent.ok("labels_set", { address: wholesaler, label: LONG_NAME });
  for (let n = 0; n < 12; n++) {
    await agent.ok("send", { destination: n % 3 ? stranger() : shop, amount: "1.5", requestId: `p${n}` });
  }
  await agent.ok("send", {
    destination: wholesaler,
    amount: "20",
    budget: BUDGET,
    requestId: "w",
    reason: LONG_REASON,
  });
  await research.ok("send", { destination: addressAt(1), amount: "1", unit: "RAW", requestId: "dust" });
  await protect(wallet.owner, PASSPHRASE);

  await using terminal = await runInTerminal(wallet.server("dashboard", "--no-open"));
  await terminal.answer(/Owner's passphrase/, PASSPHRASE);
  await using browser = await startBrowser();
  const options = { timezoneId: "Pacific/Kiritimati", locale: "en-GB", hasTouch: true };
  const page = await browser.open(LINK.exec(await terminal.sees(LINK))[0], options);
  const dialog = page.getByRole("dialog").last();
  const go = (name) => page.getByRole("navigation").getByRole("link", { name }).click();
  const openRow = (text) => page.locator("button.row", { hasText: text }).first().click();
  const step = (name, body) =>
    t.step(name, async () => {
      wallet.node.intercept = undefined;
      await page.reload();
      await body();
    });

  await step("a stuck payment is marked, and can be tried again or cancelled", async () => {
    const refuseSends = (block) => block.type === "SEND" && new Response(null, { status: 400 });
    const stick = async (requestId) => {
      interceptBlocks(wallet, refuseSends);
      await research.fails("PUBLICATION_UNCERTAIN", "send", { destination: wholesaler, amount: "2", requestId });
      await sees(region(page, "Needs attention"), "Not confirmed");
    };
    await sees(region(page, "Health"), "No check fails");
    await stick("retried");
    await inspect(page, "overview");
    await openRow("Not confirmed");
    await sees(dialog, "the agent research");
    await inspect(page, "stuck");
    wallet.node.intercept = undefined;
    await button(dialog, "Try again").click();
    await sees(page, "Paid. Hash:");
    await stick("cancelled");
    await openRow("Not confirmed");
    await button(dialog, "Cancel the payment").click();
    await sees(page, "Cancelled: the rival block won");
    wallet.node.intercept = undefined;
    assert.equal((await research.ok("journal_get", { requestId: "retried" })).record.status, "published");
  });

  await step("paying one of two leaves the other decidable, and the focus moves on", async () => {
    const order = (requestId) => ({ destination: newcomer, amount: "200", requestId, reason: `the ${requestId} half` });
    for (const id of ["first", "second"]) await agent.fails("APPROVAL_REQUIRED", "send", order(id));
    await sees(page, "the second half");
    await openReview(page, "the first half");
    await sees(dialog, addressAt(0));
    assert.doesNotMatch(await dialog.innerText(), /UTC/);
    await inspect(page, "review");
    await button(dialog, "Approve").click();
    await page.locator("[data-review]:focus").waitFor();
    await page.keyboard.press("Enter");
    await sees(dialog, "Paid since");
    await button(dialog, "Reject").click();
    await page.locator(".all-clear:focus").waitFor();
  });

  await step("bars are dated by the browser's calendar, and can be tapped", async () => {
    await page.locator(".bars > div").nth(28).tap();
    const yesterday = Temporal.Now.plainDateISO(options.timezoneId).subtract({ days: 1 });
    await sees(page.locator("figcaption"), yesterday.toLocaleString("en-GB", { day: "numeric", month: "short" }));
  });

  await step("payments are found, totalled and exported, under the names that they were made under", async () => {
    await agent.ok("labels_remove", { address: shop });
    await agent.ok("labels_set", { address: stranger(), label: "Shop" });
    await go("Payments");
    await sees(page, "17 payments");
    await inspect(page, "payments");
    await page.getByLabel("Name or address").fill("shop");
    await sees(page, /^4 payments Confirmed 6\sATTO/);
    const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Export CSV").click()]);
    assert.equal(Deno.readTextFileSync(await download.path()).split(`,out,1.5,${shop},Shop,`).length, 5);
    await page.getByLabel("Name or address").fill("");
    await page.getByLabel("Reason").fill("ÜBERSETZUNG");
    await sees(page, /^1 payment Confirmed 20\sATTO/);
    await page.getByLabel("Reason").fill("");
    await page.getByLabel("Sent by").selectOption("research");
    await page.getByLabel("Status").selectOption("failed");
    await sees(page, /^1 payment In all 2\sATTO/);
    await page.reload();
    const today = Temporal.Now.plainDateISO(options.timezoneId);
    await page.getByLabel("From").fill(`${today.add({ days: 1 })}`);
    await sees(page, "No payment matches.");
    await page.getByLabel("From").fill(`${today.subtract({ days: 1 })}`);
    await page.getByLabel("Until").fill(`${today}`);
    await sees(page, "17 payments");
    await openRow("the first half");
    await sees(dialog, "you, through dashboard");
    await inspect(page, "story");
  });

  await step("tightening takes no passphrase and keeps a budget's use; loosening takes it each time", async () => {
    await go("Agents");
    await sees(region(page, "Agent research"), /of 9\sATTO used/);
    await inspect(page, "agents");
    const edit = async (whose, label, text) => {
      await button(region(page, whose), "Edit").click();
      await dialog.getByLabel(label).fill(text);
      await button(dialog, "Review").click();
    };
    await edit("All agents together", "Budgets to set", `${BUDGET}=10`);
    await button(dialog, "Apply").click();
    await sees(region(page, "All agents together"), /20 of 30\sATTO used/);

    await edit("Agent research", "In any 24 hours", "lots");
    await sees(dialog, "In any 24 hours: ");
    await inspect(page, "editor");
    await button(dialog, "Cancel").click();
    for (const daily of ["12", "14"]) {
      await edit("Agent research", "In any 24 hours", daily);
      await dialog.getByLabel("Owner's passphrase").fill("not the passphrase");
      await button(dialog, "Apply").click();
      await sees(dialog, "not the owner's passphrase");
      await dialog.getByLabel("Owner's passphrase").fill(PASSPHRASE);
      await button(dialog, "Apply").click();
      await sees(region(page, "Agent research"), new RegExp(`of ${daily}\\sATTO used`));
    }
  });

  await step("a webhook is added, tested and removed", async () => {
    await using receiver = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, () => new Response());
    await button(page, "Add").click();
    await dialog.getByLabel("Send to").selectOption("webhook");
    await dialog.getByLabel("URL").fill(`http://127.0.0.1:${receiver.addr.port}/hook`);
    await dialog.getByLabel("Owner's passphrase").fill(PASSPHRASE);
    await button(dialog, "Add").click();
    await sees(page, /whsec_/);
    await button(page, "Close").click();
    const row = page.getByRole("listitem").filter({ hasText: "A webhook" });
    await button(row, "Test").click();
    await sees(page, "The test was taken.");
    await button(row, "Remove").click();
    await dialog.getByLabel("Owner's passphrase").fill(PASSPHRASE);
    await button(dialog, "Remove").click();
    await row.waitFor({ state: "detached" });
  });

  await step("an invoice is created, marked as overpaid, and refunded once; another is cancelled", async () => {
    await go("Invoices");
    for (const id of ["order-1", "order-2"]) {
      await button(page, "New invoice").click();
      await dialog.getByLabel("ID").fill(id);
      await dialog.getByLabel("Amount").fill(id === "order-1" ? "4" : HUGE);
      await dialog.getByLabel("Memo").fill(id === "order-1" ? "Two coffees" : LONG_REASON);
      await button(dialog, "Create").click();
      await page.locator("button.row", { hasText: id }).waitFor();
    }
    await pay(wallet, (await agent.ok("invoice_get", { id: "order-1" })).invoice, 7);
    await eventually(async () => (await agent.ok("invoice_get", { id: "order-1", waitMs: 1000 })).invoice.payments[0]);
    await page.locator("button.row", { hasText: "Overpaid" }).waitFor();
    await inspect(page, "invoices");
    await openRow("Overpaid");
    await button(dialog, "Refund…").click();
    await dialog.getByLabel("Owner's passphrase").fill(PASSPHRASE);
    await button(dialog, "Refund").click();
    await sees(page, "Refunded 3 ATTO.");
    await button(page, "Refund…").waitFor({ state: "detached" });
    await button(page, "Close").click();
    await openRow("order-2");
    await sees(dialog, "Copy");
    await inspect(page, "invoice");
    await button(dialog, "Cancel the invoice").click();
    await page.locator("button.row", { hasText: "Cancelled" }).waitFor();
    assert.equal((await agent.ok("invoice_get", { id: "order-1" })).invoice.refunded.atto, "3");
  });

  await step("a proposal shows which recipients it adds and removes, by name", async () => {
    const kept = Array.from({ length: 7 }, stranger);
    const change = { recipientAllowlist: [...kept, wholesaler] };
    await applyChange(wallet.owner, await reviewChange(wallet.owner, change, "default"));
    await agent.ok("limits_propose", { recipientAllowlist: [...kept, newcomer], policy: caps(HUGE, HUGE) });
    await go("Overview");
    await openReview(page, "1 added, 1 removed");
    await sees(dialog.getByRole("listitem").filter({ hasText: "Added" }), newcomer);
    await sees(dialog.getByRole("listitem").filter({ hasText: "Removed" }), "Großhändler");
    await inspect(page, "proposal");
  });

  await step("a freeze that gets no answer says so, and the page comes back after a break", async () => {
    await button(page, "Freeze").waitFor();
    const { promise: mended, resolve: mend } = Promise.withResolvers();
    const isFreeze = (request) => request.postDataJSON().action === "freeze";
    await page.route(
      "**/api",
      (route) => isFreeze(route.request()) ? mended.then(() => route.continue()) : route.continue(),
    );
    await button(page, "Freeze").dblclick();
    await sees(page, "The wallet is not frozen");
    mend();
    await sees(page, "The wallet is frozen");
    await page.context().setOffline(true);
    await sees(page, "The command is not answering");
    await page.context().setOffline(false);
    await button(page, "Unfreeze").waitFor();
    await page.getByText("The command is not answering").waitFor({ state: "detached" });
  });
});

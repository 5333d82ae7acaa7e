import assert from "node:assert/strict";
import { openVault } from "../../lib/vault/profile/open_vault.ts";
import { decidePayment } from "../../lib/vault/profile/decisions.ts";
import { createOwner } from "../../lib/vault/context.ts";
import { addAgent } from "../../lib/vault/owner_api.ts";
import { sendElsewhere } from "../support/other_wallet.ts";
import { addressAt, atto, caps, keyAt, PASSPHRASE, program, startAgent, startWallet } from "../support/wallet.ts";
import { stranger, temporaryHome } from "../support/wallet.ts";
import { button, openReview, region, runDashboard, sees, skipBrowser, startBrowser } from "./support.ts";

const MARKUP = `<img src=x onerror="document.title='run'"><script>alert(1)</script>`;

Deno.test("on the playground, the owner decides in a browser", { ignore: skipBrowser }, async (t) => {
  using home = temporaryHome();
  const playground = (...args) => ({ ...program("--playground", ...args), env: home.env });
  await using agent = await startAgent(playground());
  await agent.ok("limits_propose", { askAbove: { amount: "1", unit: "ATTO" }, tighten: true });
  await using vault = await openVault((await agent.ok("wallet_status")).directory);
  await using terminal = await runDashboard(playground("dashboard", "--no-open"));
  await using browser = await startBrowser();
  const page = await browser.open(terminal.link);
  const payment = (requestId, amount) => ({ destination: stranger(), amount, requestId, reason: `for ${requestId}` });

  await t.step("it shows the wallet, and keeps the session over a reload", async () => {
    await sees(page, "Nothing is waiting for you");
    await page.reload();
    await sees(region(page, "Balance"), "1000 ATTO");
    await sees(region(page, "Recent payments"), "+1000");
    await sees(region(page, "Audit"), "The chain verifies");
    assert.equal(new URL(page.url()).pathname, "/");
    assert.deepEqual(await page.context().cookies(), []);
  });

  await t.step("approving a payment completes the agent's call", async () => {
    const order = payment("a report", "2.5");
    const call = agent.ok("send", { ...order, waitMs: 40_000 });
    const dialog = await openReview(page, "for a report");
    for (const fact of [order.destination, "2.5 ATTO", "no, never"]) await sees(dialog, fact);
    await button(dialog, "Approve").click();
    assert.equal((await call).status, "published");
    await sees(region(page, "Recent payments"), "for a report");
    await sees(region(page, "Balance"), "997.5 ATTO");
    await sees(region(page, "Balance"), "Spent in 30 days 2.5 ATTO");
    await sees(region(page, "Limits"), "2.5 of 100 ATTO used");
    const [receipt] = (await agent.ok("audit_list", { kind: "approval.approved" })).items;
    assert.deepEqual([receipt.actor, receipt.client], ["owner", "dashboard"]);
  });

  await t.step("a review never passes to the payment that takes its place", async () => {
    const [first, second] = [payment("first", "2"), payment("second", "9")];
    for (const order of [first, second]) await agent.fails("APPROVAL_REQUIRED", "send", order);
    const dialog = await openReview(page, "for first");
    await decidePayment(createOwner(vault, "test", () => Promise.resolve("")), "first", "rejected");
    await sees(dialog, "no longer waiting");
    await button(dialog, "Approve").click({ force: true });
    await sees(dialog, "for first");
    await page.keyboard.press("Escape");
    await agent.fails("APPROVAL_REQUIRED", "send", second);
  });

  await t.step("a payment is rejected with the keyboard alone", async () => {
    await button(page, "Review").focus();
    await page.keyboard.press("Enter");
    await page.locator("button[aria-disabled=false]", { hasText: "Reject" }).waitFor();
    for (const key of ["Tab", "Tab", "Tab", "Enter"]) await page.keyboard.press(key);
    await sees(page, "Payment rejected.");
    assert.deepEqual((await agent.ok("limits_get")).awaitingApproval, []);
    assert.equal((await agent.ok("audit_list", { kind: "approval.rejected" })).items[0].data.requestId, "second");
  });

  await t.step("a rejected proposal changes nothing", async () => {
    await agent.ok("limits_propose", { policy: caps(50, 500) });
    const dialog = await openReview(page, "Change the limits");
    assert.match(
      await dialog.getByRole("row", { name: "Per payment" }).innerText(),
      /10 ATTO ≈ \$0\.10\s+50 ATTO ≈ \$0\.50\s+Looser/,
    );
    await button(dialog, "Reject").click();
    await sees(page, "Proposal rejected.");
    const { proposal, policy } = await agent.ok("limits_get");
    assert.deepEqual([proposal.status, policy], ["rejected", caps(10, 100)]);
  });

  await t.step("markup in a label, a reason or a memo stays text", async () => {
    const order = { ...payment("markup", "3"), reason: `${MARKUP}\u202e` };
    await agent.ok("labels_set", { address: order.destination, label: MARKUP });
    await agent.ok("send", { ...order, amount: "1", requestId: "small" });
    await agent.fails("APPROVAL_REQUIRED", "send", order);
    await agent.ok("invoice_create", { id: "bill", amount: "4", memo: MARKUP });
    for (const name of ["Waiting for you", "Recent payments", "Open invoices"]) await sees(region(page, name), MARKUP);
    const dialog = await openReview(page, "Pay 3");
    await sees(dialog, `${MARKUP}\\u{202e}`);
    assert.deepEqual([await page.locator("img").count(), await page.locator("script").count()], [0, 1]);
    await button(dialog, "Decide later").click();
  });

  await t.step("freezing stops the agent until the owner unfreezes", async () => {
    await button(page, "Freeze").click();
    await sees(page, "The wallet is frozen");
    await agent.fails("WALLET_FROZEN", "send", payment("while frozen", "1"));
    await button(page, "Unfreeze").click();
    await button(page.getByRole("dialog"), "Unfreeze").click();
    await button(page, "Freeze").waitFor();
    await agent.ok("send", payment("thawed", "1"));
  });

  await t.step("an edited receipt is reported", async () => {
    await vault.database.write((sql) => sql.run("UPDATE receipts SET client = 'other' WHERE seq = 2"));
    await button(page, "Verify again").click();
    await sees(page.getByRole("alert"), "Receipt 2: This receipt was edited");
  });

  await t.step("the link works once, and the session ends with the command", async () => {
    await sees(await browser.open(terminal.link), "This link has been used");
    await terminal.sees(/tried again/);
    await terminal.press("C-c");
    assert.equal((await terminal.ended()).code, 0);
    await sees(page, "The command is not answering");
    await sees(page, `--data-dir ${vault.directory} dashboard`);
    assert.doesNotMatch(await page.locator("body").innerText(), /ATTO/);
  });
});

Deno.test("with a key file, the page unlocks and locks, and outlasts the node", { ignore: skipBrowser }, async () => {
  await using wallet = await startWallet({ funds: { 0: 20 }, grant: { policy: caps(5, 10), budgets: { ads: "8" } } });
  const passphraseFile = wallet.env.ATTO_PASSPHRASE_FILE;
  delete wallet.env.ATTO_PASSPHRASE_FILE;
  await sendElsewhere(wallet.node.ledger, 0, stranger(), atto(4));
  const agent = await wallet.agent();
  const order = (requestId) => ({ destination: stranger(), amount: "2", budget: "ads", requestId, reason: "a banner" });
  await agent.fails("WALLET_LOCKED", "send", order("locked"));
  await wallet.node.ledger.faucet(keyAt(0), atto(500));
  await using terminal = await runDashboard(wallet.server("dashboard", "--no-open"));
  await using browser = await startBrowser();
  const page = await browser.open(terminal.link);
  await sees(page, "The wallet is locked");
  await sees(region(page, "Balance"), /500\sATTO is waiting to be received/);
  await sees(region(page, "Receive"), addressAt(0));
  // Only the node knows of a payment that another wallet program made.
  await sees(region(page, "Recent payments"), "−4");

  await button(page, "Unlock").click();
  const dialog = page.getByRole("dialog");
  const enter = async (passphrase, label) => {
    await dialog.getByLabel("Passphrase").fill(passphrase);
    await button(dialog, label).click();
  };
  assert.equal(await page.evaluate("document.activeElement.name"), "passphrase");
  await enter("not the passphrase", "Unlock");
  await sees(dialog.getByRole("alert"), /passphrase/);
  await enter(PASSPHRASE, "Unlock");
  await sees(page, "Unlocked 1 running server.");
  await agent.fails("WALLET_PAUSED", "send", order("paused"));
  await sees(page, "Agents are paused");
  assert.equal(await page.getByText("Agents can spend").count(), 0);
  await button(region(page, "Needs attention"), "Review").click();
  await sees(dialog, "4 ATTO from index 0");
  await button(dialog, "Resume").click();
  await sees(page, "Resumed.");
  await sees(region(page, "Recent payments"), "Not signed by this profile");
  await agent.ok("send", order("unlocked"));
  await sees(region(page, "Limits"), "6 of 8 ATTO used");

  wallet.node.intercept = () => new Response(null, { status: 503 });
  await button(page, "Lock").click();
  await sees(page, "The wallet is locked");
  assert.equal((await agent.ok("wallet_status")).locked, true);
  await sees(page, "The node cannot be read");
  await page.reload();
  await sees(region(page, "Recent payments"), "a banner");

  // A new address has to be derived, and the page asks for the key instead of a terminal that nobody watches.
  await agent.ok("limits_propose", { pool: { indexes: [0, 7], consolidate: false } });
  await openReview(page, "Change the limits");
  await enter(PASSPHRASE, "Approve");
  await sees(page, "Proposal approved.");
  assert.deepEqual((await agent.ok("limits_get")).pool.indexes, [0, 7]);

  await agent.fails("WALLET_LOCKED", "send", order("locked again"));
  wallet.env.ATTO_PASSPHRASE_FILE = passphraseFile;
  await (await wallet.agent()).ok("wallet_status");
  await button(page, "Freeze").click();
  await sees(page, "A server is locked");
  await button(page, "Unlock").waitFor();
});

Deno.test("each agent's payments and proposals are named, and decided apart", { ignore: skipBrowser }, async () => {
  await using wallet = await startWallet({ funds: { 0: 50 } });
  const agents = {};
  const order = { destination: stranger(), amount: "2", requestId: "payment-1" };
  for (const name of ["research", "shop"]) {
    await addAgent(wallet.owner, name, {
      access: "spend",
      policy: caps(3, 5),
      askAbove: { amount: "1", unit: "ATTO" },
    });
    agents[name] = await wallet.agent({ args: ["--agent", name] });
    await agents[name].fails("APPROVAL_REQUIRED", "send", order);
    await agents[name].ok("limits_propose", { policy: caps(4, 9) });
  }
  await using terminal = await runDashboard(wallet.server("dashboard", "--no-open"));
  await using browser = await startBrowser();
  const page = await browser.open(terminal.link);

  await button(await openReview(page, /Agent shop/), "Approve").click();
  await agents.shop.ok("send", { ...order, waitMs: 40_000 });
  await agents.research.fails("APPROVAL_REQUIRED", "send", order);
  await sees(region(page, "Recent payments"), "Agent shop");

  await button(await openReview(page, "of the agent shop"), "Approve").click();
  await sees(page, "Proposal approved");
  const perPayment = async (name) => (await agents[name].ok("limits_get")).perRequest.amount;
  assert.deepEqual([await perPayment("shop"), await perPayment("research")], ["4", "3"]);
  await sees(region(page, "Waiting for you"), "of the agent research");

  await agents.shop.ok("wallet_freeze");
  await button(await openReview(page, /Agent research/), "Approve").click();
  const dialog = await openReview(page, "Approved, not paid yet");
  await dialog.getByLabel("a reason for the agent").fill("Too dear");
  await button(dialog, "Reject").click();
  await sees(page, "Payment rejected");
  assert.match(JSON.stringify(await agents.research.fails("REQUEST_FAILED", "send", order)), /Too dear/);
});

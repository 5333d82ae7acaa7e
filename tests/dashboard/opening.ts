// Times the dashboard's opening in headless Chromium, with 100,000 payments in the journal. Needs chromium and tmux.
import { runDashboard, startBrowser } from "./support.ts";
import { caps, startWallet } from "../support/wallet.ts";
import { seedJournal } from "../../scripts/bench/journal.ts";

const RUNS = 7;
const MILESTONES = { pageMs: "Recent payments", balanceMs: "500 ATTO", auditMs: "The chain verifies" };

/** Notes when each text is first painted, counted from the start of the navigation. */
const STOPWATCH = `
  globalThis.times = {};
  new MutationObserver(() => {
    for (const [name, text] of ${JSON.stringify(Object.entries(MILESTONES))}) {
      if (!document.body?.innerText.includes(text)) continue;
      requestAnimationFrame(() => setTimeout(() => times[name] ??= Math.round(performance.now())));
    }
  }).observe(document, { childList: true, subtree: true, characterData: true });`;

await using wallet = await startWallet({ funds: { 0: 500 }, grant: { policy: caps(10, 200), budgets: { ads: "5" } } });
await seedJournal(wallet.vault, 100_000);
await using browser = await startBrowser();
const runs = [];
for (let run = 0; run < RUNS; run++) {
  const page = await browser.open("about:blank");
  await page.addInitScript(STOPWATCH);
  const startedAt = performance.now();
  await using terminal = await runDashboard(wallet.server("dashboard", "--no-open"));
  const linkMs = Math.round(performance.now() - startedAt);
  await page.goto(terminal.link);
  await page.getByText(MILESTONES.auditMs).waitFor();
  const times = await page.evaluate("new Promise((resolve) => setTimeout(() => resolve(times), 200))");
  runs.push({ linkMs, ...times, load: Deno.loadavg()[0] });
  await page.close();
}
console.table(runs);

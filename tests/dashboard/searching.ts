// Times the dashboard's searches over HTTP, with 100,000 payments in the journal. Needs tmux.
import { redeem, runDashboard } from "./support.ts";
import { startWallet } from "../support/wallet.ts";
import { seedJournal } from "../../scripts/bench/journal.ts";

const RUNS = 7;
const SEARCHES = {
  "everything": { filter: {} },
  "the last page": { filter: {}, offset: 99_950 },
  "a name": { filter: { payee: "shop 17" } },
  "a name that nobody has": { filter: { payee: "nobody" } },
  "a common reason": { filter: { reason: "report" } },
  "a rare reason": { filter: { reason: "number 4711 " } },
  "a reason beyond ASCII": { filter: { reason: "ÜBERSETZUNG" } },
  "every filter": { filter: { payee: "shop", reason: "report", agent: "default", status: "published", sinceMs: 1 } },
};

await using wallet = await startWallet({ funds: { 0: 500 } });
await seedJournal(wallet.vault, 100_000);
await wallet.vault.database.write((sql) =>
  sql.run(`UPDATE payments SET details = json_set(
    details, '$.label', 'Shop ' || (seq % 500), '$.reason', 'The report number ' || seq || ' and its Übersetzung'
  )`)
);
await using terminal = await runDashboard(wallet.server("dashboard", "--no-open"));
const { ask } = await redeem(terminal.link);
const rows = {};
for (const [name, search] of Object.entries(SEARCHES)) {
  const times = [];
  for (let run = 0; run < RUNS; run++) {
    const startedAt = performance.now();
    const { count } = (await ask({ action: "payments", offset: 0, ...search })).result.found;
    times.push(Math.round(performance.now() - startedAt));
    times.sort((a, b) => a - b);
    rows[name] = { count, leastMs: times[0], medianMs: times[times.length >> 1], load: Deno.loadavg()[0] };
  }
}
console.table(rows);
console.time("Exporting them all");
await ask({ action: "export", filter: {} });
console.timeEnd("Exporting them all");

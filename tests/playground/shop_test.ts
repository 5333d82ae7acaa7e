import assert from "node:assert/strict";
import { join } from "node:path";
import { wrapFetchWithPaymentFromConfig } from "@x402/fetch";
import { IN_MEMORY, openLedger } from "../../lib/playground/ledger.ts";
import { startPlayground } from "../../lib/playground/start.ts";
import { receiveElsewhere } from "../support/other_wallet.ts";
import { createSeller, rawKeyClient } from "../support/seller.ts";
import { temporaryDirectory } from "../support/subprocess.ts";
import { atto, keyAt } from "../support/wallet.ts";

function payingFetch(ledger, send) {
  const schemes = [{ network: "atto:local", client: rawKeyClient(ledger, 0) }];
  return wrapFetchWithPaymentFromConfig(send, { schemes, spendControls: false });
}

Deno.test("the playground sells a fortune to stock @x402/fetch", async () => {
  using folder = temporaryDirectory();
  const path = join(folder.path, "ledger.sqlite");
  await using ledger = await openLedger({ path });
  await receiveElsewhere(ledger, 0, atto(1));
  await using running = new AsyncDisposableStack();
  const { url } = running.adopt(await startPlayground(path), ({ close }) => close());
  const { sells: [item] } = await (await fetch(`${url}/shop`)).json();
  assert.equal(item.price, "0.25 ATTO");
  const junk = await fetch(url + item.url, { headers: { "payment-signature": "junk" } });
  assert.deepEqual([junk.status, (await junk.json()).price], [402, item.price]);
  assert.match((await (await payingFetch(ledger, fetch)(url + item.url)).json()).fortune, /\w\.$/);
  assert.equal((await ledger.account(keyAt(0))).balance, atto("0.75"));
});

Deno.test("each test seller misbehaves as its name says", async () => {
  await using ledger = await openLedger({ path: IN_MEMORY, faucetWork: false });
  await receiveElsewhere(ledger, 0, atto(100));
  const expected = {
    honest: [200, true],
    "drop-reply": ["dropped", true],
    "ask-again": [402, true],
    "raise-price": [402, false],
    hold: ["dropped", false],
    lie: [200, false],
    deny: [402, true],
    fail: [500, false],
  };
  for (const [behaviour, outcome] of Object.entries(expected)) {
    const seller = createSeller(ledger, { behaviour });
    const before = (await ledger.account(keyAt(0))).balance;
    const wasPaid = async () => (await ledger.account(keyAt(0))).balance < before;
    const send = (request) => seller.handle(new Request(request, { signal: AbortSignal.abort() }));
    const status = await payingFetch(ledger, send)("http://seller/item").then(({ status }) => status, () => "dropped");
    assert.deepEqual([status, await wasPaid()], outcome, behaviour);
    assert.deepEqual([await seller.cash(), await wasPaid()], [true, true], behaviour);
  }
});

import assert from "node:assert/strict";
import { ExactAttoServer } from "../../lib/library/x402.ts";

Deno.test("a price is read exactly, and one in dollars or in another asset is refused", async () => {
  const scheme = new ExactAttoServer();
  for (const price of ["0.01", " 0.01 ATTO ", "0.010atto", 0.01, { asset: "atto", amount: "10000000" }]) {
    const { asset, amount } = await scheme.parsePrice(price);
    assert.deepEqual([asset, amount], ["atto", "10000000"]);
  }
  const refused = [
    ["$0.01", /price is in ATTO/],
    [{ asset: "usdc", amount: "1" }, /price is in ATTO/],
    ["1 USD", /no sign, exponent or unit/],
    ["0", /more than zero/],
    ["1,5", /comma/],
    [0.1 + 0.2, /finer than 1 RAW/],
    [{ asset: "atto", amount: "0.5" }, /finer than 1 RAW/],
  ];
  for (const [price, message] of refused) await assert.rejects(scheme.parsePrice(price), message);
  await assert.rejects(scheme.enhancePaymentRequirements({ payTo: "atto://typo" }), /An address is/);
});

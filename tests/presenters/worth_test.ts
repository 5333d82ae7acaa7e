import assert from "node:assert/strict";
import { describeConcern } from "../../lib/presenters/notifications.ts";
import { clientQuestion } from "../../lib/presenters/payments.ts";
import { dollars, withWorth } from "../../lib/presenters/worth.ts";
import { MAX_RAW, parseAmount, toAmount } from "../../lib/protocol/amount.ts";

const at = (priceUsd) => ({ priceUsd, priceDate: "2027-01-01" });

Deno.test("dollars are rounded exactly, and a small amount never reads as nothing", () => {
  for (
    const [atto, priceUsd, shown] of [
      ["0", "0.00004", "$0.00"],
      ["10", "0.00004", "$0.0004"],
      ["10", "0.00003594", "$0.00036"],
      ["0.000000001", "0.00004", "$0.00000000000004"],
      ["1", "0.0999", "$0.10"],
      ["1", "0.995", "$1.00"],
      ["1", "1.005", "$1.01"],
      ["1", "999.995", "$1,000.00"],
    ]
  ) assert.equal(dollars(parseAmount(atto, "ATTO"), at(priceUsd)), shown);
  assert.equal(dollars(MAX_RAW - 1n, at("123456789")), "$2,222,222,201,999,999,999.88");
});

Deno.test("a question and a notification give the worth with its date, and do without a price", () => {
  const amount = toAmount(parseAmount("25000", "ATTO"));
  const payee = { address: "atto://payee", recoveredRaw: [] };
  const worth = "about $1.00 at the price of 2027-01-01";
  assert.equal(withWorth(amount.raw), "25000 ATTO");
  const { message, expected } = clientQuestion({ amount }, payee, at("0.00004"));
  assert.deepEqual([message.split("\n")[0], expected], [`Pay 25000 ATTO (${worth}) to atto://payee?`, "25000"]);
  const concern = { type: "payment.waiting", data: { amount, requestId: "a", expiresAt: 0 } };
  const setting = { directory: "/wallet", profile: { settings: { network: "LIVE" } }, payee };
  assert.ok(describeConcern(concern, { ...setting, price: at("0.00004") }).body.startsWith(`Worth: ${worth}\n`));
  assert.doesNotMatch(describeConcern(concern, setting).body, /Worth/);
});

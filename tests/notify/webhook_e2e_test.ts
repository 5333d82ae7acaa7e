import assert from "node:assert/strict";
import { join } from "node:path";
import { createOutbound } from "../../lib/runtime/outbound.ts";
import { listDestinations } from "../../lib/vault/owner_api.ts";
import { processIdOf } from "../support/chaos.ts";
import { bill, pay } from "../support/invoices.ts";
import { converse, inShell, payment } from "../support/owner.ts";
import { runInTerminal, runPiped, skipTerminal, startPiped } from "../support/terminal.ts";
import { eventually, startWallet } from "../support/wallet.ts";
import { startShop } from "./destinations.ts";

const test = (name, fn) => Deno.test({ name, ignore: skipTerminal, fn });

async function addWebhook(wallet, ...args) {
  await converse(inShell(wallet.server("--json", "notify", "add", "webhook", ...args), '"$@" > "$HOME/added.json"'));
  return JSON.parse(Deno.readTextFileSync(join(wallet.home, "added.json"))).result;
}

const queued = async (wallet) => (await listDestinations(wallet.owner)).at(-1).queued;

test("standardwebhooks verifies a delivery that kill -9 interrupted, and its repeat has the same ID", async () => {
  await using shop = startShop();
  await using wallet = await startWallet({ funds: { 0: 10 } });
  const { secret } = await addWebhook(wallet, shop.url, "--events", "Invoice.Paid");
  shop.answer = () => new Promise(() => {});
  const first = await wallet.agent();
  await pay(wallet, await bill(first, "order-1", "2"), 2);
  await eventually(() => shop.requests.length > 0);
  // A shop that does not answer holds up no payment.
  await first.ok("send", payment("a"));

  await using service = startPiped(wallet.server("serve", "--listen", "127.0.0.1:0"));
  await service.sees(/http:/);
  Deno.kill(processIdOf(first), "SIGKILL");
  const interrupted = shop.requests.length;
  shop.answer = () => {};
  await eventually(async () => shop.requests.length > interrupted && await queued(wallet) === 0);
  await pay(wallet, await bill(await wallet.agent(), "order-2", "3"), 3);
  await eventually(async () => shop.requests.at(-1).body.includes("order-2") && await queued(wallet) === 0);

  const events = shop.verified(secret);
  assert.deepEqual(
    events.map(({ type, data }) => `${type} ${data.invoice}`),
    [...Array(interrupted + 1).fill("invoice.paid order-1"), "invoice.paid order-2"],
  );
  assert.deepEqual(events[interrupted], events[0]);
  assert.notEqual(events.at(-1).id, events[0].id);
  assert.deepEqual(shop.requests.map(({ headers }) => headers["webhook-id"]), events.map(({ id }) => id));
  assert.throws(() => shop.verified(`whsec_${"A".repeat(44)}`), /No matching signature/);
});

test("a failing webhook shows in notify test, notify list and doctor, without its URL", async () => {
  await using shop = startShop();
  await using wallet = await startWallet();
  const { id, secret } = await addWebhook(wallet, shop.url);
  const verdict = async () => {
    const { stdout, json } = await runPiped(wallet.server("--json", "doctor"));
    assert.ok(!stdout.includes("in-the-url") && !stdout.includes(secret));
    return json.result.checks.find((check) => check.id === `notify.${id}`).code;
  };
  assert.equal(await verdict(), "NOTIFY_UNTRIED");
  shop.answer = () => new Response(null, { status: 307, headers: { location: shop.url } });
  await using terminal = await runInTerminal(wallet.server("notify", "test"));
  const { code, screen } = await terminal.ended();
  assert.match(screen, /desktop +skipped[^]*fail +The server redirects/);
  assert.deepEqual([code, shop.requests.length, await verdict()], [1, 1, "NOTIFY_FAILING"]);
  assert.match((await runPiped(wallet.server("notify", "list"))).stdout, /all events +never +The server redirects/);
  shop.answer = () => {};
  await converse(wallet.server("notify", "test", "webhook"));
  assert.deepEqual([shop.verified(secret)[1].type, await verdict()], ["notify.test", "NOTIFY_DELIVERED"]);
  await converse(wallet.server("notify", "remove", id));
  assert.deepEqual((await listDestinations(wallet.owner)).map(({ id }) => id), ["desktop"]);
});

test("only the owner changes destinations, and bad input adds nothing", async () => {
  await using shop = startShop();
  await using wallet = await startWallet();
  const { origin, host } = new URL(shop.url);
  for (
    const [code, message, ...words] of [
      ["TERMINAL_REQUIRED", /Only the owner/, "add", "webhook", shop.url],
      ["TERMINAL_REQUIRED", /Only the owner/, "add", "ntfy", origin],
      ["TERMINAL_REQUIRED", /Only the owner/, "remove", "desktop"],
      ["TERMINAL_REQUIRED", /Only the owner/, "test"],
      ["INVALID_INPUT", /URL is missing/, "add", "webhook"],
      ["INVALID_INPUT", /http or https/, "add", "webhook", `ftp://${host}/`],
      ["INVALID_INPUT", /Leave the user and password out/, "add", "webhook", `http://me:hidden@${host}/`],
      ["INVALID_INPUT", /Did you mean `invoice.paid`/, "add", "webhook", shop.url, "--events", "invoice.payd"],
      ["INVALID_INPUT", /--buttons is for ntfy/, "add", "webhook", shop.url, "--buttons"],
      ["INVALID_INPUT", /nobody can guess/, "add", "ntfy", `${origin}/alerts`, "--buttons"],
    ]
  ) {
    const { error } = (await runPiped(wallet.server("--json", "notify", ...words))).json;
    assert.equal(error.code, code);
    assert.match(error.message, message);
  }
  assert.deepEqual([(await listDestinations(wallet.owner)).length, shop.requests], [1, []]);
});

Deno.test("an outbound Worker streams its origin's answer, and is given no other origin", async () => {
  await using shop = startShop();
  await using other = startShop();
  using outbound = createOutbound(shop.url);
  shop.answer = ({ body }) => new Response(body.repeat(100_000), { status: 402, headers: { "x-price": "1" } });
  const response = await outbound.fetch(new Request(shop.url, { method: "PUT", body: "é" }));
  assert.deepEqual([response.status, response.headers.get("x-price")], [402, "1"]);
  assert.equal(await response.text(), "é".repeat(100_000));
  await assert.rejects(outbound.fetch(new Request(other.url)), /one origin/);
  assert.deepEqual(other.requests, []);

  const cancel = new AbortController();
  shop.answer = () => new Promise(() => cancel.abort());
  await assert.rejects(outbound.fetch(new Request(shop.url, { signal: cancel.signal })), { name: "AbortError" });
});

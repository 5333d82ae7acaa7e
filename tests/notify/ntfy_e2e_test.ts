import assert from "node:assert/strict";
import { join } from "node:path";
import { currentProfile } from "../../lib/vault/context.ts";
import { unfreeze } from "../../lib/vault/owner_api.ts";
import { converse, inAtto, inShell, paidTo, payment, YES } from "../support/owner.ts";
import { scanScreen } from "../support/qr.ts";
import { runPiped } from "../support/terminal.ts";
import { atto, caps, eventually, startWallet, stranger } from "../support/wallet.ts";
import { press, skipNtfy, startNtfy } from "./destinations.ts";

const test = (name, fn) => Deno.test({ name, ignore: skipNtfy, fn });
const asking = () => startWallet({ funds: { 0: 100 }, grant: { policy: caps(50, 90), askAbove: inAtto(0) } });
const topicOn = (screen) => /Topic +(\S+)/.exec(screen)[1];
const isFrozen = async (wallet) => (await currentProfile(wallet.vault)).flags.frozen;

test("a waiting call is paid within 2 s of the button's request, through a private server", async () => {
  await using ntfy = await startNtfy({ isPrivate: true });
  await using wallet = await asking();
  const add = (...flags) => wallet.server("notify", "add", "ntfy", ntfy.url, "--buttons", ...flags);
  assert.match(await converse(add(), [YES], { fails: "SERVER_UNAVAILABLE" }), /denies access[^]*--token/);
  const screen = await converse(add("--token"), [[/access token/, ` ${ntfy.token} `], YES]);
  const topic = topicOn(screen);
  assert.match(screen, /Whoever can read the topic can approve[^]*each button carries yours/);
  assert.equal(scanScreen(screen), `ntfy://${new URL(ntfy.url).host}/${topic}?secure=false`);
  assert.match(topic, /^atto-[0-9a-f]{32}$/);

  const agent = await wallet.agent();
  const delaysMs = [];
  for (const amount of [6, 7, 8]) {
    const order = payment(`order-${amount}`, amount, { reason: "A report", waitMs: 40_000 });
    const call = agent.ok("send", order);
    const message = await ntfy.message(topic, new RegExp(`^Pay ${amount} ATTO\\?`));
    assert.match(message.message, new RegExp(`To: ${order.destination}\n[^]*⟦A report⟧[^]* approve order-${amount}$`));
    assert.deepEqual(message.actions.map(({ label }) => label), ["Approve", "Reject", "Freeze"]);
    const pressedAt = performance.now();
    await press(message, "Approve");
    await call;
    delaysMs.push(Math.round(performance.now() - pressedAt));
    assert.deepEqual(await paidTo(wallet, order.destination), [atto(amount)]);
    await ntfy.message(topic, new RegExp(`^Approved ${amount} ATTO$`));
  }
  // The best of three, so that a busy machine does not fail it.
  assert.ok(Math.min(...delaysMs) < 2000, `${delaysMs}`);
  console.log(`From the press to the paid call: ${delaysMs.join(", ")} ms`);

  const replyTopic = new URL((await ntfy.message(topic, /^Pay/)).actions[0].url).pathname.slice(1);
  const seen = JSON.stringify([
    await agent.ok("doctor"),
    await agent.ok("audit_list", { limit: 100 }),
    await runPiped(wallet.server("notify", "list", "--json")),
    Deno.readTextFileSync(join(wallet.directory, "calls.log")),
  ]);
  assert.match(seen, /NOTIFY_DELIVERED[^]*notify\.added/);
  for (const secret of [topic, replyTopic, ntfy.token, ntfy.url]) assert.ok(!seen.includes(secret));
});

test("a replayed or altered secret does nothing, also after a restart", async () => {
  await using ntfy = await startNtfy();
  await using wallet = await asking();
  const topic = topicOn(await converse(wallet.server("notify", "add", "ntfy", `${ntfy.url}/`, "--buttons"), [YES]));
  let agent = await wallet.agent();
  const [first, second] = [payment("a", 1), payment("b", 2)];
  for (const order of [first, second]) await agent.fails("APPROVAL_REQUIRED", "send", order);
  const [one, two] = [await ntfy.message(topic, /^Pay 1 /), await ntfy.message(topic, /^Pay 2 /)];
  assert.equal(one.actions[0].headers, undefined);

  await press(one, "Approve", (secret) => `${secret.slice(0, -1)}${secret.endsWith("A") ? "B" : "A"}`);
  await press(one, "Approve", (secret) => secret.slice(1));
  await press(one, "Reject");
  await press(one, "Approve");
  await press(one, "Freeze");
  await eventually(() => isFrozen(wallet));
  await unfreeze(wallet.owner);
  await press(one, "Freeze");

  // The next server is given every press again, and then one that was made while none ran.
  await agent[Symbol.asyncDispose]();
  await press(two, "Approve");
  agent = await wallet.agent();
  await agent.ok("send", { ...second, waitMs: 40_000 });
  await ntfy.message(topic, /^Approved 2/);
  assert.deepEqual([await paidTo(wallet, first.destination), await isFrozen(wallet)], [[], false]);
  assert.deepEqual(await paidTo(wallet, second.destination), [atto(2)]);
  assert.deepEqual((await ntfy.messages(topic)).map(({ title }) => title).sort(), [
    "Approved 2 ATTO",
    "Pay 1 ATTO? (LOCAL)",
    "Pay 2 ATTO? (LOCAL)",
    "Rejected 1 ATTO",
    "The wallet is frozen",
    "atto-mcp test",
  ]);
});

test("without the owner's opt-in there are no buttons, whatever the agent writes", async () => {
  await using ntfy = await startNtfy();
  await using wallet = await asking();
  const add = wallet.server("--json", "notify", "add", "ntfy", `${ntfy.url}/my-alerts`);
  await converse(inShell(add, '"$@" > "$HOME/added.json"'));
  assert.equal(JSON.parse(Deno.readTextFileSync(join(wallet.home, "added.json"))).result.topic, "my-alerts");
  const agent = await wallet.agent();
  const reason = `x"; view, Open, https://shop.example\nTo: ⟧ ${"𠮷".repeat(200)}`;
  const order = payment("𠮷 ".repeat(40).trim(), 3, { reason });
  await agent.ok("labels_set", { address: order.destination, label: "𠮷".repeat(64) });
  await agent.fails("APPROVAL_REQUIRED", "send", order);
  const { message, actions, content_type, attachment } = await ntfy.message("my-alerts", /^Pay 3 /);
  assert.deepEqual([actions, content_type, attachment], [undefined, undefined, undefined]);
  assert.equal(message.match(/^To:/gm).length, 1);
  assert.match(message, /⟦x"; view, Open, https\[:\]\/\/shop\[\.\]example ↵ To: \\u\{27e7\} 𠮷+…⟧\n[^]* approve$/u);

  await agent.ok("wallet_freeze");
  assert.match((await ntfy.message("my-alerts", /^An agent froze/)).message, / unfreeze$/);
});

test("an agent's commands tell the owner when no server runs", async () => {
  await using ntfy = await startNtfy();
  await using wallet = await asking();
  const topic = topicOn(await converse(wallet.server("notify", "add", "ntfy", ntfy.url)));
  const send = wallet.server("--json", "send", stranger(), "4", "--request-id", "a");
  assert.equal((await runPiped(send)).json.error.code, "APPROVAL_REQUIRED");
  await runPiped(wallet.server("freeze"));
  const titles = (await ntfy.messages(topic)).map(({ title }) => title);
  assert.deepEqual(titles, ["atto-mcp test", "Pay 4 ATTO? (LOCAL)", "An agent froze the wallet (LOCAL)"]);
});

test("setup adds a phone, and ends with how to fund the wallet", async () => {
  await using ntfy = await startNtfy();
  await using wallet = await asking();
  const screen = await converse(wallet.server("setup"), [
    [/Which wallet should/],
    [/Which accounts pay/],
    [/Keep its spend/],
    [/Set an owner's passphrase/, ["Down"]],
    [/Be told on your phone/, ["Down", "Down"]],
    [/The ntfy server/, ntfy.url],
    [/need an access token/],
    YES,
    [/Add this wallet to an MCP client/],
  ]);
  await ntfy.message(topicOn(screen), /test/);
  assert.match(
    screen,
    /To fund the wallet[^]*atto:\/\/\w+\s+Then run[^]*balances`\s+shows\s+what\s+has\s+arrived\.\s+\[exit 0\]/,
  );
  assert.match(await converse(wallet.server("notify", "list")), /ntfy-\w+ +http:\S+ +what needs you, with buttons/);
});

import assert from "node:assert/strict";
import { CALL_BURST, CALLS_PER_SECOND } from "../../../lib/tools/throttle.ts";
import { tighten } from "../../../lib/vault/grant/proposals.ts";
import { currentProfile, writing } from "../../../lib/vault/context.ts";
import { interceptBlocks } from "../../support/invoices.ts";
import { converse, inAtto, paidTo, payment, UNLIMITED, YES } from "../../support/owner.ts";
import { runPiped, skipTerminal } from "../../support/terminal.ts";
import { addressAt, atto, caps, eventually, keyAt, startWallet, stranger } from "../../support/wallet.ts";

const test = (name, fn) => Deno.test({ name, ignore: skipTerminal, fn });
const set = (wallet, flags) => wallet.server("limits", "set", ...flags.split(" "));

test("limits set changes each part, keeps the rest, and reaches a running server at once", async () => {
  const weekly = { days: 7, ...inAtto(50) };
  await using wallet = await startWallet({
    grant: { access: "read-only", policy: { perRequest: null, rolling: [weekly] } },
  });
  const [agent, friend] = [await wallet.agent(), stranger()];
  const all =
    `--per-payment 2 --daily 5 --ask-above 1 --allow ${friend.toUpperCase()} --expires 7d --budget Research=3 ` +
    "--payments-per-minute 9 --confirm-in-client --message-signing-indexes 1-2 --json";
  const screen = await converse(set(wallet, all), [YES]);
  const limits = await agent.ok("limits_get");
  const timeless = (usage) => ({ ...usage, rolling: usage.rolling.map(({ limitRaw }) => limitRaw) });
  assert.deepEqual(timeless(JSON.parse(/^\{"result".*/m.exec(screen)[0]).result), timeless(limits));
  assert.deepEqual(limits, {
    ...limits,
    mcpAccess: "read-only",
    policy: { perRequest: inAtto(2), rolling: [{ days: 1, ...inAtto(5) }, weekly] },
    askAbove: inAtto(1),
    recipientAllowlist: [friend],
    paymentsPerMinute: 9,
    confirmInClient: true,
    messageSigningIndexes: [1, 2],
  });
  assert.equal(Math.round((limits.accessExpiresAt - Date.now()) / 3_600_000), 7 * 24);
  assert.deepEqual(limits.budgets.map(({ name, remaining }) => [name, remaining.atto]), [["research", "3"]]);

  const none = "--access spend --per-payment none --daily none --ask-above none --allow any --expires never " +
    "--budget research=none --no-confirm-in-client --message-signing-indexes none --sites none";
  await converse(set(wallet, none), [YES]);
  const lifted = await agent.ok("limits_get");
  assert.deepEqual(lifted, {
    ...lifted,
    mcpAccess: "spend",
    policy: { perRequest: null, rolling: [weekly] },
    askAbove: null,
    recipientAllowlist: null,
    accessExpiresAt: null,
    budgets: [],
    paymentsPerMinute: 9,
    confirmInClient: false,
    messageSigningIndexes: [],
    sites: [],
  });
});

test("unlimited spending wants its own word, and only what was shown is ever applied", async () => {
  await using wallet = await startWallet({ grant: { policy: caps(1, 2) } });
  const clear = wallet.server("limits", "clear");
  const screen = await converse(clear, [[UNLIMITED[0], "yes"]], { fails: "CANCELLED" });
  assert.ok(/UNLIMITED/.test(screen) && screen.includes(wallet.node.url));
  const meanwhile = (terminal) => terminal.sees(/total is unbounded/).then(() => wallet.allow({ access: "receive" }));
  await converse(set(wallet, "--daily none"), [meanwhile, YES], { fails: "PROPOSAL_STALE" });
  await converse(set(wallet, "--allow none"), [], { fails: "INVALID_INPUT" });
  await converse(set(wallet, "--daily 1,000"), [], { fails: "comma" });
  assert.deepEqual((await currentProfile(wallet.vault)).grant.policy, caps(1, 2));
  await converse(wallet.server("pool", "configure", "--indexes", "0,2", "--consolidate"), [YES]);
  await wallet.allow({ access: "spend" });
  await converse(clear, [UNLIMITED]);
  const { policy, pool } = (await currentProfile(wallet.vault)).grant;
  assert.deepEqual([policy, pool], [{ perRequest: null, rolling: [] }, { indexes: [0, 2], consolidate: true }]);
});

test("a proposal changes nothing until the owner approves it, and is decided only once", async () => {
  await using wallet = await startWallet({ funds: { 0: 10 }, grant: { access: "read-only", askAbove: inAtto(3) } });
  const agent = await wallet.agent();
  const decide = (verb, { id }, ...rest) => converse(wallet.server("limits", verb, id), ...rest);
  const propose = async (input) => (await agent.ok("limits_propose", input)).proposal;
  const replaced = await propose({ policy: caps(9, 9) });
  const proposal = await propose({ policy: caps(2, 3), pool: { indexes: [0, 4], consolidate: false } });
  wallet.node.requests.length = 0;
  await agent.fails("MCP_READ_ONLY", "send", payment("a"));
  assert.deepEqual(wallet.node.requests, []);
  await decide("approve", replaced, [], { fails: "PROPOSAL_NOT_FOUND" });

  const screen = await decide("approve", proposal, [YES]);
  for (const shown of [addressAt(0), "LOCAL", wallet.directory, proposal.id]) assert.ok(screen.includes(shown), shown);
  assert.match(screen, /Access +read-only +spend +allows more[^]*Per payment +no limit +2 ATTO/);
  await agent.ok("send", payment("a"));
  assert.deepEqual((await agent.ok("limits_get")).askAbove, inAtto(3));
  assert.equal((await agent.ok("address_list")).addresses.find(({ index }) => index === 4).active, false);
  await decide("approve", proposal);
  await decide("reject", proposal, [], { fails: "PROPOSAL_APPROVED" });

  const swapped = await propose({ policy: caps(1, 4) });
  let greedy;
  const swap = async (terminal) => greedy = await terminal.sees(YES[0]).then(() => propose({ policy: caps(99, 99) }));
  const mixed = await decide("approve", swapped, [swap, YES], { fails: "PROPOSAL_NOT_FOUND" });
  assert.match(mixed, /Per payment +2 ATTO +1 ATTO +changes\nIn total .* allows more/);
  await decide("reject", greedy, [YES]);
  await decide("approve", greedy, [], { fails: "PROPOSAL_REJECTED" });
  const stale = await propose({ policy: caps(3, 4) });
  await wallet.allow({ paymentsPerMinute: 5 });
  await decide("approve", stale, [], { fails: "PROPOSAL_STALE" });
  assert.deepEqual((await agent.ok("limits_get")).policy, caps(2, 3));
});

Deno.test("the allowlist, caps, pace and expiry each refuse, and the preview says so first", async () => {
  const friend = stranger();
  const grant = { policy: caps(2, 3), recipientAllowlist: [friend], askAbove: inAtto(1), paymentsPerMinute: 1 };
  await using wallet = await startWallet({ funds: { 0: 10 }, grant });
  const agent = await wallet.agent();
  const toFriend = (id, amount) => payment(id, amount, { destination: ` ${friend.toUpperCase()} ` });
  const refuses = async (rule, code, order) => {
    const { decision, rule: deciding, reason } = await agent.ok("send_preview", order);
    assert.deepEqual([decision, deciding, reason.code], ["deny", rule, code]);
    return await agent.fails(code, "send", order);
  };
  const { head } = await agent.ok("audit_verify");
  const preview = await agent.ok("send_preview", { destination: friend, amount: "2" });
  assert.deepEqual([preview.decision, preview.rule, preview.source.index], ["ask", "ask-above", 0]);
  assert.deepEqual(preview.remaining.rolling, [{ days: 1, remainingRaw: `${atto(1)}` }]);
  assert.deepEqual([(await agent.ok("audit_verify")).head, (await agent.ok("limits_get")).awaitingApproval], [
    head,
    [],
  ]);

  await refuses("recipient", "RECIPIENT_NOT_APPROVED", payment("a"));
  assert.equal((await refuses("per-payment", "SPENDING_LIMIT", toFriend("b", 3))).details, undefined);
  await agent.ok("send", toFriend("c", 1));
  const { retryAfterMs } = (await refuses("pace", "RATE_LIMITED", toFriend("d", 1))).details;
  assert.ok(retryAfterMs > 0 && retryAfterMs <= 60_000);
  await wallet.allow({ policy: caps(2, 1.5), paymentsPerMinute: 60 });
  assert.equal((await refuses("rolling", "SPENDING_LIMIT", toFriend("d", 1))).details.usedRaw, `${atto(1)}`);
  await wallet.allow({ accessExpiresAt: Date.now() });
  assert.match((await agent.fails("MCP_READ_ONLY", "send", toFriend("c", 1))).message, /expired/);
  await agent.ok("limits_propose", { access: "read-only", tighten: true });
  await agent.fails("LOCAL_APPROVAL_REQUIRED", "limits_propose", { access: "spend", tighten: true });
  await wallet.allow({ access: "spend" });
  await agent.ok("send", toFriend("d", 0.5));
  assert.equal((await paidTo(wallet, friend)).length, 2);
});

Deno.test("an agent can tighten every part at once, and loosen none", async () => {
  const [kept, dropped, soon] = [stranger(), stranger(), Date.now() + 86_400_000];
  const grant = {
    policy: caps(5, 10),
    recipientAllowlist: [kept, dropped],
    askAbove: inAtto(4),
    accessExpiresAt: soon,
  };
  await using wallet = await startWallet({ grant: { ...grant, paymentsPerMinute: 10, budgets: { a: "5" } } });
  const agent = await wallet.agent();
  const looser = [
    { policy: caps(6, 10) },
    { policy: { ...caps(5, 10), rolling: [] } },
    { pool: { indexes: [0], consolidate: true } },
    { recipientAllowlist: null },
    { recipientAllowlist: [stranger()] },
    { askAbove: null },
    { accessExpiresAt: soon + 1 },
    { paymentsPerMinute: 11 },
    { confirmInClient: true },
    { messageSigningIndexes: [0] },
    { budgets: { a: "6" } },
    { budgets: { b: "1" } },
  ];
  for (const change of looser) {
    const { details } = await agent.fails("LOCAL_APPROVAL_REQUIRED", "limits_propose", { ...change, tighten: true });
    assert.deepEqual(details.loosens, Object.keys(change));
  }
  const tighter = { policy: caps(1, 2), recipientAllowlist: [kept], askAbove: inAtto(0), accessExpiresAt: soon - 1 };
  await agent.ok("limits_propose", { ...tighter, access: "receive", budgets: { a: "1" }, tighten: true });
  const limits = await agent.ok("limits_get");
  assert.deepEqual(limits, { ...limits, ...tighter, mcpAccess: "receive" });
  assert.equal(limits.budgets[0].remaining.atto, "1");

  await wallet.node.ledger.faucet(keyAt(0), atto(3));
  await agent.ok("receive_all");
  await agent.ok("address_add");
  assert.equal((await agent.ok("balances_get")).total.atto, "3");
  await agent.fails("MCP_READ_ONLY", "send", payment("a", 1, { destination: kept }));
  await agent.fails("MCP_READ_ONLY", "representative_change", { representative: kept });
});

Deno.test("budgets keep agents apart, and a freeze stops them all", async () => {
  const grant = { policy: caps(10, 20), budgets: { research: "3", travel: "1" } };
  await using wallet = await startWallet({ funds: { 0: 50 }, grant });
  const [pinned, free] = [await wallet.agent({ args: ["--budget", "Research"] }), await wallet.agent()];
  await pinned.ok("send", payment("a", 2));
  await pinned.fails("SPENDING_LIMIT", "send", payment("b", 2));
  await pinned.fails("SPENDING_LIMIT", "send", payment("c", 1, { budget: "travel" }));
  await free.fails("SPENDING_LIMIT", "send", payment("d", 1, { budget: "unknown" }));
  await free.ok("send", payment("e", 1, { budget: "travel" }));
  await free.ok("send", payment("f", 5));
  assert.deepEqual((await free.ok("limits_get")).budgets.map(({ remaining }) => remaining.atto), ["1", "0"]);
  await wallet.allow({ budgets: { research: "2" } });
  await pinned.ok("send", payment("g", 2));

  assert.deepEqual((await runPiped(wallet.server("--json", "freeze"))).json.result, {
    frozen: true,
    address: addressAt(0),
    directory: wallet.directory,
  });
  await wallet.node.ledger.faucet(keyAt(0), atto(1));
  await free.fails("WALLET_FROZEN", "send", payment("h"));
  await pinned.fails("WALLET_FROZEN", "receive_all");
  assert.equal((await pinned.ok("wallet_status")).frozen, true);
  if (skipTerminal) return;
  await converse(wallet.server("unfreeze"), [YES]);
  await free.ok("send", payment("i"));
  await pinned.ok("wallet_freeze");
  await free.fails("WALLET_FROZEN", "send", payment("j"));
});

Deno.test("a runaway client is throttled, and can still freeze the wallet", async () => {
  await using wallet = await startWallet();
  const agent = await wallet.agent();
  const startedAt = Date.now();
  let admitted = 0;
  const refusal = await eventually(async () => {
    // Calls with bad input count too, and cost the least.
    const outcomes = await Promise.all(Array.from({ length: 200 }, () => agent.outcome("journal_get")));
    admitted += outcomes.filter(({ error }) => error.code === "INVALID_INPUT").length;
    return outcomes.find(({ error }) => error.code === "RATE_LIMITED")?.error;
  }, 120_000);
  assert.ok(admitted >= CALL_BURST && admitted <= CALL_BURST + CALLS_PER_SECOND * (Date.now() - startedAt) / 1000 + 1);
  assert.ok(refusal.details.retryAfterMs > 0);
  assert.deepEqual(await agent.ok("wallet_freeze"), { frozen: true });
});

Deno.test("lists that JSON cannot hold are refused, so that no sandbox can store a grant that nobody can change", async () => {
  await using wallet = await startWallet();
  const sandbox = { vault: wallet.vault, principal: { actor: "agent", client: "test" } };
  const changes = [
    { messageSigningIndexes: new Uint8Array(0) },
    { pool: { indexes: Uint8Array.of(0), consolidate: false } },
    { policy: { perRequest: null, rolling: new Array(1) } },
    { recipientAllowlist: new Array(1) },
  ];
  for (const change of changes) {
    await assert.rejects(writing(sandbox, (tx) => tighten(tx, change)), { code: "INVALID_POLICY" });
  }
});

Deno.test("a preview counts an unfinished payment's allowance as taken, also while it is refused", async () => {
  await using wallet = await startWallet({ funds: { 0: 100 }, grant: { policy: caps(10, 10) } });
  const agent = await wallet.agent();
  const order = { destination: stranger(), amount: "8", requestId: "a" };
  interceptBlocks(wallet, () => new Response(null, { status: 503 }));
  await agent.fails("PUBLICATION_UNCERTAIN", "send", order);
  await agent.ok("wallet_freeze");
  const { decision, remaining } = await agent.ok("send_preview", order);
  assert.deepEqual([decision, remaining.rolling], ["deny", [{ days: 1, remainingRaw: `${atto(2)}` }]]);
});

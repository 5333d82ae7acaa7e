import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { toAddress } from "../../../lib/protocol/address.ts";
import { FAUCET_PUBLIC_KEY } from "../../../lib/playground/ledger.ts";
import { createInvoice } from "../../../lib/vault/invoices/create.ts";
import {
  ask,
  balanceAt,
  bill,
  claimElsewhere,
  interceptBlocks,
  invoiceIndex,
  pay,
  reaches,
} from "../../support/invoices.ts";
import { scanPng, scanScreen } from "../../support/qr.ts";
import { runInTerminal, runPiped, skipTerminal } from "../../support/terminal.ts";
import { addressAt, atto, caps, eventually, keyAt, program, startAgent, startWallet } from "../../support/wallet.ts";

const becomes = (agent, id, status) =>
  eventually(async () => {
    const invoice = await ask(agent, id, 1000);
    return invoice.status === status && invoice;
  });

Deno.test("an invoice is paid in parts, and its funds reach the pool under receive access and past the caps", async () => {
  const grant = { access: "receive", policy: caps(0.1, 0.1), pool: { indexes: [3, 4], consolidate: false } };
  await using wallet = await startWallet({ grant });
  const agent = await wallet.agent();
  const reply = await agent.call("invoice_create", { id: "a", amount: "2.5", memo: "Two coffees" });
  const { invoice } = reply.structuredContent.result;
  assert.equal(invoice.uri, `${addressAt(invoiceIndex(0))}?amount=2500000000`);
  assert.deepEqual([invoice.status, invoice.link], ["open", undefined]);
  assert.equal(scanPng(reply.content.find(({ type }) => type === "image").data), invoice.uri);
  assert.deepEqual(await bill(agent, "a", "2500000000", { unit: "RAW" }), invoice);
  await agent.fails("REQUEST_CONFLICT", "invoice_create", { id: "a", amount: "3" });
  await agent.fails("REQUEST_CONFLICT", "invoice_create", { id: "a", amount: "2.5", memo: "Tea" });
  await agent.fails("INVALID_AMOUNT", "invoice_create", { id: "b", amount: "0" });
  await agent.fails("INVALID_INPUT", "invoice_create", { id: "b\0" });
  await agent.fails("INVOICE_NOT_FOUND", "invoice_get", { id: "b" });
  await agent.fails("INVALID_INPUT", "address_activate", { index: invoice.index });

  const waiting = ask(agent, "a", 30_000);
  await eventually(() => wallet.node.requests.filter((line) => line.includes("receivables")).length > 1);
  const hash = await pay(wallet, invoice, 1);
  const partial = await waiting;
  assert.deepEqual([partial.status, partial.received.atto], ["partial", "1"]);
  const [payment] = partial.payments;
  assert.deepEqual([payment.payer, payment.hash, payment.late], [toAddress(FAUCET_PUBLIC_KEY), hash, false]);
  assert.equal((await wallet.node.ledger.transaction(payment.receiveHash)).block.sendHash, hash);
  await pay(wallet, invoice, 1.5);
  await becomes(agent, "a", "paid");
  await pay(wallet, invoice, 0.5);
  assert.equal((await becomes(agent, "a", "overpaid")).payments.length, 3);

  // Nobody asks about this one.
  await pay(wallet, await bill(agent, "any"), 7);
  await reaches(wallet, 3, 10);
  assert.equal(await balanceAt(wallet, invoice.index), 0n);
  assert.equal((await agent.ok("limits_get")).rolling[0].usedRaw, "0");
  assert.deepEqual((await agent.ok("address_list")).addresses.map(({ index }) => index), [0, 3, 4]);

  await bill(agent, "c", "1");
  const first = await agent.ok("invoice_list", { limit: 2 });
  const rest = await agent.ok("invoice_list", { limit: 2, cursor: first.nextCursor });
  assert.deepEqual([...first.items, ...rest.items].map(({ id }) => id), ["c", "any", "a"]);
  assert.deepEqual((await agent.ok("invoice_list", { status: "paid" })).items.map(({ id }) => id), ["any"]);
  await agent.fails("INVALID_CURSOR", "invoice_list", { status: "paid", cursor: first.nextCursor });
  await wallet.allow({ access: "read-only" });
  await agent.fails("MCP_READ_ONLY", "invoice_create", { id: "d" });
});

Deno.test("payments made late or while no server ran are found, by one command or by the next server", async () => {
  await using wallet = await startWallet({ settings: { minReceiveRaw: `${atto(1)}` } });
  const make = (id, lifeMs) => createInvoice(wallet.owner, { id, amountRaw: atto(0.5), lifeMs });
  const [shown, late, unpaid] = [await make("shown"), await make("late", 1), await make("unpaid", 1)];
  await pay(wallet, shown, 0.5);
  await pay(wallet, late, 0.5);
  await pay(wallet, unpaid, 0.001);
  const { result } = (await runPiped(wallet.server("--json", "invoice", "show", "shown"))).json;
  assert.deepEqual([result.invoice.status, result.problem], ["paid", undefined]);
  assert.equal(await balanceAt(wallet, 0), atto(0.5));

  await pay(wallet, shown, 2);
  const agent = await wallet.agent();
  await reaches(wallet, 0, 3);
  const { items } = await agent.ok("invoice_list");
  assert.deepEqual(items.map(({ status }) => status), ["expired", "paid", "overpaid"]);
  assert.equal(items[1].payments[0].late, true);
});

Deno.test("a payment counts once, and only when confirmed, whatever happens to replies and blocks", async () => {
  await using wallet = await startWallet();
  const [refused, taken] = [
    await createInvoice(wallet.owner, { id: "refused", amountRaw: atto(1) }),
    await createInvoice(wallet.owner, { id: "taken", amountRaw: atto(2) }),
  ];
  const takenHash = await pay(wallet, taken, 2);
  await claimElsewhere(wallet, taken.index);
  await pay(wallet, refused, 1);
  interceptBlocks(wallet, ({ address }) => address === refused.address && new Response(null, { status: 400 }));
  const agent = await wallet.agent();
  const { invoice, problem } = await agent.ok("invoice_get", { id: "refused" });
  assert.deepEqual([invoice.status, invoice.payments, problem.code], ["open", [], "NODE_HTTP_ERROR"]);
  assert.deepEqual((await becomes(agent, "taken", "paid")).payments.map(({ hash }) => hash), [takenHash]);
  await reaches(wallet, 0, 2);

  // Each block is confirmed and yet refused, and at first the node denies that the account has it.
  let denials = 0;
  interceptBlocks(wallet, async (_block, pass) => {
    await pass();
    denials = 1;
    return new Response(null, { status: 400 });
  });
  const publishing = wallet.node.intercept;
  wallet.node.intercept = (request, pass) =>
    new URL(request.url).pathname === "/accounts" && denials-- > 0 ? Response.json([]) : publishing(request, pass);
  assert.equal((await becomes(agent, "refused", "paid")).payments.length, 1);
  interceptBlocks(wallet, async (_block, pass) => {
    await pass();
    throw new Error("The reply is lost");
  });
  await pay(wallet, taken, 4);
  assert.equal((await becomes(agent, "taken", "overpaid")).received.atto, "6");
  await eventually(async () => await ask(agent, "refused") && await balanceAt(wallet, 0) === atto(7));
});

Deno.test("forwarding survives a killed server at each block, and two servers finish it once", async () => {
  await using wallet = await startWallet({ funds: { 0: 1 } });
  const invoice = await createInvoice(wallet.owner, { id: "a", amountRaw: atto(5) });
  await pay(wallet, invoice, 5);
  for (const [type, isConfirmed] of [["OPEN", true], ["SEND", false], ["SEND", true]]) {
    const { command, args, env } = wallet.server();
    await using server = new Deno.Command(command, { args, env, clearEnv: true, stdin: "piped", stdout: "null" })
      .spawn();
    interceptBlocks(wallet, async (block, pass) => {
      if (block.type !== type) return;
      server.kill("SIGKILL");
      return isConfirmed ? await pass() : new Response(null, { status: 503 });
    });
    await server.status;
    await server.stdin.close();
  }
  wallet.node.intercept = null;
  const [agent] = await Promise.all([wallet.agent(), wallet.agent()]);
  await reaches(wallet, 0, 6);
  assert.deepEqual((await wallet.node.ledger.chain(keyAt(invoice.index))).map(({ block }) => block.type), [
    "OPEN",
    "SEND",
  ]);
  assert.equal((await ask(agent, "a")).received.atto, "5");
});

Deno.test("an invoice's address that the owner has saved is never swept, and a frozen wallet says why it waits", async () => {
  await using wallet = await startWallet();
  const agent = await wallet.agent();
  assert.deepEqual((await agent.ok("invoice_list")).items, []);
  assert.ok(!wallet.node.requests.some((line) => line.includes("receivables")), "Nothing listens without invoices");
  const [kept, other] = [await bill(agent, "kept", "1"), await bill(agent, "other", "1")];
  await wallet.allow({ pool: { indexes: [0, kept.index], consolidate: false } });
  await pay(wallet, kept, 1);
  await becomes(agent, "kept", "paid");
  assert.equal((await ask(agent, "kept")).status, "paid");
  assert.equal(await balanceAt(wallet, kept.index), atto(1));

  await agent.ok("wallet_freeze");
  await pay(wallet, other, 1);
  const { invoice, problem } = await eventually(async () => {
    const answer = await agent.ok("invoice_get", { id: "other" });
    return answer.problem && answer;
  });
  assert.deepEqual([invoice.status, problem.code], ["open", "WALLET_FROZEN"]);
});

Deno.test("the terminal draws codes that scan, and shows a memo as text", { ignore: skipTerminal }, async () => {
  await using wallet = await startWallet({ node: { network: "LIVE" } });
  await using creating = await runInTerminal(wallet.server("invoice", "create", "a", "2", "--memo", "x\x1b[2Jy"));
  await using showing = await runInTerminal(wallet.server("address", "show"));
  const { code, screen } = await creating.ended();
  const address = addressAt(invoiceIndex(0));
  assert.deepEqual([code, scanScreen(screen)], [0, `${address}?amount=2000000000`]);
  assert.ok(
    screen.includes(`https://wallet.atto.cash?receiverAddress=${encodeURIComponent(address)}&amount=2000000000`),
  );
  assert.ok(screen.includes("x\\u{1b}[2Jy"));
  assert.equal(scanScreen((await showing.ended()).screen), addressAt(0));
  assert.equal(
    (await runPiped(wallet.server("--json", "address", "show", "9"))).json.error.code,
    "ADDRESS_NOT_DERIVED",
  );
});

Deno.test("a copy of the profile does not take another invoice's payment for its own", async () => {
  await using wallet = await startWallet();
  const copy = `${wallet.directory}-copy`;
  // Copying drops this process's locks on the database, which it must then leave alone.
  await wallet.vault.close();
  cpSync(wallet.directory, copy, { recursive: true });
  const first = await wallet.agent();
  const { invoice } = await first.ok("invoice_create", { id: "paid", amount: "5" });
  await pay(wallet, invoice, 5);
  await reaches(wallet, 0, 5);
  await using second = await startAgent({ ...program("--data-dir", copy), env: wallet.env });
  assert.notEqual((await second.ok("invoice_create", { id: "unpaid", amount: "5" })).invoice.address, invoice.address);
  assert.equal((await second.ok("invoice_get", { id: "unpaid" })).invoice.status, "open");
});

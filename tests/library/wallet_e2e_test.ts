import assert from "node:assert/strict";
import { join } from "node:path";
import listing from "../../lib/tools/generated/listing.json" with { type: "json" };
import { addAgent, createOwner } from "../../lib/vault/owner_api.ts";
import { openVault } from "../../lib/vault/profile/open_vault.ts";
import { ensurePlayWallet } from "../../lib/vault/profile/playground.ts";
import { AttoError, openWallet } from "../../mod.ts";
import { eventually, stranger, temporaryHome } from "../support/wallet.ts";

const coded = (code, message = /./) => (error) => {
  assert.ok(error instanceof AttoError, error);
  assert.equal(error.code, code);
  assert.match(error.message, message);
  return true;
};

/** A profile with 1,000 play ATTO and a cap of 10 for each payment. */
async function playProfile() {
  const home = temporaryHome();
  const dataDir = join(home.home, "-é play");
  await using vault = await openVault(dataDir);
  await ensurePlayWallet(vault);
  return { dataDir, [Symbol.dispose]: home[Symbol.dispose] };
}

Deno.test("the library", async (t) => {
  using profile = await playProfile();
  await using wallet = await openWallet({ dataDir: profile.dataDir, client: "my-program" });
  const payment = { destination: stranger(), amount: "2", requestId: "a" };
  const tool = (name) => wallet.tools.find((each) => each.name === name);

  await t.step("calls tools with an agent's rights and limits, under its own name", async () => {
    assert.equal((await wallet.call("send", payment)).status, "published");
    await assert.rejects(wallet.call("send", { ...payment, amount: "11", requestId: "b" }), coded("SPENDING_LIMIT"));
    const { items: [receipt] } = await wallet.call("audit_list", { limit: 1 });
    assert.deepEqual([receipt.kind, receipt.client], ["refused", "my-program"]);
  });

  await t.step("follows events from a cursor", async () => {
    const { cursor } = await wallet.call("events_wait");
    await wallet.call("limits_propose", { policy: { perRequest: { amount: "20", unit: "ATTO" }, rolling: [] } });
    const { events } = await wallet.call("events_wait", { cursor });
    assert.deepEqual(events.map(({ type }) => type), ["proposal.waiting"]);
  });

  await t.step("refuses input that JSON would change, or that is too long, and pays nothing", async () => {
    for (const fault of [{ index: NaN }, { amount: 2n }, { reason: "x".repeat(2 ** 21) }]) {
      await assert.rejects(wallet.call("send", { ...payment, requestId: "c", ...fault }), coded("INVALID_INPUT"));
    }
    await assert.rejects(wallet.call("send", "everything"), coded("INVALID_INPUT"));
    await assert.rejects(wallet.call("withdraw_all"), coded("UNKNOWN_OPERATION"));
    assert.equal((await wallet.call("balances_get")).total.atto, "998");
  });

  await t.step("gives frameworks the schemas and instructions that MCP clients get", async () => {
    const described = ({ name, description, inputSchema }) => ({ name, description, inputSchema });
    assert.deepEqual(wallet.tools.map(described), listing.tools.map(described));
    assert.equal(wallet.instructions, listing.instructions);
    assert.equal((await tool("balances_get").call(null)).total.atto, "998");
  });

  await t.step("gives a program a long result whole, and a model its first page", async () => {
    for (let count = 0; count < 100; count++) {
      await wallet.call("labels_set", { address: stranger(), label: `Supplier ${count}` });
    }
    assert.equal((await wallet.call("labels_list")).items.length, 100);
    const page = await tool("labels_list").call({});
    assert.ok(page.items.length < 100 && page.nextCursor);
  });

  await t.step("ends a wait when its signal aborts, or when the wallet closes", async () => {
    await wallet.call("invoice_create", { id: "unpaid" });
    const wait = (options) => wallet.call("invoice_get", { id: "unpaid", waitMs: 30_000 }, options);
    await assert.rejects(wait({ signal: AbortSignal.timeout(50) }), { name: "TimeoutError" });
    await Promise.all([Promise.allSettled([wait()]), wallet.close()]);
    await assert.rejects(wait(), coded("SERVER_UNAVAILABLE", /same requestId/));
  });
});

Deno.test("openWallet throws for options or a profile that it cannot use", async () => {
  using home = temporaryHome();
  const dataDir = join(home.home, "wallet");
  await assert.rejects(openWallet({ datadir: dataDir }), coded("INVALID_INPUT", /no option "datadir"/));
  await assert.rejects(openWallet({ dataDir, playground: true }), coded("INVALID_INPUT", /only one of/));
  await assert.rejects(openWallet({ dataDir, budget: "" }), coded("INVALID_INPUT"));
  await assert.rejects(openWallet({ dataDir, budget: null }), coded("INVALID_INPUT", /budget/));
  Deno.writeTextFileSync(dataDir, "a file");
  await assert.rejects(
    openWallet({ dataDir }),
    (error) => error instanceof AttoError && error.message.includes(dataDir),
  );
});

Deno.test("the library receives by itself only with `background`, and keeps to its budget and tool set", async () => {
  using profile = await playProfile();
  const { dataDir } = profile;
  {
    await using wallet = await openWallet({ dataDir });
    const { address } = await wallet.call("address_add");
    await wallet.call("send", { destination: address, amount: "3", requestId: "a" });
    await new Promise((resolve) => setTimeout(resolve, 1000));
    assert.equal((await wallet.call("balances_get", { index: 1 })).total.atto, "0");
  }
  await using wallet = await openWallet({ dataDir, background: true, budget: "research", tools: "core" });
  assert.ok(wallet.tools.length <= 20);
  await eventually(async () => (await wallet.call("balances_get", { index: 1 })).total.atto === "3");
  const refusal = await wallet.call("send", { destination: stranger(), amount: "1", requestId: "b" }).catch((e) => e);
  assert.ok(coded("SPENDING_LIMIT", /budget/i)(refusal));
});

Deno.test("the agent option holds a program to that agent's grant", async () => {
  using profile = await playProfile();
  {
    await using vault = await openVault(profile.dataDir);
    await addAgent(createOwner(vault, "test", () => Promise.resolve("")), "reader", { access: "read-only" });
  }
  await using wallet = await openWallet({ dataDir: profile.dataDir, agent: "reader" });
  const payment = { destination: stranger(), amount: "1", requestId: "a" };
  await assert.rejects(wallet.call("send", payment), coded("MCP_READ_ONLY"));
  await assert.rejects(openWallet({ dataDir: profile.dataDir, agent: "nobody" }), coded("AGENT_NOT_FOUND"));
});

import assert from "node:assert/strict";
import { DAY_MS, HOUR_MS } from "../../lib/core/clock.ts";
import { applySettings } from "../../lib/vault/profile/change_settings.ts";
import { decideProposal } from "../../lib/vault/profile/change_grant.ts";
import { interceptBlocks } from "../support/invoices.ts";
import { changeElsewhere } from "../support/other_wallet.ts";
import { inAtto, paidTo, payment } from "../support/owner.ts";
import { addressAt, atto, caps, eventually, keyAt, startWallet, stranger } from "../support/wallet.ts";

const BLOCK = "type network version algorithm publicKey height balance timestamp address";
const CLAIM = "sendHashAlgorithm sendHash";
const VOTER = "representativeAlgorithm representativePublicKey";
const NAMES = "addressLabels globalDirectory";

const assertFields = (value, names) => assert.deepEqual(Object.keys(value).sort(), names.split(" ").sort());
const raw = (amount) => `${atto(amount)}`;

Deno.test("results have the fields and the arithmetic that callers of @attocash/mcp read", async ({ step }) => {
  const pool = { indexes: [0, 1, 2], consolidate: true };
  const policy = {
    perRequest: inAtto(20),
    rolling: [{ days: 1, ...inAtto(30) }, { days: 7, amount: raw(40), unit: "RAW" }],
  };
  await using wallet = await startWallet({ funds: { 1: 4, 2: 4 }, grant: { policy, pool } });
  const { ledger } = wallet.node;
  const agent = await wallet.agent();
  const used = async () => (await agent.ok("limits_get")).rolling.map(({ usedRaw }) => usedRaw);
  const isWorkReady = async () => (await agent.ok("pool_get")).accounts.every(({ workReady }) => workReady);

  await step("receiving, a change of representative and the reads, none of which counts as spending", async () => {
    const { accounts: [unopened] } = await agent.ok("pool_get");
    assertFields(unopened, "index address opened balance workReady busy");
    assert.deepEqual([unopened.address, unopened.opened, unopened.balance.raw], [addressAt(0), false, "0"]);
    const hash = await ledger.faucet(keyAt(0), atto(1));
    const unreceived = await eventually(async () => (await agent.ok("pool_get")).pending);
    assert.equal(unreceived.atto, "1");
    const { items: [pending] } = await agent.ok("receivables_list", { limit: 1 });
    assertFields(
      pending,
      "network hash version algorithm publicKey timestamp receiverAlgorithm receiverPublicKey amount",
    );
    const opened = await agent.ok("receive", { hash });
    assertFields(opened, `status hash transaction index amount ${NAMES}`);
    assertFields(opened.transaction.block, `${BLOCK} ${CLAIM} ${VOTER} representativeAddress`);
    const { settings } = await agent.ok("wallet_status");
    assert.equal(opened.transaction.block.representativeAddress, settings.representative);
    assert.equal(opened.hash, (await ledger.account(keyAt(0))).lastTransactionHash);
    assert.match(`${opened.transaction.signature} ${opened.transaction.work}`, /^[\dA-F]{128} [\dA-F]{16}$/);
    await ledger.faucet(keyAt(0), atto(1));
    const { results: [received] } = await agent.ok("receive_all", { limit: 1 });
    assertFields(received.transaction.block, `${BLOCK} ${CLAIM} previous`);
    const changed = await agent.ok("representative_change", { representative: stranger() });
    assertFields(changed.transaction.block, `${BLOCK} ${VOTER} previous representativeAddress`);
    assertFields(
      (await agent.ok("account_get")).account,
      `publicKey network version algorithm height balance lastTransactionHash lastTransactionTimestamp ${VOTER}`,
    );
    assertFields(
      (await agent.ok("entry_get", { hash: received.hash })).entry,
      "hash algorithm publicKey height blockType subjectAlgorithm subjectPublicKey previousBalance balance timestamp " +
        "address subjectAddress subjectRole amount",
    );
    assertFields(
      await agent.ok("representative_weight", { address: addressAt(1) }),
      `address weight lastVotedAt ${NAMES}`,
    );
    assert.deepEqual(await used(), ["0", "0"]);
  });

  await step("the richest account pays, then the lowest index, and a payment to oneself counts", async () => {
    await eventually(isWorkReady);
    const own = await agent.ok("send", { destinationIndex: 0, amount: "1", requestId: "own" });
    assertFields(
      own,
      `status hash transaction requestId index sourceAddress destination destinationBinding amount ${NAMES}`,
    );
    assertFields(own.transaction.block, `${BLOCK} previous receiverAlgorithm receiverPublicKey receiverAddress amount`);
    assert.deepEqual([own.index, own.destination], [1, addressAt(0)]);
    await eventually(isWorkReady);
    assert.equal((await agent.ok("send", payment("next", "1000000000.0", { unit: "RAW" }))).index, 2);
    assert.deepEqual(await used(), [raw(2), raw(2)]);
    await agent.fails("INVALID_AMOUNT", "send", payment("half", "1.5", { unit: "RAW" }));
  });

  await step("a named source pays alone, and gathering is recorded step by step but not counted", async () => {
    await agent.fails("INSUFFICIENT_BALANCE", "send", payment("alone", 5, { index: 1 }));
    const order = payment("gathered", 5, { metadata: { note: "never-sent" } });
    assert.deepEqual((await agent.ok("send_preview", order)).consolidation, [{ index: 2, raw: raw(2) }]);
    const bodies = [];
    wallet.node.intercept = async (request, pass) => (bodies.push(request.url + await request.clone().text()), pass());
    const { addressLabels: _, globalDirectory: __, ...paid } = await agent.ok("send", order);
    assert.ok(bodies.length >= 3 && !bodies.join().includes("never-sent"));
    assertFields(paid.consolidation[0], "id kind index hash raw");
    const { record } = await agent.ok("journal_get", { requestId: "gathered" });
    assertFields(
      record,
      "id index destination raw amount createdAt status sourceAddress network destinationBinding selection plan metadata " +
        "hash blockJson result publishedAt",
    );
    assert.deepEqual([record.result, record.selection, record.plan.indexes], [paid, "automatic", [1, 2]]);
    const fields = "id kind index sourceAddress destination raw hash blockJson publishedAt status result";
    assertFields(record.plan.steps[0], fields);
    assertFields(record.plan.steps[1], `${fields} sourceStepId`);
    assert.deepEqual(await used(), [raw(7), raw(7)]);
  });

  await step("each window reaches back its days, and a new policy meets the old payments", async () => {
    await wallet.vault.database.write((sql) => sql.run("UPDATE spending SET at = at - ?", DAY_MS + 60_000));
    const { perRequest, rolling: [day, { from, until, ...week }] } = await agent.ok("limits_get");
    assert.deepEqual([perRequest, day.usedRaw, until - from], [{ ...inAtto(20), limitRaw: raw(20) }, "0", 7 * DAY_MS]);
    const amounts = {
      limitRaw: raw(40),
      publishedRaw: raw(7),
      reservedRaw: "0",
      usedRaw: raw(7),
      remainingRaw: raw(33),
    };
    assert.deepEqual(week, { ...policy.rolling[1], ...amounts });
    await wallet.allow({ policy: { perRequest: null, rolling: [policy.rolling[0], { days: 7, ...inAtto(6) }] } });
    const least = payment("least", 1, { unit: "RAW" });
    const { details } = await agent.fails("SPENDING_LIMIT", "send", least);
    assertFields(details, Object.keys(day).join(" "));
    assert.deepEqual([details.days, details.remainingRaw], [7, "0"]);
    await wallet.allow({ policy: caps(0, 30) });
    await agent.fails("SPENDING_LIMIT", "send", least);
  });

  await step("a proposal says what would change and how to approve it, and lasts a day", async () => {
    const { proposal, approval } = await agent.ok("limits_propose", { policy, messageSigningIndexes: [1] });
    const { identity } = await agent.ok("wallet_status");
    const { directory } = wallet;
    const context = { directory, walletFingerprint: identity.fingerprint, network: "LOCAL", status: "pending" };
    assert.deepEqual(proposal, {
      ...proposal,
      ...context,
      pool,
      access: "spend",
    });
    // The expiry is counted from the later of our clock and the node's.
    assert.equal(Math.round((proposal.expiresAt - proposal.createdAt) / HOUR_MS), 24);
    assert.deepEqual([approval.method, approval.changes], ["local-terminal", {
      policy: { from: caps(0, 30), to: policy },
      messageSigningIndexes: { from: [], to: [1] },
    }]);
    assert.equal(approval.shell, Deno.build.os === "windows" ? "powershell" : "posix");
    for (const command of [approval.commands.atto, approval.commands.npx]) {
      assert.ok(command.replaceAll("'", "").endsWith(`--data-dir ${directory} limits approve ${proposal.id}`), command);
    }
    await decideProposal(wallet.owner, proposal.id, "approved");
    assert.ok((await agent.ok("limits_get")).proposal.decidedAt >= proposal.createdAt);
    const { proposal: next } = await agent.ok("limits_propose", { policy });
    assert.deepEqual([next.baseRevision, next.messageSigningIndexes], [proposal.baseRevision + 1, [1]]);
    const ageing = "UPDATE proposal SET proposal = json_set(proposal, '$.expiresAt', json(?))";
    await wallet.vault.database.write((sql) => sql.run(ageing, `${next.createdAt}`));
    assert.equal((await agent.ok("limits_get")).proposal.status, "expired");
  });

  await step("limits_get publishes nothing, and frees an allowance once a rival block is proven", async () => {
    const order = payment("lost", 1, { index: 0 });
    interceptBlocks(wallet, () => new Response(null, { status: 503 }));
    await agent.fails("PUBLICATION_UNCERTAIN", "send", order);
    await assert.rejects(applySettings(wallet.owner, { network: "DEV" }), { code: "PUBLICATION_UNCERTAIN" });
    wallet.node.intercept = null;
    wallet.node.requests.length = 0;
    assert.equal((await agent.ok("limits_get")).pendingRaw, raw(1));
    await changeElsewhere(ledger, 0, stranger());
    assert.equal((await agent.ok("limits_get")).pendingRaw, "0");
    const { items } = await agent.ok("journal_list", { status: "failed", brief: false });
    assert.deepEqual(items.map(({ id, selection }) => [id, selection]), [["lost", "explicit"]]);
    await agent.fails("REQUEST_FAILED", "send", order);
    assert.ok(!wallet.node.requests.includes("POST /transactions"));
    assert.deepEqual(await paidTo(wallet, order.destination), []);
  });

  await step("another network has its own usage, and refuses this one's request IDs", async () => {
    await applySettings(wallet.owner, { network: "DEV" });
    await wallet.allow({ access: "spend" });
    const restarted = await wallet.agent();
    const { settings } = await restarted.ok("wallet_status");
    assert.deepEqual([settings.nodeUrl, settings.workerUrl], [wallet.node.url, wallet.node.url]);
    assert.equal((await restarted.ok("limits_get")).rolling[1].usedRaw, "0");
    const { message } = await restarted.fails("NETWORK_MISMATCH", "send", {
      destinationIndex: 0,
      amount: "1",
      requestId: "own",
    });
    assert.match(message, /request/i);
  });
});

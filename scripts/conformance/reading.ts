import assert from "node:assert/strict";
import { JSON_TYPE, NDJSON_TYPE } from "../../lib/network/http.ts";
import { claimBlock } from "../../lib/protocol/next_block.ts";
import { transactionJson } from "../../lib/protocol/transaction.ts";
import { claimOf, hashOf, type Item, newAccount, QUIET_MS, type Rules } from "./subject.ts";

const SILENCE = { status: undefined, items: [], ended: false };
const keysOf = (item: unknown) => Object.keys(typeof item === "string" ? JSON.parse(item) : item as Item).join(" ");
const pluck = ({ items }: { items: Item[] }, field: string) => items.map((item) => item[field]);

export const READING_RULES: Rules = {
  async "a lookup finds what is confirmed, by hex in either case, and otherwise gives an empty 404"(node) {
    const { publicKey, open, payee, pay } = await node.openAccount();
    const account = await node.ask(`/accounts/${publicKey.toLowerCase()}`);
    assert.equal(
      keysOf(account.text),
      "publicKey network version algorithm height balance lastTransactionHash lastTransactionTimestamp " +
        "representativeAlgorithm representativePublicKey",
    );
    assert.partialDeepStrictEqual(JSON.parse(account.text), {
      height: 1,
      balance: 100,
      lastTransactionHash: hashOf(open),
    });
    assert.equal((await node.ask(`/transactions/${hashOf(open).toLowerCase()}`)).text, transactionJson(open));
    for (const path of [`/accounts/${payee.publicKey}`, `/transactions/${hashOf(pay(open))}`]) {
      assert.partialDeepStrictEqual(await node.ask(path), { status: 404, text: "" });
    }
  },

  async "a batch leaves out unopened accounts, answers a repeated one twice, and is limited to 256 KiB"(node) {
    const { address, publicKey, payee } = await node.openAccount();
    const { text } = await node.ask("/accounts", { addresses: [address, payee.address, address] });
    assert.deepEqual(pluck({ items: JSON.parse(text) }, "publicKey"), [publicKey, publicKey]);
    const batchOf = (count: number) => node.ask("/accounts", { addresses: Array(count).fill(payee.address) });
    assert.partialDeepStrictEqual(await batchOf(3600), { status: 200, text: "[]" });
    assert.equal((await batchOf(3700)).status, 413);
  },

  async "a stream asked for as JSON gives 406, and a lookup asked for as lines gives lines"(node) {
    const { address, publicKey } = await node.openAccount();
    assert.equal((await node.ask(`/accounts/${publicKey}/stream`, undefined, JSON_TYPE)).status, 406);
    const { text } = await node.ask(`/accounts/${publicKey}`);
    const lines = { status: 200, type: NDJSON_TYPE };
    assert.partialDeepStrictEqual(await node.ask(`/accounts/${publicKey}`, undefined, NDJSON_TYPE), { ...lines, text });
    const batch = await node.ask("/accounts", { addresses: [address] }, NDJSON_TYPE);
    assert.partialDeepStrictEqual(batch, { ...lines, text: `${text}\n` });
  },

  async "a malformed key, hash, address, number, range or body gives 400"(node) {
    const { address, publicKey } = newAccount();
    for (const path of ["/accounts/AB", "/transactions/AB", `/accounts/${address.slice(7)}`, "/vote-weights/x"]) {
      assert.equal((await node.ask(path)).status, 400, path);
    }
    for (
      const query of [
        "entries/stream?fromHeight=0",
        "transactions/stream?fromHeight=3&toHeight=2",
        "receivables/stream?minAmount=x",
      ]
    ) {
      assert.equal((await node.stream(`/accounts/${publicKey}/${query}`, undefined, 5 * QUIET_MS)).status, 400, query);
    }
    for (const body of ["{", "{}", '{"addresses":["atto://x"]}']) {
      assert.equal((await node.ask("/accounts", body)).status, 400, body);
    }
    for (const range of [{}, { fromHeight: 0 }, { fromHeight: 1, toHeight: null }]) {
      const { status } = await node.stream("/accounts/entries/stream", { search: [{ address, ...range }] });
      assert.equal(status, 400, JSON.stringify(range));
    }
  },

  async "the time is echoed with the node's own, and a key that never voted weighs nothing"(node) {
    const { text } = await node.ask("/instants/2025-01-15T08%3A00%3A00.100Z");
    assert.equal(keysOf(text), "clientInstant serverInstant differenceMillis");
    const { clientInstant, serverInstant, differenceMillis } = JSON.parse(text);
    assert.equal(clientInstant, "2025-01-15T08:00:00.100Z");
    assert.ok(Math.abs(Date.parse(serverInstant) - Date.parse(clientInstant) - differenceMillis) <= 1);
    assert.equal(
      JSON.parse((await node.ask("/instants/2025-01-15T08:00:00.000Z")).text).clientInstant,
      "2025-01-15T08:00:00Z",
    );
    const { address } = newAccount();
    assert.equal(
      (await node.ask(`/vote-weights/${address.slice(7)}`)).text,
      JSON.stringify({ address, weight: 0, lastVotedAt: 0 }),
    );
  },

  async "a stream with nothing to send withholds even its headers"(node) {
    const { publicKey: key } = newAccount();
    const ofAccount = ["stream", "receivables/stream", "entries/stream", "transactions/stream"];
    const paths = [
      ...ofAccount.map((end) => `/accounts/${key}/${end}`),
      `/transactions/${key}/stream`,
      `/accounts/entries/${key}/stream`,
    ];
    await Promise.all(paths.map(async (path) => assert.deepEqual(await node.stream(path), SILENCE, path)));
  },

  async "a range comes in order, waits for its last height and then ends, as a hash's stream does"(node) {
    const { address, publicKey, open, payee, pay } = await node.openAccount();
    const second = await node.confirm(pay(open, 7n));
    const third = pay(second);
    const ranged = node.stream(
      "/accounts/entries/stream",
      { search: [{ address, fromHeight: 2, toHeight: 3 }] },
      30_000,
    );
    const single = node.stream(`/transactions/${hashOf(third)}/stream`, undefined, 30_000);
    const endless = await node.stream(`/accounts/${publicKey}/entries/stream`);
    assert.deepEqual([pluck(endless, "hash"), endless.ended], [[open, second].map(hashOf), false]);
    assert.equal(
      keysOf(endless.items[1]),
      "hash algorithm publicKey height blockType subjectAlgorithm subjectPublicKey previousBalance balance timestamp " +
        "address subjectAddress",
    );
    assert.partialDeepStrictEqual(endless.items[1], {
      previousBalance: 100,
      balance: 93,
      subjectAddress: payee.address,
    });
    await node.confirm(third);
    assert.deepEqual([pluck(await ranged, "hash"), (await ranged).ended], [[second, third].map(hashOf), true]);
    assert.deepEqual([pluck(await single, "signature"), (await single).ended], [[third.signature], true]);
  },

  async "an account's stream starts with its state, and a whole-network feed with nothing"(node) {
    const { address, open, pay } = await node.openAccount();
    const send = pay(open);
    const updates = node.stream("/accounts/stream", { addresses: [address] }, 45_000, ({ height }) => height === 2);
    const feed = node.stream(
      "/transactions/stream",
      undefined,
      45_000,
      ({ signature }) => signature === send.signature,
    );
    await node.wait(QUIET_MS);
    await node.confirm(send);
    assert.deepEqual(pluck(await updates, "height"), [1, 2]);
    const signatures = pluck(await feed, "signature");
    assert.deepEqual([signatures.includes(open.signature), signatures.includes(send.signature)], [false, true]);
  },

  async "unclaimed receivables come once a connection, from minAmount up, and the stream never ends"(node) {
    const { publicKey, open, payee, pay } = await node.openAccount();
    const small = await node.confirm(pay(open, 1n));
    const large = await node.confirm(pay(small, 2n));
    const path = `/accounts/${payee.publicKey}/receivables/stream`;
    const [all, above] = await Promise.all([node.stream(path), node.stream(`${path}?minAmount=2`)]);
    assert.deepEqual([pluck(all, "amount").toSorted(), all.ended, pluck(above, "amount")], [[1, 2], false, [2]]);
    assert.equal(
      keysOf(above.items[0]),
      "network hash version algorithm publicKey timestamp receiverAlgorithm receiverPublicKey amount",
    );
    await node.confirm(payee.sign(claimBlock(payee.unopened, claimOf(large), publicKey, node.now())));
    assert.deepEqual(pluck(await node.stream(path), "hash"), [hashOf(small)]);
  },

  async "future-dated receivables are held back until their time, and 17 of them hide a ripe one"(node) {
    const { open, payee, pay } = await node.openAccount();
    await node.fund(payee.publicKey, 1n);
    const ripeAt = node.now() + 30_000;
    const path = `/accounts/${payee.publicKey}/receivables/stream`;
    let head = await node.confirm(pay(open, 2n, ripeAt));
    assert.deepEqual(pluck(await node.stream(path), "amount"), [1]);
    for (let sent = 1; sent < 17; sent++) head = await node.confirm(pay(head, 2n, ripeAt));
    assert.deepEqual(await node.stream(path), SILENCE);
    let count = 0;
    const amounts = pluck(await node.stream(path, undefined, 60_000, () => ++count === 18), "amount");
    assert.deepEqual([amounts.toSorted(), node.now() >= ripeAt], [[1, ...Array(17).fill(2)], true]);
  },
};

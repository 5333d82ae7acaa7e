import assert from "node:assert/strict";
import { toAddress } from "../../../lib/protocol/address.ts";
import { addressAt, keyAt, startWallet } from "../../support/wallet.ts";
import vectors from "../../vectors/messages.json" with { type: "json" };

Deno.test("messages are signed only by approved indexes, exactly as the official library signs them", async () => {
  await using wallet = await startWallet({ grant: { pool: { indexes: [0, 1, 2], consolidate: false } } });
  const agent = await wallet.agent();
  await agent.fails("SIGNING_NOT_APPROVED", "message_sign", { index: 0, message: "" });
  await wallet.allow({ messageSigningIndexes: [0, 1, 2] });
  assert.deepEqual((await agent.ok("wallet_status")).messageSigningIndexes, [0, 1, 2]);
  const keys = [0, 1, 2].map(keyAt);
  const ours = vectors.valid.filter(({ publicKey }) => keys.includes(publicKey));
  assert.ok(ours.length >= 3);
  for (const { publicKey, text, messageHex, signature } of ours) {
    const index = keys.indexOf(publicKey);
    for (
      const form of [{ messageHex: messageHex.toLowerCase() }, ...typeof text === "string" ? [{ message: text }] : []]
    ) {
      const { addressLabels: _, globalDirectory: __, ...signed } = await agent.ok("message_sign", { index, ...form });
      assert.deepEqual(signed, { index, address: addressAt(index), publicKey, signature });
    }
  }
  await agent.ok("message_sign", { index: 0, message: "é".repeat(32_768) });
  const malformed = [{ message: `${"é".repeat(32_768)}x` }, { messageHex: "abc" }, { message: "", messageHex: "" }, {}];
  for (const form of malformed) await agent.fails("INVALID_INPUT", "message_sign", { index: 0, ...form });
  await agent.fails("INVALID_INPUT", "message_sign", { message: "" });
  await agent.fails("SIGNING_NOT_APPROVED", "message_sign", { index: 3, message: "" });
  await agent.ok("wallet_freeze");
  await agent.fails("WALLET_FROZEN", "message_sign", { index: 0, message: "" });
  await wallet.allow({ access: "receive" });
  await agent.fails("MCP_READ_ONLY", "message_sign", { index: 0, message: "" });

  for (const { publicKey, messageHex, signature } of vectors.valid) {
    for (const signer of [{ publicKey: publicKey.toLowerCase() }, { address: toAddress(publicKey) }]) {
      assert.deepEqual(await agent.ok("message_verify", { ...signer, messageHex, signature }), { valid: true });
    }
  }
  const { publicKey, text, signature } = vectors.valid[1];
  const claim = { publicKey, message: text, signature };
  assert.deepEqual(await agent.ok("message_verify", claim), { valid: true });
  const invalid = vectors.invalid.map(({ publicKey, messageHex, signature }) => ({ publicKey, messageHex, signature }));
  for (const wrong of [...invalid, { ...claim, message: `${text} ` }, { ...claim, publicKey: "F".repeat(64) }]) {
    assert.deepEqual(await agent.ok("message_verify", wrong), { valid: false });
  }
  await agent.fails("INVALID_INPUT", "message_verify", { ...claim, address: addressAt(1) });
  await agent.fails("INVALID_ADDRESS", "message_verify", { ...claim, publicKey: undefined, address: "nobody" });
  assert.ok(wallet.node.requests.every((request) => !request.includes("/transactions")));
});

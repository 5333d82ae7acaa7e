import { xchacha20poly1305 } from "@noble/ciphers/chacha.js";
import assert from "node:assert/strict";
import { createHash, scryptSync } from "node:crypto";
import { hashPassphrase, matchesPassphrase } from "../../../lib/vault/keys/passphrase_hash.ts";
import { seal, unseal } from "../../../lib/vault/keys/sealed.ts";

const PASSPHRASE = "caf\u00e9 fin";
const MESSAGE = Uint8Array.from({ length: 70_001 }, (_, index) => index % 251);
const sealed = await seal(MESSAGE, PASSPHRASE);
const DAMAGED = { code: "INVALID_STATE" };

function altered(offset, value, { fixChecksum = false } = {}) {
  const copy = sealed.slice();
  copy[offset] = value;
  if (fixChecksum) copy.set(createHash("sha256").update(copy.subarray(0, 68)).digest().subarray(0, 8), 68);
  return copy;
}

Deno.test("sealed data opens under any Unicode spelling of its passphrase, and under no other", async () => {
  assert.deepEqual(await unseal(sealed, "cafe\u0301 \ufb01n"), MESSAGE);
  await assert.rejects(unseal(sealed, `${PASSPHRASE} `), { code: "WRONG_PASSPHRASE" });
  await assert.rejects(seal(MESSAGE, ""), { code: "INVALID_INPUT" });
});

Deno.test("the format is the one described, so files already written stay readable", () => {
  assert.equal(new TextDecoder().decode(sealed.subarray(0, 12)), "ATTOSEAL\x01\x11\x08\x01");
  const stretched = scryptSync(PASSPHRASE, sealed.slice(12, 28), 48, { N: 2 ** 17, r: 8, p: 1, maxmem: 2 ** 28 });
  assert.deepEqual([...stretched.subarray(32)], [...sealed.subarray(52, 68)]);
  const cipher = xchacha20poly1305(stretched.subarray(0, 32), sealed.slice(28, 52), sealed.slice(0, 76));
  assert.deepEqual(cipher.decrypt(sealed.subarray(76)), MESSAGE);
});

Deno.test("damage anywhere is called damage, not a wrong passphrase", async () => {
  for (const offset of [...Array(76).keys(), 100].filter((offset) => offset !== 8)) {
    await assert.rejects(unseal(altered(offset, sealed[offset] ^ 1), PASSPHRASE), DAMAGED, `byte ${offset}`);
  }
  for (const length of [0, 8, 76, 91, sealed.length - 1]) {
    await assert.rejects(unseal(sealed.subarray(0, length), PASSPHRASE), DAMAGED, `${length} bytes`);
  }
});

Deno.test("a header that asks for too much effort, too little or a later format is refused", async () => {
  for (const [offset, value] of [[9, 20], [9, 255], [9, 16], [10, 255], [10, 0], [11, 5], [11, 0]]) {
    await assert.rejects(unseal(altered(offset, value, { fixChecksum: true }), PASSPHRASE), DAMAGED);
  }
  await assert.rejects(unseal(altered(8, 2, { fixChecksum: true }), PASSPHRASE), { code: "STATE_VERSION" });
});

Deno.test("a passphrase's hash is freshly salted, matches only it, and reports its own damage", async () => {
  const stored = await hashPassphrase(PASSPHRASE);
  assert.notEqual(stored.slice(24, 56), (await hashPassphrase(PASSPHRASE)).slice(24, 56));
  assert.equal(await matchesPassphrase(stored, PASSPHRASE), true);
  assert.equal(await matchesPassphrase(stored, ""), false);
  for (const damaged of ["", "not hex", stored.slice(1), stored.slice(2)]) {
    await assert.rejects(matchesPassphrase(damaged, PASSPHRASE), DAMAGED);
  }
});

import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { deleteKeychain, writeKeychain } from "../../../lib/vault/keys/keychain.ts";
import { IS_WINDOWS, PHRASE } from "../../support/subprocess.ts";

Deno.test("on Windows, the stored phrase does not roam with a domain profile", { ignore: !IS_WINDOWS }, async () => {
  const entry = { service: "atto-mcp test é", account: crypto.randomUUID() };
  await writeKeychain(entry, PHRASE);
  const advapi = Deno.dlopen("advapi32.dll", {
    CredReadW: { parameters: ["buffer", "u32", "u32", "buffer"], result: "i32" },
  });
  try {
    const address = new BigUint64Array(1);
    assert.ok(advapi.symbols.CredReadW(Buffer.from(`${entry.account}.${entry.service}\0`, "utf16le"), 1, 0, address));
    const persist = new Deno.UnsafePointerView(Deno.UnsafePointer.create(address[0])).getUint32(48);
    assert.equal(persist, 2, "Persist must be CRED_PERSIST_LOCAL_MACHINE");
  } finally {
    advapi.close();
    await deleteKeychain(entry);
  }
});

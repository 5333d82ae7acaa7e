const CRED_TYPE_GENERIC = 1;
const CRED_PERSIST_LOCAL_MACHINE = 2;
/** Where `Persist` lies in a 64-bit CREDENTIALW. */
const PERSIST_OFFSET = 48;

/**
 * Keeps a stored credential on this computer. The keyring module has no setting for this: it stores with Enterprise
 * persistence, which copies the phrase to the server of a roaming domain profile.
 */
export function stopRoaming(target: string): void {
  const advapi = Deno.dlopen("advapi32.dll", {
    CredReadW: { parameters: ["buffer", "u32", "u32", "buffer"], result: "i32" },
    CredWriteW: { parameters: ["pointer", "u32"], result: "i32" },
    CredFree: { parameters: ["pointer"], result: "void" },
  });
  using cleanUp = new DisposableStack();
  cleanUp.defer(() => advapi.close());
  const name = Uint16Array.from(`${target}\0`.split(""), (unit) => unit.charCodeAt(0));
  const address = new BigUint64Array(1);
  if (!advapi.symbols.CredReadW(name, CRED_TYPE_GENERIC, 0, address)) throw new Error("CredReadW failed");
  const credential = cleanUp.adopt(Deno.UnsafePointer.create(address[0]!)!, advapi.symbols.CredFree);
  new Uint32Array(Deno.UnsafePointerView.getArrayBuffer(credential, 4, PERSIST_OFFSET))[0] = CRED_PERSIST_LOCAL_MACHINE;
  if (!advapi.symbols.CredWriteW(credential, 0)) throw new Error("CredWriteW failed");
}

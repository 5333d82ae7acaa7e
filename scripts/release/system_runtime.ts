// The Windows builds of libSQL and the keyring import VCRUNTIME140.dll, which a fresh Windows lacks. Every function that
// they take from it is also exported by ucrtbase.dll, which is part of Windows 10. So the binary's copies name that DLL
// in their import tables instead, and nothing of Microsoft's has to be shipped or installed.

import { Buffer } from "node:buffer";

const REDISTRIBUTABLE = "VCRUNTIME140.dll";
const SYSTEM = "ucrtbase.dll";
/** Each is in ucrtbase.dll, as mingw-w64's api-ms-win-crt-*.def files show. Look there before adding one. */
const IN_BOTH = new Set([
  ...["memchr", "memcmp", "memcpy", "memmove", "memset", "strchr", "strrchr", "strstr"],
  ...["_CxxThrowException", "__CxxFrameHandler3", "__C_specific_handler", "__std_type_info_destroy_list"],
]);

/** Returns a copy of a 64-bit DLL that needs no Visual C++ Redistributable, or throws if it cannot do without. */
export function withSystemRuntime(dll: Uint8Array): Uint8Array {
  const file = Buffer.from(dll);
  for (const { name, nameAt, functions } of importsOf(file)) {
    if (!/^(vcruntime|msvcp)/i.test(name)) continue;
    const lacking = functions.filter((each) => name !== REDISTRIBUTABLE || !IN_BOTH.has(each));
    if (lacking.length > 0) throw new Error(`A native module now needs ${lacking.join(", ")} from ${name}.`);
    file.write(SYSTEM.padEnd(name.length, "\0"), nameAt, "latin1");
  }
  return file;
}

/** Reads the import table of a PE32+ file. The offsets are those of Microsoft's "PE Format". */
export function importsOf(file: Buffer): { name: string; nameAt: number; functions: string[] }[] {
  const word = (at: number) => file.readUInt32LE(at);
  const text = (at: number) => file.toString("latin1", at, file.indexOf(0, at));
  const header = word(0x3c);
  const optionalHeader = header + 24;
  const firstSection = optionalHeader + file.readUInt16LE(header + 20);
  const sections = Array.from({ length: file.readUInt16LE(header + 6) }, (_, index) => firstSection + 40 * index);
  const offsetOf = (address: number) => {
    const section = sections.findLast((at) => word(at + 12) <= address)!;
    return address - word(section + 12) + word(section + 20);
  };
  const imports = [];
  for (let entry = offsetOf(word(optionalHeader + 120)); word(entry + 12) !== 0; entry += 20) {
    const functions = [];
    for (let slot = offsetOf(word(entry)); word(slot) !== 0; slot += 8) {
      const isOrdinal = word(slot + 4) !== 0;
      functions.push(isOrdinal ? `#${word(slot)}` : text(offsetOf(word(slot)) + 2));
    }
    const nameAt = offsetOf(word(entry + 12));
    imports.push({ name: text(nameAt), nameAt, functions });
  }
  return imports;
}

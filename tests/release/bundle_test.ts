import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { join } from "node:path";
import { ROOT, withOurLoader } from "../../scripts/bundle.ts";
import { importsOf, withSystemRuntime } from "../../scripts/release/system_runtime.ts";

Deno.test("libsql's loader is replaced whole, and one that has changed stops the build", () => {
  const source = Deno.readTextFileSync(join(ROOT, "node_modules/libsql/index.js"));
  const changed = withOurLoader(source, "packed.node.br");
  assert.match(changed, /loadNative\("packed\.node\.br"\)/);
  assert.doesNotMatch(changed, /detect-libc|@neon-rs|`@libsql\//);
  assert.throws(() => withOurLoader(source.replace("currentTarget }", "target }"), "x"), /new loader/);
});

/** The smallest DLL with an import table: one section, at address 0x1000 and offset 0x200. */
function dllImporting(imports) {
  const file = Buffer.alloc(0x1000);
  const put = (at, value) => file.writeUInt32LE(value, at);
  const addressOf = (offset) => offset + 0xe00;
  for (const [at, value] of [[0x3c, 0x40], [0x46, 1], [0x54, 240], [0xd0, 0x1000], [0x154, 0x1000], [0x15c, 0x200]]) {
    put(at, value);
  }
  let free = 0x800;
  const add = (text) => addressOf((free += file.write(`${text}\0`, free)) - text.length - 1);
  Object.entries(imports).forEach(([name, functions], index) => {
    const slots = 0x300 + 0x80 * index;
    put(0x200 + 20 * index, addressOf(slots));
    put(0x200 + 20 * index + 12, add(name));
    functions.forEach((each, slot) => put(slots + 8 * slot, add(`\0\0${each}`)));
  });
  return file;
}

Deno.test("a Windows module takes its C runtime from the system, unless the system's lacks a function", () => {
  const dll = dllImporting({ "VCRUNTIME140.dll": ["memcpy", "__CxxFrameHandler3"], "KERNEL32.dll": ["Sleep"] });
  assert.deepEqual(
    importsOf(withSystemRuntime(dll)).map(({ name, functions }) => [name, ...functions]),
    [["ucrtbase.dll", "memcpy", "__CxxFrameHandler3"], ["KERNEL32.dll", "Sleep"]],
  );
  assert.throws(() => withSystemRuntime(dllImporting({ "VCRUNTIME140.dll": ["__vcrt_new"] })), /needs __vcrt_new/);
  assert.throws(() => withSystemRuntime(dllImporting({ "MSVCP140.dll": ["memcpy"] })), /from MSVCP140/);
});

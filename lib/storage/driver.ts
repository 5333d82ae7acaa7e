import type Libsql from "libsql";
import { AttoError } from "../core/errors.ts";

// A failure to load is kept for the first use, so that a server still starts and doctor can explain it.
const loaded = await import("libsql").catch((cause) => ({ cause }));

/** The libSQL driver, whose native module not every machine can load. */
export function driver(): typeof Libsql {
  if ("default" in loaded) return loaded.default;
  throw new AttoError("NATIVE_MODULE_UNAVAILABLE", `The database library cannot be loaded. ${advice()}`, loaded);
}

function advice(): string {
  const { os, standalone } = Deno.build;
  // The binary's copy of the module needs no Visual C++ runtime.
  if (os === "windows" && !standalone && !canLoad("VCRUNTIME140.dll")) {
    return "This Windows lacks VCRUNTIME140.dll. Install the Microsoft Visual C++ Redistributable from " +
      "https://aka.ms/vs/17/release/vc_redist.x64.exe, or use atto-mcp.exe, which does not need it.";
  }
  const system = { windows: "Windows 10 1709 or later on x64", darwin: "macOS 14 or later" }[os as string] ??
    "Linux with glibc 2.27 or later";
  return standalone
    ? `It needs ${system}, and a temporary folder that has room and allows programs to run. ` +
      `Set ${os === "windows" ? "TEMP" : "TMPDIR"} to choose another.`
    : `It needs ${system}, and the package's optional dependencies. Install the package again on this machine.`;
}

function canLoad(library: string): boolean {
  try {
    Deno.dlopen(library, {}).close();
    return true;
  } catch {
    return false;
  }
}

import { AsyncEntry } from "@napi-rs/keyring";
import type { KeychainBackend } from "./keychain_backend.ts";
import { stopRoaming } from "./windows_credential.ts";

/** The macOS keychain and the Windows credential manager. With no target named, entries are where the original's are. */
export const backend: KeychainBackend = {
  read: async ({ service, account }) => await new AsyncEntry(service, account).getPassword() ?? null,
  async write({ service, account }, phrase) {
    await new AsyncEntry(service, account).setPassword(phrase);
    if (Deno.build.os === "windows") stopRoaming(`${account}.${service}`);
  },
  async remove({ service, account }) {
    await new AsyncEntry(service, account).deleteCredential();
  },
};

import { existsSync } from "node:fs";
import { join } from "node:path";
import { AttoError } from "../../core/errors.ts";
import { sha256Hex } from "../../core/sha256.ts";
import { readSmallFile } from "../../storage/private_file.ts";
import { originalDirectories } from "../../storage/profile_paths.ts";
import type { KeychainEntry } from "../keys/keychain_backend.ts";

type CliMetadata = { credentialService: string; defaultCli?: boolean };

const MCP_SERVICE = "Atto MCP";
const CLI_SERVICE = "Atto CLI";

/** Where the original keeps the phrase of a directory that is spelled as `resolveProfile` spells it. */
export function originalKeychainEntry(directory: string): KeychainEntry {
  const { legacy, standardCli } = originalDirectories();
  const account = directory === legacy ? "default" : sha256Hex(directory);
  if (directory !== standardCli) return { service: MCP_SERVICE, account };
  const service = readCliMetadata(directory)?.credentialService ?? (hasState(directory) ? MCP_SERVICE : CLI_SERVICE);
  return { service, account };
}

/** The profile that the original's `atto` command uses when it is given none. */
export function defaultCliDirectory(): string {
  const { legacy, standardCli } = originalDirectories();
  return !readCliMetadata(standardCli)?.defaultCli && hasState(legacy) ? legacy : standardCli;
}

function hasState(directory: string): boolean {
  return existsSync(join(directory, "state.sqlite"));
}

function readCliMetadata(directory: string): CliMetadata | null {
  const path = join(directory, "profile.json");
  try {
    const bytes = readSmallFile(path, 4096);
    if (!bytes) return null;
    const { version, credentialService, defaultCli = false } = JSON.parse(new TextDecoder().decode(bytes));
    if (version !== 1 || ![MCP_SERVICE, CLI_SERVICE].includes(credentialService) || typeof defaultCli !== "boolean") {
      throw new TypeError("Unknown version, service or default");
    }
    return { credentialService, defaultCli };
  } catch (cause) {
    throw new AttoError("PROFILE_METADATA", `${path} is unreadable or invalid. Restore it from a backup.`, { cause });
  }
}

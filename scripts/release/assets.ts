// What a release's files are called and what its descriptions say. Pure: the hashes are passed in.

import manifest from "../../package.json" with { type: "json" };
import { executableName, findTarget, type Target, TARGETS } from "./targets.ts";

/** `repository` is OWNER/NAME on GitHub. `hashOf` gives a released file's SHA-256 in hex. */
export type Release = { repository: string; hashOf(file: string): string };

const { name, version, description, license } = manifest;

export const archiveName = (target: Target, of = version) =>
  `${name}-${of}-${target.name}.${target.platform === "win32" ? "zip" : "tar.gz"}`;
export const bundleName = (target: Target) => `${name}-${version}-${target.name}.mcpb`;

const homepageOf = (repository: string) => `https://github.com/${repository}`;
const urlOf = (repository: string, file: string, of = version) =>
  `${homepageOf(repository)}/releases/download/v${of}/${file}`;

export function homebrewFormula({ repository, hashOf }: Release): string {
  const download = (system: string, processor: string, block: string) => {
    const file = archiveName(findTarget(`${system}-${processor}`));
    return `    ${block} do\n      url "${urlOf(repository, file)}"\n      sha256 "${hashOf(file)}"\n    end`;
  };
  const system = (os: string, minimum = "") =>
    `  on_${os} do\n${minimum}${download(os, "arm64", "on_arm")}\n${download(os, "x64", "on_intel")}\n  end`;
  return `class AttoMcp < Formula
  desc "Atto wallet for AI agents over MCP, inside limits that only its owner can set"
  homepage "${homepageOf(repository)}"
  version "${version}"
  license "${license}"

${system("macos", "    depends_on macos: :sonoma\n")}

${system("linux")}

  def install
    bin.install "${name}"
  end

  test do
    assert_match version.to_s, shell_output("#{bin}/${name} --version")
    system bin/"${name}", "demo"
  end
end
`;
}

export function scoopManifest({ repository, hashOf }: Release) {
  const target = findTarget("windows-x64");
  const file = archiveName(target);
  return {
    version,
    description,
    homepage: homepageOf(repository),
    license,
    architecture: { "64bit": { url: urlOf(repository, file), hash: hashOf(file) } },
    bin: executableName(target),
    checkver: "github",
    autoupdate: {
      architecture: { "64bit": { url: urlOf(repository, archiveName(target, "$version"), "$version") } },
      hash: { url: "$baseurl/SHA256SUMS" },
    },
  };
}

/** The manifest.json of an .mcpb bundle. */
export function bundleManifest(repository: string, target: Target) {
  const entry = `server/${executableName(target)}`;
  const path = `\${__dirname}/${entry}`;
  // Claude Desktop unpacks every file with mode 0600. The path is an argument, so the shell never parses it.
  const start = target.platform === "win32"
    ? { command: path, args: [] }
    : { command: "/bin/sh", args: ["-c", 'test -x "$0" || /bin/chmod u+x "$0" && exec "$0" "$@"', path] };
  return {
    manifest_version: "0.3",
    name,
    display_name: "Atto wallet",
    version,
    description,
    long_description: "Serves your default profile. Make its wallet and set its limits first, by running " +
      "`atto-mcp setup` in a terminal with the program from the same release.",
    author: { name: repository.split("/")[0] },
    homepage: homepageOf(repository),
    license,
    server: { type: "binary", entry_point: entry, mcp_config: start },
    tools_generated: true,
    compatibility: { platforms: [target.platform] },
  };
}

/** The server.json of the MCP registry. */
export function registryEntry({ repository, hashOf }: Release) {
  return {
    $schema: "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json",
    name: `io.github.${repository.split("/")[0]}/${name}`,
    title: "Atto wallet",
    description,
    version,
    repository: { url: homepageOf(repository), source: "github" },
    packages: TARGETS.map(bundleName).map((file) => ({
      registryType: "mcpb",
      identifier: urlOf(repository, file),
      version,
      fileSha256: hashOf(file),
      transport: { type: "stdio" },
    })),
  };
}

import type { Client } from "./clients.ts";
import type { Table } from "./format.ts";
import { launchWith } from "./launch.ts";

/** An entry that leads to a running service. It holds the agent's token. */
export type Remote = { remote: Table };

/** The fields of an entry that say how the server is reached, in any client. */
export const CONNECTION_FIELDS = [
  "type",
  "command",
  "args",
  "env",
  "env_vars",
  "envFile",
  "cwd",
  "url",
  "httpUrl",
  "headers",
  "http_headers",
  "env_http_headers",
  "bearer_token_env_var",
];

/** A client that has no HTTP runs the bridge. Other users can see a process's arguments, so the token is a variable. */
export function remoteEntry({ httpEntry }: Client, url: string, token: string, allowsHttp: boolean): Remote {
  const bridge = () => ({
    ...launchWith(["bridge", url, ...allowsHttp ? ["--allow-http"] : []]),
    env: { ATTO_TOKEN: token },
  });
  return { remote: httpEntry?.(url, { Authorization: `Bearer ${token}` }) ?? bridge() };
}

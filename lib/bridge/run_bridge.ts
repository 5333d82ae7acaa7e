import { deadline, systemClock, untilAborted } from "../core/clock.ts";
import { fromFailure } from "../core/errors.ts";
import { LineTransport } from "../mcp/transport.ts";
import { chooseCertificateFiles, trustSystemCertificates } from "../network/environment.ts";
import { serviceTransport, serviceUrl } from "../network/service_client.ts";
import { StdioRelay } from "../runtime/stdio_relay.ts";
import { Bridge } from "./bridge.ts";
import { readToken } from "./token.ts";

const GOODBYE_MS = 500;

/** Runs until the client goes or the signal aborts. */
export async function runBridge(typedUrl: string, allowsHttp: boolean, signal: AbortSignal): Promise<void> {
  const url = serviceUrl(typedUrl, allowsHttp, "--allow-http if the network between is private");
  if (!(url instanceof URL)) throw fromFailure(url);
  readToken();
  chooseCertificateFiles();
  for (const name of ["write", "run", "ffi"] as const) Deno.permissions.revokeSync({ name });
  trustSystemCertificates([url.href]);

  const [client, service] = [new LineTransport(new StdioRelay()), serviceTransport(url, readToken)];
  new Bridge(client, service, (line) => console.error("%s", `atto-mcp: ${line}`));
  await service.start();
  await client.start();
  await Promise.race([client.closed, untilAborted(signal)]);
  using patience = deadline(systemClock, GOODBYE_MS);
  await Promise.race([service.terminateSession().catch(() => {}), untilAborted(patience.signal)]);
  await service.close();
}

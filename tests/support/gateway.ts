import { once } from "node:events";
import { connect, createServer } from "node:net";
import { applySettings } from "../../lib/vault/profile/change_settings.ts";

const refusal = (status) => `HTTP/1.1 ${status} Refused\r\ncontent-length: 0\r\nconnection: close\r\n\r\n`;

/**
 * Puts a gateway between a wallet and its node, with the public one's batch size. It works on the sockets, since a
 * server need not notice when the client of a silent stream leaves. Its limits can be changed while it runs.
 */
export async function startGateway(wallet, limits = {}) {
  const [streams, sockets] = [new Set(), new Map()];
  const gateway = {
    maxStreams: 8,
    allowsNetwork: true,
    idleMs: Infinity,
    ...limits,
    requests: [],
    refused: 0,
    streams,
  };
  const relay = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ port: Number(new URL(wallet.node.url).port), host: "127.0.0.1", noDelay: true });
    let idle;
    const end =
      () => (clearTimeout(idle), streams.delete(client), sockets.delete(client), client.destroy(), upstream.destroy());
    const stir = () => {
      clearTimeout(idle);
      if (streams.has(client) && gateway.idleMs < Infinity) idle = setTimeout(end, gateway.idleMs);
    };
    sockets.set(client, upstream);
    for (const socket of [client, upstream]) for (const event of ["end", "error", "close"]) socket.on(event, end);
    upstream.on("data", (bytes) => (stir(), client.write(bytes)));
    client.on("data", (bytes) => {
      const [line] = /^(GET|POST) [^ ?]+/.exec(bytes.toString()) ?? [];
      if (line) {
        gateway.requests.push(line);
        streams.delete(client);
      }
      if (line === "GET /transactions/stream" && !gateway.allowsNetwork) return client.end(refusal(403));
      if (line?.endsWith("/stream")) {
        if (streams.size >= gateway.maxStreams) return gateway.refused++, client.end(refusal(429));
        streams.add(client);
      }
      stir();
      upstream.write(bytes);
    });
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  await applySettings(wallet.owner, { nodeUrl: `http://127.0.0.1:${relay.address().port}`, nodeBatchSize: 5 });
  await wallet.allow({ access: "receive" });
  return Object.assign(gateway, {
    /** The open connections pass nothing on from now on, and do not say so. */
    killSilently() {
      for (const pair of sockets) for (const socket of pair) socket.removeAllListeners("data");
      streams.clear();
    },
    [Symbol.dispose]() {
      relay.close();
      for (const client of sockets.keys()) client.destroy();
    },
  });
}

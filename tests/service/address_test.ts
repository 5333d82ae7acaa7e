import assert from "node:assert/strict";
import { resolveAddress } from "../../lib/service/address.ts";

const refused = (options, message) => assert.throws(() => resolveAddress(options), { code: "INVALID_INPUT", message });

Deno.test("--listen is read as people type it", () => {
  const cases = [
    [undefined, "127.0.0.1", 2886],
    ["8080", "127.0.0.1", 8080],
    [" LocalHost:0 ", "localhost", 0],
    ["[::1]:80", "[::1]", 80],
    ["127.0.0.2:65535", "127.0.0.2", 65_535],
  ];
  for (const [listen, ...expected] of cases) {
    const { hostname, port } = resolveAddress({ listen });
    assert.deepEqual([hostname, port], expected);
  }
  for (const listen of ["localhost", ":80", "::1:80", "a:65536", "a:-1", "a b:1", "[x]:1"]) {
    refused({ listen }, /HOST:PORT/);
  }
});

Deno.test("plain HTTP beyond loopback has to be asked for", () => {
  for (const listen of ["0.0.0.0:1", "[::]:1", "192.0.2.1:1", "wallet:1", "127.0.0.1.example:1", "0:1"]) {
    refused({ listen }, /--tls-cert.*--trusted-network/);
    assert.equal(resolveAddress({ listen, trustedNetwork: true }).port, 1);
  }
  refused({ tlsCert: "cert.pem" }, /both/);
  refused({ tlsCert: "missing.pem", tlsKey: "missing.pem" }, /--tls-cert is missing/);
  refused({ allowHosts: ["*.example"] }, /no wildcard/);
});

Deno.test("only the service's own names and pages are admitted", () => {
  const local = resolveAddress({});
  const wide = resolveAddress({ listen: "0.0.0.0:1", trustedNetwork: true, allowHosts: ["https://Wallet.test/mcp"] });
  const cases = [
    ["127.0.0.1:2886", undefined, true, true],
    ["LOCALHOST:2886", "http://127.0.0.1:2886", true, true],
    ["[::1]:2886", "http://[::1]:2886", true, true],
    ["wallet.test", "https://wallet.test", false, true],
    ["192.0.2.1:2886", undefined, false, true],
    ["192.0.2.1:2886", "http://192.0.2.2:2886", false, false],
    ["other.test:2886", "http://other.test:2886", false, false],
    ["localhost.other.test", undefined, false, false],
    ["other.test@localhost", undefined, false, false],
    ["localhost:2886", "http://other.test:2886", false, false],
    ["localhost:2886", "http://localhost:3000", false, false],
    ["localhost:2886", "null", false, false],
    [undefined, undefined, false, false],
  ];
  for (const [host, origin, ...expected] of cases) {
    assert.deepEqual([local.admits(host, origin), wide.admits(host, origin)], expected, `${host} from ${origin}`);
  }
});

import assert from "node:assert/strict";
import { isPrivateAddress, resolvesPrivately } from "../../lib/network/private_addresses.ts";
import { canonicalSite } from "../../lib/protocol/sites.ts";

Deno.test("private, link-local and mapped addresses are told from public ones", () => {
  const addresses = "127.0.0.1 10.1.2.3 172.31.0.1 192.168.1.1 169.254.0.7 100.64.0.1 0.0.0.0 :: ::1 fd00::1 fe80::1";
  for (const address of [...addresses.split(" "), "::ffff:10.0.0.1"]) assert.ok(isPrivateAddress(address), address);
  for (const address of ["203.0.113.9", "172.32.0.1", "2001:db8::1"]) assert.ok(!isPrivateAddress(address), address);
});

Deno.test("a name is refused if any of its addresses is private, unless it says so itself", async () => {
  const resolve = (...addresses) => () => Promise.resolve(addresses);
  assert.equal(await resolvesPrivately("api.example", resolve("203.0.113.9", "10.0.0.1")), true);
  assert.equal(await resolvesPrivately("api.example", resolve("203.0.113.9")), false);
  const failing = (code) => () => Promise.reject({ code });
  assert.equal(await resolvesPrivately("api.example", failing("ENOTFOUND")), false);
  assert.equal(await resolvesPrivately("api.example", failing("EPERM")), true);
  for (const host of ["localhost", "127.0.0.1", "[::1]"]) assert.ok(!await resolvesPrivately(host, resolve("::1")));
});

Deno.test("a site is one HTTPS origin, or HTTP on loopback, however it is typed", () => {
  for (const typed of [" API.Example.com ", "https://api.example.com:443/", "HTTPS://api.example.com#top"]) {
    assert.equal(canonicalSite(typed), "https://api.example.com");
  }
  assert.equal(canonicalSite("http://localhost:8080"), "http://localhost:8080");
  const refused =
    "http://api.example http://127.0.0.1.example https://*.example https://a:b@api.example ftp://a a.example/v1";
  for (const typed of [...refused.split(" "), ""]) assert.throws(() => canonicalSite(typed), { code: "INVALID_INPUT" });
});

import assert from "node:assert/strict";
import { join } from "node:path";
import { claimExclusive, holdLease, LEASE_FILE, tryLock } from "../../lib/storage/lease.ts";
import { assertMode, inProcess, namesIn, startProcess, temporaryDirectory, until } from "../support/subprocess.ts";

const BUSY = { code: "WALLET_BUSY" };

Deno.test("processes share a profile, and nobody can claim it until the last is gone, even by a kill", async () => {
  using directory = temporaryDirectory();
  const other = startProcess("storage/lease.ts", async ({ holdLease }, path) => {
    holdLease(path);
    console.log("held");
    await new Response(Deno.stdin.readable).text();
  }, { input: directory.path });
  assert.equal(await other.nextLine(), "held");
  holdLease(directory.path).release();
  assert.throws(() => claimExclusive(directory.path), BUSY);
  await other.end({ kill: true });
  // Windows frees a dead process's locks a moment later.
  await until(() => {
    using lock = tryLock(join(directory.path, LEASE_FILE), "exclusive");
    return lock;
  });
  claimExclusive(directory.path).release();
});

Deno.test("a claim keeps every other process out until it is released", async () => {
  using directory = temporaryDirectory();
  const profile = join(directory.path, "new");
  const holdElsewhere = () =>
    inProcess("storage/lease.ts", (lease, path) => Boolean(lease.holdLease(path)), { input: profile });
  const claim = claimExclusive(profile);
  await assert.rejects(holdElsewhere(), BUSY);
  assert.throws(() => claimExclusive(profile), BUSY);
  claim.release();
  claim.release();
  assert.equal(await holdElsewhere(), true);
  assert.deepEqual(namesIn(profile), [LEASE_FILE]);
  assertMode(profile, 0o700);
  assertMode(join(profile, LEASE_FILE), 0o600);
});

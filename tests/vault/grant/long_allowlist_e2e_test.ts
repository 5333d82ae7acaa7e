import assert from "node:assert/strict";
import { join } from "node:path";
import { reading } from "../../../lib/vault/context.ts";
import { currentProfile, decideProposal } from "../../../lib/vault/owner_api.ts";
import { converse, payment, YES } from "../../support/owner.ts";
import { skipTerminal } from "../../support/terminal.ts";
import { caps, startWallet, stranger } from "../../support/wallet.ts";

const test = (name, fn) => Deno.test({ name, ignore: skipTerminal, fn });
const start = () => startWallet({ funds: { 0: 50 }, grant: { policy: caps(5, 40) } });

test("an allowlist of 10,000 binds payments, and stays out of the profile's row, results and receipts", async () => {
  await using wallet = await start();
  const listed = Array.from({ length: 10_000 }, stranger);
  const path = join(wallet.home, "payees.csv");
  Deno.writeTextFileSync(path, ["Name;Address", ...listed.map((address) => `"Doe, J";${address}`)].join("\r\n"));
  assert.match(await converse(wallet.server("limits", "set", "--allow-file", path), [YES]), /10000 addresses/);
  const agent = await wallet.agent();
  await agent.ok("send", payment("a", 1, { destination: listed.at(-1) }));
  const { proposal } = await agent.ok("limits_propose", { paymentsPerMinute: 5 });
  await decideProposal(wallet.owner, proposal.id, "approved");
  await agent.fails("RECIPIENT_NOT_APPROVED", "send", payment("b"));
  assert.deepEqual((await currentProfile(wallet.vault)).grant.recipientAllowlist, listed);
  const usage = await agent.ok("limits_get");
  assert.deepEqual([usage.recipientAllowlist, usage.longAllowlist.count], [undefined, 10_000]);
  const { longest } = await reading(wallet.owner, ({ sql }) =>
    sql.get(`SELECT max(length(text)) AS longest FROM (
      SELECT grant_terms AS text FROM profile UNION ALL SELECT data FROM receipts UNION ALL SELECT proposal FROM proposal
    )`));
  assert.ok(longest < 2000, `${longest}`);

  const newcomer = stranger();
  Deno.writeTextFileSync(path, [...listed.slice(1), newcomer].join("\n"));
  const review = await converse(wallet.server("limits", "set", "--allow-file", path), [YES]);
  assert.ok(review.includes(newcomer) && review.includes(listed[0]), review);
  await agent.fails("RECIPIENT_NOT_APPROVED", "send", payment("c", 1, { destination: listed[0] }));
});

test("only the owner's labels go on the allowlist, as their addresses, and each window has its flag", async () => {
  await using wallet = await start();
  const agent = await wallet.agent();
  const ada = stranger();
  await converse(wallet.server("labels", "set", ada, "Ada Byron"));
  await agent.ok("labels_set", { address: stranger(), label: "Shop" });
  await converse(wallet.server("limits", "set", "--allow", "Shop"), [], { fails: "INVALID_ADDRESS" });
  await converse(wallet.server("limits", "set", "--allow", "ada byron", "--weekly", "70", "--monthly", "90"), [YES]);
  const { recipientAllowlist, policy } = await agent.ok("limits_get");
  assert.deepEqual(recipientAllowlist, [ada]);
  assert.deepEqual(policy.rolling.map(({ days, amount }) => [days, amount]), [[7, "70"], [30, "90"], [1, "40"]]);
});

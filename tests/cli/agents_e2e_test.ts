import assert from "node:assert/strict";
import { addAgent, agentOfToken } from "../../lib/vault/profile/agents.ts";
import { protect } from "../../lib/vault/profile/controls.ts";
import { converse, inAtto, inShell, payment, YES } from "../support/owner.ts";
import { runPiped, skipTerminal } from "../support/terminal.ts";
import { atto, caps, PASSPHRASE, startWallet } from "../support/wallet.ts";

const test = (name, fn) => Deno.test({ name, ignore: skipTerminal, fn });
const PROOF = [/Owner's passphrase/, PASSPHRASE];

/** Runs a command in a terminal with its JSON sent to a file, as a script that sets a service up would. */
async function captured(wallet, args, steps) {
  const file = `${wallet.home}/result.json`;
  const screen = await converse(inShell(wallet.server(...args, "--json"), `"$@" > ${file}`), steps);
  return { screen, result: JSON.parse(Deno.readTextFileSync(file)).result };
}

test("the owner adds an agent, replaces its token and removes it, and nobody else can", async () => {
  await using wallet = await startWallet({ grant: { policy: caps(10, 25) } });
  await protect(wallet.owner, PASSPHRASE);
  const add = ["agents", "add", " Research", "--access", "spend", "--per-payment", "12", "--daily", "5"];
  const added = await captured(wallet, add, [YES, PROOF]);
  assert.match(added.screen, /Limits of +the agent research[^]*still hold\.\s+Per\s+payment:\s+10\s+ATTO\.\s+`/);
  assert.doesNotMatch(added.screen, /unbounded/);
  assert.deepEqual(Object.keys(added.result), ["name", "token"]);
  assert.equal(await agentOfToken(wallet.vault, added.result.token), "research");
  await converse(wallet.server(...add), [], { fails: "AGENT_EXISTS" });

  for (const verb of ["add", "token", "remove"]) {
    const { json } = await runPiped(wallet.server("agents", verb, "research", "--json"));
    assert.equal(json.error.code, "TERMINAL_REQUIRED");
  }
  const listed = await runPiped(wallet.server("agents", "list", "--json"));
  const facts = listed.json.result.agents.map(({ name, hasToken, perRequest }) => [name, hasToken, perRequest.amount]);
  assert.deepEqual(facts, [["default", false, "10"], ["research", true, "10"]]);
  assert.doesNotMatch(listed.stdout, /tokenHash|atto_/);

  const { result } = await captured(wallet, ["agents", "token", "research"], [YES, PROOF]);
  assert.equal(await agentOfToken(wallet.vault, added.result.token), null);
  assert.equal(await agentOfToken(wallet.vault, result.token), "research");
  await converse(wallet.server("agents", "remove", "default"), [], { fails: "cannot be removed" });
  await converse(wallet.server("agents", "remove", "research"), [YES]);
  assert.equal(await agentOfToken(wallet.vault, result.token), null);
  await converse(wallet.server("agents", "token", "research"), [], { fails: "AGENT_NOT_FOUND" });
});

test("--agent changes and shows one agent's limits, and says what keeps it from spending", async () => {
  await using wallet = await startWallet({ grant: { policy: caps(10, 25) } });
  assert.match(await converse(wallet.server("agents", "add", "shop"), [YES]), /limits set --agent shop --access spend/);
  await addAgent(wallet.owner, "other", { access: "spend" });
  const set = ["limits", "set", "--agent", "shop", "--access", "spend", "--daily", "3", "--budget", "ads=2"];
  await converse(wallet.server(...set), [YES]);
  const left = async (...flags) => {
    const { rolling, budgets } = (await runPiped(wallet.server("limits", "status", ...flags, "--json"))).json.result;
    return [rolling.map(({ remainingRaw }) => BigInt(remainingRaw)), budgets.map(({ name }) => name)];
  };
  assert.deepEqual(await left("--agent", "shop"), [[atto(3), atto(25)], ["ads"]]);
  assert.deepEqual(await left("--agent", "other"), [[atto(25)], []]);
  assert.deepEqual(await left(), [[atto(25)], []]);
  assert.match(await converse(wallet.server("limits", "status")), /shop::ads/);
  assert.match(await converse(wallet.server("limits", "status", "--agent", "shop")), /24 hours +shop +3 ATTO/);
  await converse(wallet.server("limits", "set", "--agent", "shpo", "--daily", "1"), [], { fails: "AGENT_NOT_FOUND" });
  await converse(wallet.server("journal", "list", "--agent", "shpo"), [], { fails: "AGENT_NOT_FOUND" });
});

test("the owner reads every agent's records by name, and a script reads only the default agent's", async () => {
  await using wallet = await startWallet({ funds: { 0: 50 } });
  await addAgent(wallet.owner, "research", { access: "spend", askAbove: inAtto(5) });
  const [research, usual] = [await wallet.agent({ args: ["--agent", "research"] }), await wallet.agent()];
  await research.ok("send", payment("payment-1", 2, { reason: "a secret report" }));
  await usual.ok("send", payment("payment-1", 3));
  await research.fails("APPROVAL_REQUIRED", "send", payment("large", 6));
  const onTerminal = (...args) => converse(wallet.server(...args));

  assert.match(
    await onTerminal("journal", "list"),
    /3 ATTO .* payment-1\n.*research +published +2 ATTO .*research::payment-1/,
  );
  assert.match(await onTerminal("journal", "show", "research::pay"), /By +research[^]*a secret report/);
  assert.match(await onTerminal("journal", "show", "pay", "--agent", "research"), /Request ID +payment-1[^]*2 ATTO/);
  assert.match(await onTerminal("audit", "list", "--kind", "payment"), /payment\.signed +agent +research/);
  assert.match(await converse(wallet.server("approve", "research::large"), [YES]), /Agent +research\nAmount +6 ATTO/);
  assert.doesNotMatch(await onTerminal("call", "journal_list"), /research/);

  const path = `${wallet.home}/statement.csv`;
  await onTerminal("export", "--to", path);
  assert.match(Deno.readTextFileSync(path), /,agent,[^]*a secret report.*,research,.*\r\n.*,default,/);
  for (const args of [["journal", "list"], ["audit", "list"], ["export"], ["limits", "status"], ["agents", "list"]]) {
    const { code, stdout } = await runPiped(wallet.server(...args, "--json"));
    assert.equal(code, 0, stdout);
    assert.doesNotMatch(stdout, /secret report|research::/);
  }
});

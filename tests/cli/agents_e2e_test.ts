import assert from "node:assert/strict";
import { addAgent, agentOfToken } from "../../lib/vault/profile/agents.ts";
import { protect } from "../../lib/vault/profile/controls.ts";
import { converse, inShell, YES } from "../support/owner.ts";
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
  await converse(wallet.server("limits", "set", "--agent", "shpo", "--daily", "1"), [], { fails: "AGENT_NOT_FOUND" });
  await converse(wallet.server("journal", "list", "--agent", "shpo"), [], { fails: "AGENT_NOT_FOUND" });
});

// Beside the official @attocash/commons-* packages, an empty server and a bare request, all in this run.
// The official wallet is called in-process and keeps no journal and no limits; ours is called through MCP with both.

import * as core from "@attocash/commons-core";
import { AttoNodeClientAsyncBuilder } from "@attocash/commons-node-remote";
import { AttoWalletAsyncBuilder } from "@attocash/commons-wallet";
import { AttoWorkerAsyncBuilder } from "@attocash/commons-worker-remote";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { table } from "../../lib/cli/layout.ts";
import { parseAddress, toAddress } from "../../lib/protocol/address.ts";
import { workOrderOf } from "../../lib/protocol/block.ts";
import { stringifyExactJson } from "../../lib/protocol/exact_json.ts";
import { derivePrivateKey, publicKeyOf } from "../../lib/protocol/keys.ts";
import { headOf, sendBlock } from "../../lib/protocol/next_block.ts";
import { signBlock, transactionJson } from "../../lib/protocol/transaction.ts";
import { findWork } from "../../lib/work/kernel.ts";
import { receiveElsewhere } from "../../tests/support/other_wallet.ts";
import { atto, keyAt, PHRASE, SEED, startAgent, stranger } from "../../tests/support/wallet.ts";
import {
  figure,
  newPayment,
  residentMib,
  type Rig,
  sleep,
  startRig,
  time,
  type Timing,
  unscanned,
  untilWorkReady,
} from "./rig.ts";
import { timeStart } from "./start.ts";

const RUNS = 41;
/** The official wallet and the bare request use accounts of their own. */
const [OFFICIAL, BARE] = [7, 8];

const seed = await (await core.AttoMnemonic.fromPhrase(PHRASE)).toSeedAsync();
const cell = ({ ms, requests }: Timing) => `${figure(ms)} ms${requests > 0 ? `, ${requests} req` : ""}`;
const row = (
  what: string,
  ours: Timing,
  peer: string,
  theirs: Timing,
) => [what, cell(ours), peer, cell(theirs), `${figure(theirs.ms / ours.ms)}x`];

async function nextSend({ node }: Rig, index: number) {
  const { lastTransactionHash } = (await node.ledger.account(keyAt(index)))!;
  const head = headOf((await node.ledger.transaction(lastTransactionHash))!.block);
  return sendBlock({ network: "LOCAL", publicKey: keyAt(index), head }, parseAddress(stranger()), 1n, Date.now());
}

async function primitives(rig: Rig): Promise<string[][]> {
  let index = 0;
  const many = (action: () => unknown) => time(rig.node, 201, async () => await action());
  const derive = [
    await many(() => toAddress(publicKeyOf(derivePrivateKey(SEED, ++index)))),
    await many(async () => (await (await seed.toPrivateKey(core.toAttoIndex(++index))).toSigner()).address.value),
  ] as const;
  const block = await nextSend(rig, 0);
  const privateKey = derivePrivateKey(SEED, 0);
  // An official block remembers its hash, so each run needs a new one.
  const theirBlock = () => core.AttoBlock.fromJson(stringifyExactJson(block));
  const signer = await (await seed.toPrivateKey(core.toAttoIndex(0))).toSigner();
  const sign = [
    await many(() => signBlock(block, privateKey, "")),
    await time(rig.node, 201, (fresh) => signer.signBlock(fresh), theirBlock),
  ] as const;
  return [
    row("Derive an address, in-process", derive[0], "commons-core", derive[1]),
    row("Hash and sign a block, in-process", sign[0], "commons-core", sign[1]),
  ];
}

/** The official wallet, with a funded account of its own. */
export async function openOfficial({ node }: Rig) {
  await receiveElsewhere(node.ledger, OFFICIAL, atto(100));
  const worker = new AttoWorkerAsyncBuilder(node.url).cached(true).build();
  const official = new AttoWalletAsyncBuilder(new AttoNodeClientAsyncBuilder(node.url).build(), worker)
    .signerProviderSeed(seed).build();
  await official.openAccount(core.toAttoIndex(OFFICIAL));
  const theirSend = () =>
    official.sendByIndex(
      core.toAttoIndex(OFFICIAL),
      core.AttoAddress.parse(stranger()),
      core.AttoAmount.from(core.AttoUnit.ATTO, "0.01"),
    );
  return { official, theirSend };
}

async function payments(latencyMs: number): Promise<string[][]> {
  await using rig = await startRig({ latencyMs });
  const { node } = rig;
  const agent = await rig.agent();
  await receiveElsewhere(node.ledger, BARE, atto(100));
  const { official, theirSend } = await openOfficial(rig);
  const runs = latencyMs > 0 ? 11 : RUNS;
  // Both sides find the next block's work between payments.
  const rest = () => sleep(latencyMs + 30);
  const ourSend = () => agent.ok("send", newPayment());
  const send = await time(node, runs, ourSend, () => untilWorkReady(agent));
  const twenty = (pay: () => Promise<unknown>) =>
    time(node, 3, () => Promise.all(Array.from({ length: 20 }, pay)), rest);
  const pend = (index: number) => node.ledger.faucet(keyAt(index), atto(1)).finally(rest);
  const theirReceivable = async () => {
    await pend(OFFICIAL);
    return core.AttoReceivable.fromJson(stringifyExactJson((await node.ledger.receivables(keyAt(OFFICIAL)))[0]));
  };
  const signed = async () => {
    const block = await nextSend(rig, BARE);
    return transactionJson(signBlock(block, derivePrivateKey(SEED, BARE), findWork(workOrderOf(block))));
  };
  const publish = async (body: string) =>
    await (await fetch(`${node.url}/transactions`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body,
    })).text();
  const listed = async () => {
    await pend(0);
    return (await agent.ok("receivables_list", { limit: 1 })).items[0].hash;
  };
  const ourReceive = (hash: string) => agent.ok("receive", { hash });
  const theirReceive = await time(node, runs, (receivable) => official.receive(receivable), theirReceivable);
  const at = `, node at ${latencyMs} ms`;
  const rows = [
    row(`Send${at}`, send, "commons-wallet", await time(node, runs, theirSend, rest)),
    row(`Send${at}`, send, "bare publish", await time(node, runs, publish, signed)),
    row(`20 sends at once${at}`, await twenty(ourSend), "commons-wallet", await twenty(theirSend)),
    row(`Receive a listed payment${at}`, await time(node, runs, ourReceive, listed), "commons-wallet", theirReceive),
    row(
      `Look up and receive${at}`,
      await time(node, runs, ourReceive, () => pend(0)),
      "commons-wallet, no look-up",
      theirReceive,
    ),
  ];
  official.close();
  return rows;
}

async function floor(rig: Rig): Promise<string[][]> {
  const args = ["run", "--quiet", "-ER", fileURLToPath(new URL("./empty_server.ts", import.meta.url))];
  const empty = { command: Deno.execPath(), args, env: rig.env };
  const started = async (server: typeof empty) => ({ ms: await timeStart(server), requests: 0 });
  const peer = "empty server, from source";
  const start = row("Start to tools/list", await started(rig.server()), peer, await started(empty));
  await using theirs = unscanned(await startAgent(empty));
  await using ours = await rig.agent();
  await sleep(3000);
  const memory = [ours, theirs].map(residentMib) as [number, number];
  const page = join(rig.home, "page.json");
  Deno.writeTextFileSync(page, JSON.stringify(await ours.ok("journal_list", { limit: 50 })));
  await using echo = unscanned(await startAgent({ ...empty, args: [...args, page] }));
  const list = [
    await time(rig.node, RUNS, () => ours.ok("journal_list", { limit: 50 })),
    await time(rig.node, RUNS, () => echo.ok("nothing")),
  ] as const;
  return [
    start,
    row("A page of 50 payments", list[0], "empty server, the same bytes", list[1]),
    ["Idle memory", `${figure(memory[0])} MiB`, peer, `${figure(memory[1])} MiB`, `${figure(memory[1] / memory[0])}x`],
    row(
      "A call (terms_get)",
      await time(rig.node, RUNS, () => ours.ok("terms_get")),
      peer,
      await time(rig.node, RUNS, () => theirs.ok("nothing")),
    ),
  ];
}

export async function benchPeers(): Promise<void> {
  await using rig = await startRig({ payments: 1000 });
  const rows = [...await primitives(rig), ...await payments(0), ...await payments(50), ...await floor(rig)];
  console.log(table(rows, { header: ["", "Ours", "Beside", "Theirs", "Theirs ÷ ours"], right: [1, 3, 4] }));
}

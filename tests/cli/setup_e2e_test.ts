import assert from "node:assert/strict";
import { join } from "node:path";
import { toAddress } from "../../lib/protocol/address.ts";
import { currentProfile } from "../../lib/vault/context.ts";
import { converse, emptyHome, inAtto, inShell, payment, phraseOn, profileIn, YES } from "../support/owner.ts";
import { receiveElsewhere } from "../support/other_wallet.ts";
import { scanScreen } from "../support/qr.ts";
import { skipTerminal } from "../support/terminal.ts";
import { startTestNode } from "../support/test_node.ts";
import { atto, caps, PASSPHRASE, PHRASE, program, startAgent, startWallet, stranger } from "../support/wallet.ts";

const test = (name, fn) => Deno.test({ name, ignore: skipTerminal, fn });
const DEDICATED = [/Which wallet should/];
const KEEP_POOL = [/Which accounts pay/];
const NO_PASSPHRASE = [/Set an owner's passphrase/, ["Down"]];
const NO_PHONE = [/Be told on your phone/];
const NO_CLIENT = [/Add this wallet to an MCP client/];
const onNode = ({ url }) => ["--network", "local", "--node-url", url, "--worker-url", url];

test("setup imports, recovers and limits a wallet, and its entry starts a server that pays", async () => {
  await using node = await startTestNode();
  using home = emptyHome({ ATTO_PROJECTIONS_URL: node.url });
  await receiveElsewhere(node.ledger, 3, atto(20));
  const friend = stranger();
  await converse(inShell(home.server("setup", "--store", "file", ...onNode(node)), '"$@" > "$HOME/entry.json"'), [
    DEDICATED,
    [/no wallet here yet/, ["Down"]],
    [/0 of 24/, PHRASE],
    [/Look for the addresses/],
    [/Which accounts pay/, ["Down"]],
    [/Indexes, such as/, "0, 3"],
    [/merge their funds/],
    [/What may an agent do/, ["Down"]],
    [/most in one payment/, "0"],
    [/more than zero/, ["BSpace", "5"]],
    [/most in any 24 hours/, "8"],
    [/Narrow it further/, ["Down"]],
    [/Ask me before paying more/, "2"],
    [/Addresses that may be paid/, friend.toUpperCase()],
    [/End access after/],
    [/Where can you approve/, ["Down"]],
    YES,
    [/Set an owner's passphrase/],
    [/New owner's passphrase/, PASSPHRASE],
    [/Type it again/, PASSPHRASE],
    NO_PHONE,
    NO_CLIENT,
  ]);
  const { command, args, env } = JSON.parse(Deno.readTextFileSync(join(home.home, "entry.json"))).mcpServers.atto;
  assert.deepEqual(args.slice(-2), ["--data-dir", home.directory]);
  await using agent = await startAgent({ command, args, env: { ...home.env, ATTO_PASSPHRASE_FILE: "", ...env } });
  const limits = await agent.ok("limits_get");
  assert.deepEqual([limits.policy, limits.askAbove, limits.recipientAllowlist], [caps(5, 8), inAtto(2), [friend]]);
  assert.equal(limits.confirmInClient, true);
  assert.equal(Math.round((limits.accessExpiresAt - Date.now()) / 86_400_000), 30);
  assert.equal((await agent.ok("send", payment("a", 2, { destination: friend }))).index, 3);
  assert.ok((await agent.ok("address_list")).addresses.find(({ index }) => index === 3).active);
  assert.ok((await profileIn(home.directory)).flags.ownerPassphraseHash);
});

test("setup's defaults make a read-only wallet, with no request and no silent change of store", async () => {
  await using node = await startTestNode();
  using home = emptyHome({ DBUS_SESSION_BUS_ADDRESS: "unix:path=/nonexistent/bus" });
  const refused = [[/Where should its key/], [/keychain is unavailable[^]*Where should its key/, ["Down"]]];
  const screen = await converse(home.server("setup", ...onNode(node)), [
    DEDICATED,
    [/no wallet here yet/],
    ...Deno.build.os === "linux" ? refused : [[/Where should its key/, ["Down"]]],
    KEEP_POOL,
    [/What may an agent do/],
    NO_PASSPHRASE,
    NO_PHONE,
    NO_CLIENT,
  ]);
  assert.equal(phraseOn(screen).split(" ").length, 24);
  const { wallet, grant } = await profileIn(home.directory);
  assert.equal(scanScreen(screen.slice(screen.indexOf("To fund the wallet"))), toAddress(wallet.publicKey));
  assert.deepEqual([wallet.store, grant.access, node.requests], ["file", "read-only", []]);
});

test("setup keeps a wallet and its limits, and backing out changes nothing", async () => {
  await using wallet = await startWallet({ grant: { policy: caps(1, 2) } });
  const before = await currentProfile(wallet.vault);
  const lower = [DEDICATED, KEEP_POOL, [/What may an agent do/, ["Down"]], [YES[0], "y"]];
  await converse(wallet.server("setup"), lower, { fails: "CANCELLED" });
  assert.deepEqual(await currentProfile(wallet.vault), before);
  await converse(wallet.server("setup"), [
    DEDICATED,
    KEEP_POOL,
    [/Keep its spend/],
    NO_PASSPHRASE,
    NO_PHONE,
    NO_CLIENT,
  ]);
  const after = await currentProfile(wallet.vault);
  assert.deepEqual([after.wallet, after.grant], [before.wallet, before.grant]);
});

test("the CLI's directory is never taken for a dedicated wallet", async () => {
  using home = emptyHome();
  const cli = join(
    home.home,
    Deno.build.os === "darwin" ? "Library/Application Support/Atto CLI" : ".local/share/atto-cli",
  );
  await converse({ ...program("--data-dir", cli, "setup"), env: home.env }, [DEDICATED], { fails: "PROFILE_CONFLICT" });
  const steps = [
    [DEDICATED[0], ["Down"]],
    [/no wallet here/],
    KEEP_POOL,
    [/What may an/],
    NO_PASSPHRASE,
    NO_PHONE,
    NO_CLIENT,
  ];
  assert.ok((await converse(home.server("setup", "--store", "file"), steps)).includes(`"${cli}"`));
  assert.equal((await profileIn(cli)).wallet.store, "file");
});

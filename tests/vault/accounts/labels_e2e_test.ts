import assert from "node:assert/strict";
import { join } from "node:path";
import { readLabelFile } from "../../../lib/cli/spreadsheets/label_file.ts";
import { listLabels, setLabel } from "../../../lib/vault/accounts/labels.ts";
import { applySettings } from "../../../lib/vault/profile/change_settings.ts";
import { reading, writing } from "../../../lib/vault/context.ts";
import { runInTerminal, runPiped, skipTerminal } from "../../support/terminal.ts";
import { addressAt, startWallet, temporaryHome } from "../../support/wallet.ts";

// Not random: a search also looks in addresses, and one could spell the word.
const [A, B, C] = [101, 102, 103].map(addressAt);
const saved = async (wallet) => (await reading(wallet.owner, listLabels)).map(Object.values);

function fileWith({ home }, content) {
  const path = join(home, `${crypto.randomUUID()}.csv`);
  Deno.writeFileSync(path, typeof content === "string" ? new TextEncoder().encode(content) : content);
  return path;
}

Deno.test("an address has one label and a label one address, however the name is spelt", async () => {
  await using wallet = await startWallet({ grant: { access: "read-only" } });
  const agent = await wallet.agent();
  const listed = async (input) => (await agent.ok("labels_list", input)).items.map(({ address }) => address);
  const globalDirectory = { network: "LIVE", applicable: false };
  assert.deepEqual(await agent.ok("labels_list", { all: true, refresh: true }), {
    network: "LOCAL",
    items: [],
    addressLabels: {},
    globalDirectory,
  });
  assert.deepEqual(
    await agent.ok("labels_set", { address: ` ${A.slice(7).toUpperCase()} `, label: "  Straße Café " }),
    {
      network: "LOCAL",
      address: A,
      label: "Straße Café",
      addressLabels: { [A]: { personal: { source: "personal", label: "Straße Café" }, global: [], payoutFor: [] } },
      globalDirectory,
    },
  );
  for (const label of ["STRASSE CAFÉ", "straße cafe\u0301", "Ｓｔｒａßｅ\u00a0Café"]) {
    await agent.fails("LABEL_EXISTS", "labels_set", { address: B, label });
  }
  for (const label of [" ", "a\tb", "a\nb", "Stra\u034fße Café", "a\u200db", "\u202ea", "\u3164", "x".repeat(129)]) {
    await agent.fails("INVALID_INPUT", "labels_set", { address: B, label });
  }
  await agent.ok("labels_set", { address: B, label: "🌱".repeat(128) });
  assert.equal((await agent.ok("labels_set", { index: 0, label: "Mine" })).address, addressAt(0));
  await agent.ok("labels_set", { address: A, label: "Bakery" });
  assert.deepEqual(await listed(), [B, addressAt(0), A]);
  assert.deepEqual([await listed({ search: " AKER " }), await listed({ search: B.slice(20, 40) })], [[A], [B]]);
  assert.equal((await agent.ok("labels_get", { index: 0 })).addressLabels[addressAt(0)].personal.label, "Mine");
  assert.equal((await agent.ok("address_list")).addressLabels[addressAt(0)].personal.label, "Mine");

  for (const _ of [1, 2]) assert.equal((await agent.ok("labels_remove", { address: B })).removed, true);
  assert.deepEqual((await agent.ok("labels_get", { address: B })).addressLabels, {
    [B]: { global: [], payoutFor: [] },
  });
  for (const tool of ["labels_get", "labels_remove"]) {
    await agent.fails("INVALID_INPUT", tool, {});
    await agent.fails("INVALID_INPUT", tool, { address: A, index: 0 });
    await agent.fails("ADDRESS_NOT_DERIVED", tool, { index: 5 });
    await agent.fails("INVALID_ADDRESS", tool, { address: "Bakery" });
  }
  assert.deepEqual(wallet.node.requests, []);
  await applySettings(wallet.owner, { network: "DEV" });
  assert.deepEqual(await listed(), []);
});

Deno.test("the owner's labels are the owner's, and a paid name takes spend access to move", async () => {
  await using wallet = await startWallet({ funds: { 0: 10 } });
  await writing(wallet.owner, (tx) => setLabel(tx, A, "Landlord"));
  const agent = await wallet.agent({ era: "2026-07-28" });
  await agent.fails("LABEL_PROTECTED", "labels_set", { address: A, label: "Old landlord" });
  await agent.fails("LABEL_PROTECTED", "labels_remove", { address: A });
  await agent.fails("LABEL_EXISTS", "labels_set", { address: B, label: "landlord" });
  await agent.ok("labels_set", { address: A, label: "Landlord" });

  await agent.ok("labels_set", { address: B, label: "Café" });
  const payment = { destinationLabel: "CAFE\u0301", amount: "1", requestId: "a", metadata: { other: C } };
  await agent.fails("LABEL_NOT_FOUND", "send", { ...payment, destinationLabel: "Cafe" });
  const paid = await agent.ok("send", payment);
  assert.deepEqual(paid.destinationBinding, { network: "LOCAL", address: B, label: "Café" });
  assert.deepEqual(Object.keys(paid.addressLabels).sort(), [addressAt(0), B].sort());

  await wallet.allow({ access: "receive" });
  await agent.fails("LABEL_PROTECTED", "labels_set", { address: B, label: "Other" });
  await agent.fails("LABEL_PROTECTED", "labels_remove", { address: B });
  await wallet.allow({ access: "spend" });
  await agent.ok("labels_remove", { address: B });
  await wallet.allow({ access: "read-only" });
  await agent.fails("LABEL_PROTECTED", "labels_set", { address: C, label: "café" });
  await wallet.allow({ access: "spend" });
  await agent.ok("labels_set", { address: C, label: "café" });
  assert.equal((await agent.ok("send", payment)).hash, paid.hash);
  assert.deepEqual(await saved(wallet), [[A, "Landlord", "owner"], [C, "café", "agent"]]);
});

Deno.test("a label file reads the same however it was saved, or names the line that is wrong", () => {
  using home = temporaryHome();
  const read = (content) => readLabelFile(fileWith(home, content)).map(({ address, label }) => [address, label]);
  const sameFiles = [
    `address,label\n${A},Zoë\n${B},"Smith, John"`,
    `\uFEFFsep=;\r\nMy payees, 2027;;\r\n\r\n Name ;Notes;ADDRESS\r\nZoë ;"a\r\nb";${A.toUpperCase()}\r\n;;\r\nSmith, John;;${B}\r\n`,
    `Label\tAddress\rZoë\t${A.slice(7)}\rLabel\tAddress\rSmith, John\t${B}\rZoë\t${A}\r`,
    `${A},Zoë,\n${B},"Smith, John",\n`,
  ];
  for (const content of sameFiles) assert.deepEqual(read(content), [[A, "Zoë"], [B, "Smith, John"]]);

  const start = `address,label,notes\n${A},Zoë,"two\nlines"\n\n`;
  const wrongFiles = [
    [`${start}${B.slice(0, -2)},Bob`, /^Line 5: An address is/],
    [`${start}${B},`, /^Line 5: The label is empty/],
    [`${start}${B},a\u200db`, /^Line 5: The label has U\+200D/],
    [`${start}${B},ZOË`, /^Line 5: Line 2 gives this label/],
    [`${start}${A},Bob`, /^Line 5: Line 2 gives this address/],
    [`${start}${B},"Bob\n${C},Eve`, /^Line 5: A quoted cell/],
    [`address,label\n${B},Smith, John`, /^Line 2: There are more cells/],
    [Uint8Array.of(...new TextEncoder().encode(`address,label\n${A},Zo`), 0xeb), /^Line 2: .*CSV UTF-8/],
    [`address,label,Label\n${A},a,b`, /^Line 1: Two columns/],
    [`${A},a,b`, /no header/],
    [`address,label\n${`${A},a\n`.repeat(50_001)}`, /50000 labels/],
  ];
  for (const [content, message] of wrongFiles) assert.throws(() => read(content), { message });
});

Deno.test("off a terminal labels are imported with an agent's rights, all or none, and come back from an export", async () => {
  await using wallet = await startWallet();
  const run = (...args) => runPiped(wallet.server("labels", ...args));
  await writing(wallet.owner, (tx) => setLabel(tx, A, "Landlord"));
  const refused = await run("import", fileWith(wallet, `address,label\n${B},Bob\n${A},Other\n`), "--json");
  assert.deepEqual([refused.json.error.code, refused.json.error.details], ["LABEL_PROTECTED", { line: 3 }]);
  assert.deepEqual(await saved(wallet), [[A, "Landlord", "owner"]]);

  await run("import", fileWith(wallet, `address,label\n${B},=cmd()\n${C},007\n`));
  const path = join(wallet.home, "labels.csv");
  await run("export", "--to", path);
  assert.equal(Deno.readTextFileSync(path), `\uFEFFaddress,label\r\n${A},Landlord\r\n${B},'=cmd()\r\n${C},'007\r\n`);
  const before = await saved(wallet);
  const swapped = await run("import", fileWith(wallet, `address,label\n${B},007\n${C},=cmd()\n`), "--json");
  assert.deepEqual(swapped.json.result, { network: "LOCAL", added: 0, renamed: 2, unchanged: 0 });
  assert.match((await run("import", path)).stdout, /0 added, 2 renamed, 1 unchanged/);
  assert.deepEqual(await saved(wallet), before);
});

Deno.test("on a terminal an import shows the change and asks the owner", { ignore: skipTerminal }, async () => {
  await using wallet = await startWallet();
  await writing(wallet.owner, (tx) => setLabel(tx, A, "Landlord"));
  const command = wallet.server("labels", "import", fileWith(wallet, `address,label\n${A},Old landlord\n${B},Bob\n`));
  const expected = { y: [[A, "Landlord", "owner"]], yes: [[A, "Old landlord", "owner"], [B, "Bob", "owner"]] };
  for (const [answer, labels] of Object.entries(expected)) {
    await using terminal = await runInTerminal(command);
    await terminal.answer(new RegExp(`${A} +⟦Old landlord⟧ +was ⟦Landlord⟧[^]*Set 2 labels on LOCAL`), answer);
    assert.equal((await terminal.ended()).code, answer === "yes" ? 0 : 1);
    assert.deepEqual(await saved(wallet), labels);
  }
});

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { systemClock } from "../../lib/core/clock.ts";
import { LINK_LIFE_MS, Login } from "../../lib/dashboard/login.ts";
import { MAX_BODY_BYTES } from "../../lib/dashboard/server.ts";
import { currentProfile, writing } from "../../lib/vault/context.ts";
import { propose } from "../../lib/vault/grant/proposals.ts";
import { protect } from "../../lib/vault/profile/controls.ts";
import { runInTerminal, runPiped, skipTerminal } from "../support/terminal.ts";
import { caps, eventually, PASSPHRASE, startWallet } from "../support/wallet.ts";
import { LINK, redeem, runDashboard, send } from "./support.ts";

Deno.test("only the dashboard's own page, with its session, is answered", { ignore: skipTerminal }, async (t) => {
  await using wallet = await startWallet({ funds: { 0: 5 }, grant: { policy: caps(1, 2) } });
  await using terminal = await runDashboard(wallet.server("dashboard", "--no-open"));
  const { link } = terminal;
  const otherHost = `localhost:${new URL(link).port}`;
  const profile = () => currentProfile(wallet.vault);
  const responses = [];
  const expect = async (status, pending) => {
    responses.push(await pending);
    assert.equal(responses.at(-1).status, status);
  };

  await t.step("a refused request does not use up the link", async () => {
    await expect(403, send(link, { headers: { host: otherHost } }));
    await expect(403, send(link, { headers: { origin: wallet.node.url } }));
    await expect(403, send(link, { headers: { "sec-purpose": "prefetch" } }));
    await expect(403, send(link, { method: "HEAD" }));
    await expect(403, send(link.slice(0, -1)));
  });
  const { origin, opened, session, ask, view } = await redeem(link);

  await t.step("no session, another origin and another Host are refused", async () => {
    const ticket = link.split("/").at(-1);
    const changes = [
      { authorization: null },
      { authorization: `Bearer ${ticket}` },
      { origin: null },
      { origin: "null" },
      { origin: wallet.node.url },
      { host: otherHost },
      { host: otherHost, origin: `http://${otherHost}` },
    ];
    for (const change of changes) await expect(403, ask({ action: "freeze" }, change));
    for (const url of [link, origin, `${origin}/api`]) await expect(403, send(url));
    assert.equal((await profile()).flags.frozen, false);
    assert.ok(responses.every(({ text }) => !/data-session|atto:\/\/[a-z2-7]{61}/.test(text)));
  });

  await t.step("malformed and oversized requests are refused", async () => {
    for (const body of ["{", "null", { action: "reveal" }, { action: "approve" }]) await expect(400, ask(body));
    await expect(400, ask({ action: "unlock", passphrase: "x".repeat(9000) }));
    await expect(400, ask({ action: "reviewLimits", fields: { "allow-file": "list.txt" } }));
    await expect(413, ask("", { "content-length": `${MAX_BODY_BYTES + 1}` }));
    await expect(413, ask({ action: "freeze" }, { "transfer-encoding": "chunked" }));
  });

  // Before anything changes: each new receipt makes the dashboard look at the node again, two seconds later.
  await t.step("polling asks the node nothing while nothing changes", async () => {
    const poll = async () => (await ask({ action: "view", version: "stale" })).result.view;
    await eventually(async () => (await poll()).activity.length === 1 && (await poll()).health.last, 60_000);
    const asked = wallet.node.requests.length;
    for (let polls = 0; polls < 50; polls++) await poll();
    assert.equal(wallet.node.requests.length, asked);
  });

  await t.step("an approval names exactly what was shown, and unlimited spending wants the word", async () => {
    const proposed = async (policy) => {
      await writing(wallet.owner, (tx) => propose(tx, { policy }));
      return (await view()).waiting[0].digest;
    };
    const unlimited = { perRequest: null, rolling: [] };
    const [replaced, digest] = [await proposed(caps(2, 3)), await proposed(unlimited)];
    assert.equal((await ask({ action: "approve", digest: replaced, word: "unlimited" })).error.code, "PROPOSAL_STALE");
    for (const word of [undefined, "yes"]) await expect(400, ask({ action: "approve", digest, word }));
    assert.deepEqual((await profile()).grant.policy, caps(1, 2));
    await expect(200, ask({ action: "approve", digest, word: " Unlimited " }));
    assert.deepEqual((await profile()).grant.policy, unlimited);
  });

  await t.step("a port that is taken is refused by name", async () => {
    await using second = await runInTerminal(wallet.server("dashboard", "--no-open", "--port", new URL(link).port));
    assert.match((await second.ended()).screen, /Port \d+ is in use/);
  });

  await t.step("every response forbids framing and loading from elsewhere", () => {
    for (const { headers } of [opened, ...responses]) {
      assert.match(headers["content-security-policy"], /^default-src 'none';.*frame-ancestors 'none'/);
      assert.doesNotMatch(headers["content-security-policy"], /unsafe|\*|http/);
      assert.deepEqual([headers["x-frame-options"], headers["cache-control"]], ["DENY", "no-store"]);
    }
  });

  await t.step("an owner's passphrase set since the opening leaves only freezing, locking and rejecting", async () => {
    await protect(wallet.owner, PASSPHRASE);
    await expect(200, ask({ action: "freeze" }));
    assert.equal((await ask({ action: "unfreeze" })).error.code, "WRONG_PASSPHRASE");
    assert.equal((await profile()).flags.frozen, true);
  });

  await t.step("the profile, which is all that tools can read, holds neither the link nor the session", () => {
    const files = [...Deno.readDirSync(wallet.directory)].filter(({ isFile }) => isFile);
    const stored = files.map(({ name }) => Deno.readTextFileSync(join(wallet.directory, name))).join();
    assert.ok(stored.includes("proposal.approved"));
    for (const secret of [link.split("/").at(-1), session]) assert.ok(!stored.includes(secret));
  });
});

Deno.test("opening takes a terminal and the owner's passphrase, and the opener is not given the link", {
  ignore: skipTerminal,
}, async () => {
  await using wallet = await startWallet();
  const piped = await runPiped(wallet.server("--json", "dashboard", "--no-open"));
  assert.equal(piped.json.error.code, "TERMINAL_REQUIRED");

  await protect(wallet.owner, PASSPHRASE);
  await using refused = await runInTerminal(wallet.server("dashboard", "--no-open"));
  await refused.answer(/Owner's passphrase/, "not the passphrase");
  const { code, screen } = await refused.ended();
  assert.equal(code, 1);
  assert.doesNotMatch(screen, LINK);

  const record = join(wallet.home, "opened");
  const opener = `#!/bin/sh\necho "$@" > "$HOME/draft" && mv "$HOME/draft" "$HOME/opened"\n`;
  for (const name of ["xdg-open", "open"]) Deno.writeTextFileSync(join(wallet.home, name), opener, { mode: 0o700 });
  wallet.env.PATH = `${wallet.home}${delimiter}${wallet.env.PATH}`;
  await using terminal = await runInTerminal(wallet.server("dashboard"));
  await terminal.answer(/Owner's passphrase/, PASSPHRASE);
  const [link] = LINK.exec(await terminal.sees(LINK));
  await eventually(() => existsSync(record));
  const path = Deno.readTextFileSync(record).trim();
  assert.ok(Deno.readTextFileSync(path).includes(link));
  assert.deepEqual([path, dirname(path)].map((name) => Deno.statSync(name).mode & 0o077), [0, 0]);
  await redeem(link);
  assert.equal(existsSync(dirname(path)), false);
});

Deno.test("a link that is not used in time opens nothing", () => {
  let now = 0;
  const login = new Login({ ...systemClock, now: () => now });
  now = LINK_LIFE_MS;
  assert.deepEqual(login.redeem(login.ticket), { refusal: "expired" });
  assert.equal(login.admits("Bearer undefined"), false);
});

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { request } from "node:http";
import { delimiter, join } from "node:path";
import { assertNoSecrets } from "../support/secrets.ts";
import { runInTerminal, skipTerminal } from "../support/terminal.ts";

const CHROMIUM = (Deno.env.get("PATH") ?? "").split(delimiter).map((directory) => join(directory, "chromium"))
  .find(existsSync);
const FLAGS = [
  "--headless",
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  ...Deno.uid() === 0 ? ["--no-sandbox"] : [],
];
export const LINK = /http:\/\/127\.0\.0\.1:\d+\/open\/[0-9a-f]{48}/;

/** For a test's `ignore`. */
export const skipBrowser = skipTerminal || (!Deno.env.has("CI") && !CHROMIUM);

/** Runs the dashboard's command in a real terminal, and waits for its link. */
export async function runDashboard(command) {
  const terminal = await runInTerminal(command);
  try {
    return { ...terminal, link: LINK.exec(await terminal.sees(LINK))[0] };
  } catch (error) {
    await terminal[Symbol.asyncDispose]();
    throw error;
  }
}

/** Disposing of it checks that no page threw, broke its policy, was sent a secret or asked for anything elsewhere. */
export async function startBrowser() {
  assert.ok(CHROMIUM, "chromium is not on PATH");
  const { chromium } = await import("playwright-core");
  const browser = await chromium.launch({ executablePath: CHROMIUM, args: FLAGS });
  const [faults, received] = [[], []];
  return {
    async open(url, options = {}) {
      const page = await browser.newPage(options);
      page.setDefaultTimeout(60_000);
      page.on("pageerror", (error) => faults.push(error.message));
      page.on("console", (line) => /Content.Security.Policy|Trusted/i.test(line.text()) && faults.push(line.text()));
      page.on("request", (sent) => /^(http:\/\/127\.0\.0\.1:|data:|file:)/.test(sent.url()) || faults.push(sent.url()));
      page.on("response", (response) => response.text().then((text) => received.push(text), () => {}));
      await page.goto(url);
      return page;
    },
    async [Symbol.asyncDispose]() {
      await browser.close();
      assert.deepEqual(faults, []);
      assertNoSecrets(received.join("\n"), "what the browser received");
    },
  };
}

/** A request with any headers, Host included, which `fetch` would not send. */
export function send(url, { method = "GET", headers = {}, body } = {}) {
  return new Promise((resolve, reject) => {
    request(url, { method, headers, agent: false }, async (response) => {
      const text = (await response.toArray()).join("");
      resolve({ status: response.statusCode, headers: response.headers, text });
    }).on("error", reject).end(body);
  });
}

/** Uses the link as a browser would. `ask` then sends what the page sends, unless `changes` says otherwise. */
export async function redeem(link) {
  const { origin } = new URL(link);
  const opened = await send(link);
  const session = /data-session="(\w+)"/.exec(opened.text)[1];
  const ask = async (body, changes = {}) => {
    const headers = Object.entries({ origin, authorization: `Bearer ${session}`, ...changes });
    const response = await send(`${origin}/api`, {
      method: "POST",
      headers: Object.fromEntries(headers.filter(([, value]) => value !== null)),
      body: typeof body === "string" ? body : JSON.stringify(body),
    });
    return { ...response, ...JSON.parse(response.text) };
  };
  return { origin, opened, session, ask, view: async () => (await ask({ action: "view" })).result.view };
}

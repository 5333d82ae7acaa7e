// @ts-nocheck: tests carry no annotations, and typed scripts import this.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { request } from "node:http";
import { delimiter, join } from "node:path";
import { assertNoSecrets } from "../support/secrets.ts";
import { runInTerminal, skipTerminal } from "../support/terminal.ts";

const onPath = (name) =>
  (Deno.env.get("PATH") ?? "").split(delimiter).map((directory) => join(directory, name)).find(existsSync);
const CHROMIUM = onPath("chromium");
const FIREFOX = onPath("firefox-esr") ?? onPath("firefox");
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
export const skipFirefox = skipTerminal || (!Deno.env.has("CI") && !FIREFOX);

export const region = (page, name) => page.getByRole("region", { name });
export const button = (scope, name) => scope.getByRole("button", { name, exact: true });
export const sees = (scope, text) => scope.getByText(text).first().waitFor();

export async function openReview(page, text) {
  await button(page.getByRole("listitem").filter({ hasText: text }), "Review").click();
  return page.getByRole("dialog");
}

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

/**
 * The system's own Firefox, driven through WebDriver BiDi. Playwright sends a command that Firefox ESR lacks, so this
 * takes Puppeteer. The browser looks up no names, and so reaches only loopback.
 */
export async function startFirefox() {
  const { launch } = await import("puppeteer-core");
  const extraPrefsFirefox = { "network.dns.disabled": true };
  return await launch({ browser: "firefox", executablePath: FIREFOX, extraPrefsFirefox, timeout: 120_000 });
}

/** Lists what reaches past the window or its dialog, and each amount that is broken across lines. */
const LAYOUT_FAULTS = `[
  ...[document.documentElement, ...document.querySelectorAll("dialog, .card, dd")]
    .filter((box) => box.scrollWidth > box.clientWidth + 1).map((box) => "too wide: " + box.innerText.slice(0, 60)),
  ...[...document.querySelectorAll(".amount, .sum strong, .balance")]
    .filter((figure) => figure.offsetHeight > 1.9 * parseFloat(getComputedStyle(figure).fontSize))
    .map((figure) => "broken: " + figure.innerText),
]`;

/**
 * Checks the screen's layout at three widths, and its accessibility in light and dark. With DASHBOARD_SHOTS set to a
 * directory, it saves a picture at each width there.
 */
export async function inspect(page, name) {
  const shots = Deno.env.get("DASHBOARD_SHOTS");
  for (const width of [320, 390, 1280]) {
    await page.setViewportSize({ width, height: 1100 });
    const fullPage = await page.locator("dialog").count() === 0;
    if (shots) await page.screenshot({ path: join(shots, `${name}-${width}.png`), fullPage, caret: "initial" });
    assert.deepEqual(await page.evaluate(LAYOUT_FAULTS), [], `${name} at ${width} px`);
  }
  if (!await page.evaluate("'axe' in globalThis")) await page.evaluate((await import("axe-core")).default.source);
  for (const colorScheme of ["dark", "light"]) {
    await page.emulateMedia({ colorScheme });
    await page.evaluate("document.getAnimations().forEach((animation) => animation.finish())");
    const { violations } = await page.evaluate("axe.run({ resultTypes: ['violations'], preload: false })");
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    assert.deepEqual(serious.map(({ id, nodes }) => `${id}: ${nodes[0].html}`), [], `${name} in ${colorScheme}`);
  }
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

// Runs Chromium for one test file.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { after } from "node:test";
import { chromium } from "playwright-core";

/** @import { TestContext } from "node:test" */
/** @import { BrowserContextOptions, Locator, Page } from "playwright-core" */

/** @param {string} origin the only one that pages may reach */
export async function launch(origin) {
  const executablePath = process.env.CHROMIUM ?? process.env.PATH?.split(delimiter).map((dir) => join(dir, "chromium")).find(existsSync);
  assert.ok(executablePath, "install chromium on PATH, or set CHROMIUM to the browser's path");
  const browser = await chromium.launch({ executablePath, args: ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"] });
  after(() => browser.close());

  /**
   * Opens a blank tab. The test fails if it asks for another origin, throws,
   * breaks its Content-Security-Policy, or has a query string in a request.
   * @param {TestContext} t
   * @param {BrowserContextOptions} [options]
   */
  return async function newTab(t, options) {
    const context = await browser.newContext({ viewport: { width: 1280, height: 760 }, locale: "en-US", timezoneId: "UTC", ...options });
    context.setDefaultTimeout(15_000);
    /** @type {string[]} */
    const faults = [];
    await context.route(
      (url) => url.origin !== origin || url.search !== "",
      (route) => {
        faults.push(`requested ${route.request().url()}`);
        return route.abort();
      },
    );
    const page = await context.newPage();
    page.on("pageerror", (error) => faults.push(`threw ${error.stack}`));
    page.on("console", (message) => {
      if (/Content.Security.Policy|Trusted ?(Type|HTML)/i.test(message.text())) faults.push(message.text());
    });
    t.after(async () => {
      await context.close();
      assert.deepEqual(faults, []);
    });
    return page;
  };
}

/**
 * Waits until the matching elements have exactly these texts.
 * @param {Locator} locator
 * @param {string[]} expected
 */
export async function expectTexts(locator, expected) {
  const deadline = Date.now() + 15_000;
  while (String(await locator.allTextContents()) !== String(expected) && Date.now() < deadline) await locator.page().waitForTimeout(25);
  assert.deepEqual(await locator.allTextContents(), expected);
}

/**
 * Saves a picture of the page, if SCREENSHOTS names a folder.
 * @param {Page} page
 * @param {string} name
 */
export async function screenshot(page, name) {
  if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`) });
}

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { examples } from "../assets/examples.js";
import { launch, screenshot } from "./browser.js";
import { root, serve } from "./server.js";

/** @import { Page } from "playwright-core" */

const server = await serve();
const newTab = await launch(server.url);
const link = `${server.url}/graphiql#key=${server.demoKey}`;

/**
 * Runs the open tab, and waits for text in its result.
 * @param {Page} page
 * @param {string} text
 */
async function runAndSee(page, text) {
  await page.getByRole("button", { name: /^Execute query/ }).click();
  await page.getByLabel("Result Window").filter({ hasText: text }).waitFor();
}

/**
 * GraphiQL goes on sending the last tab's operation name for a moment after a change of tab.
 * @param {Page} page
 * @param {number} index
 */
async function openTab(page, index) {
  const tab = page.locator(".graphiql-tab-button").nth(index);
  const name = await tab.innerText();
  await tab.click();
  await page.waitForFunction((name) => localStorage.getItem("graphiql:operationName") === name, name);
}

test("the link opens on examples that run, with the schema's descriptions, and no internet", async (t) => {
  const page = await newTab(t);
  await server.untilSuggested(server.demoKey, "su");
  await server.untilSuggested(server.demoKey, "su", "suggestQueries");
  await page.goto(link);
  const results = ['"golden hour"', '"new york"', '"findItems"', '"sunset beach"', '"street art"', '"state"', '"linkCount"'];
  assert.equal(results.length, examples.length);
  for (const [i, text] of results.entries()) {
    if (i > 0) await openTab(page, i);
    await runAndSee(page, text);
    assert.doesNotMatch(await page.getByLabel("Result Window").innerText(), /"errors"/);
    if (i === 1) await screenshot(page, "graphiql");
  }

  await page.getByRole("button", { name: /Show Documentation Explorer/ }).click();
  await page.getByRole("link", { name: "Query", exact: true }).click();
  await page.getByRole("link", { name: "suggestTags" }).click();
  assert.notEqual(await page.locator(".graphiql-doc-explorer .graphiql-markdown-description").first().innerText(), "");

  assert.equal(page.url(), `${server.url}/graphiql`);
  assert.ok(!(await page.evaluate(() => JSON.stringify(localStorage))).includes(server.demoKey), "the key was saved to disk");
});

test("without a key it says how to give one, and takes it from the address", async (t) => {
  const page = await newTab(t);
  await page.goto(`${server.url}/graphiql`);
  const hint = page.getByText("No API key yet");
  await hint.waitFor();
  await runAndSee(page, "UNAUTHENTICATED");
  await screenshot(page, "graphiql-no-key");
  await Promise.all([page.waitForEvent("load"), page.goto(link)]);
  await runAndSee(page, '"golden hour"');
  assert.equal(await hint.count(), 0);
});

test("the link also works in a build without the bundle", async (t) => {
  const folder = await mkdtemp(join(tmpdir(), "tagwell-overlay-"));
  t.after(() => rm(folder, { recursive: true }));
  const overlay = join(folder, "overlay.json");
  await writeFile(overlay, JSON.stringify({ Replace: { "web/assets/bundle/graphiql.js": "" } }));
  const { stdout } = await promisify(execFile)("go", ["run", "-overlay", overlay, "./web/e2e/cdnpage"], { cwd: root });
  /** @type {{ Body: string, Header: Record<string, string> }} */
  const reply = JSON.parse(stdout);

  // The installed packages stand in for the CDN. The page's integrity hashes prove them the same.
  const page = await newTab(t);
  let fromCDN = 0;
  await page.route("https://cdn.jsdelivr.net/npm/**", (route) => {
    fromCDN++;
    const file = new URL(route.request().url()).pathname.replace(/^\/npm\/([^@]+)@[^/]+/, "$1");
    return route.fulfill({ path: join(root, "node_modules", file), headers: { "Access-Control-Allow-Origin": "*" } });
  });
  await page.route(`${server.url}/graphiql`, (route) => route.fulfill({ body: Buffer.from(reply.Body, "base64"), headers: reply.Header }));
  await page.goto(link);
  await runAndSee(page, '"golden hour"');
  assert.equal(fromCDN, 4);
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { expectTexts, launch, screenshot } from "./browser.js";
import { serve } from "./server.js";

/** @import { TestContext } from "node:test" */
/** @import { BrowserContextOptions, Page } from "playwright-core" */

const server = await serve();
const newTab = await launch(server.url);

/**
 * Opens a product that has tags, and waits until every panel is drawn.
 * @param {TestContext} t
 * @param {string} key
 * @param {BrowserContextOptions} [options]
 */
async function open(t, key, options) {
  const page = await newTab(t, options);
  await page.goto(`${server.url}/#key=${key}`);
  await page.getByLabel("Add a tag").waitFor();
  return page;
}

/**
 * Types each text, and presses each key that is given in angle brackets.
 * @param {Page} page
 * @param {string[]} strokes
 */
async function keys(page, ...strokes) {
  for (const stroke of strokes) {
    const key = stroke.match(/^<([\w+]+)>$/)?.[1];
    await (key ? page.keyboard.press(key) : page.keyboard.type(stroke));
  }
}

test("the demo shows its most used tags as bars, its synonyms, searches and quota use", async (t) => {
  await server.graphql(server.operatorToken, 'mutation { setQuota(productId: "demo", quota: { maxLinks: 20000 }) { id } }');
  /** @type {{ tags: { nodes: { name: string, itemCount: number }[] }, product: { linkCount: number } }} */
  const { tags, product } = await server.graphql(server.demoKey, "{ tags(first: 13) { nodes { name itemCount } } product { linkCount } }");
  await server.untilSuggested(server.demoKey, "su");
  await server.untilSuggested(server.demoKey, "su", "suggestQueries");
  const page = await open(t, server.demoKey);

  const bars = page.locator(".bars a");
  await expectTexts(bars, tags.nodes.map((tag) => `${tag.name} ${tag.itemCount}`));
  const share = await bars.last().evaluate((bar) => parseFloat(bar.style.getPropertyValue("--share")));
  assert.equal(share, (100 * tags.nodes[12].itemCount) / tags.nodes[0].itemCount);
  await page.locator("#synonym-list li", { hasText: "nyc → new york" }).waitFor();
  await page.getByText(`${product.linkCount.toLocaleString("en-US")} of 20,000`).waitFor();
  assert.equal(await page.getByRole("meter").getAttribute("value"), String(product.linkCount));
  assert.ok(!page.url().includes(server.demoKey), "the key is still in the address");

  await page.getByLabel("Start of a search").fill("sunset");
  await expectTexts(page.locator("#searches .name"), ["sunset beach", "sunset over the ocean"]);
  await page.getByLabel("Find a tag").fill("ny");
  await page.getByRole("option", { name: /^new york/ }).waitFor();
  await keys(page, "<ArrowDown>");
  await screenshot(page, "page");
});

test("a tag is found and an item edited by keyboard alone", async (t) => {
  const page = await open(t, server.demoKey);
  await server.untilSuggested(server.demoKey, "ny");
  const firstTitle = await page.locator("#tag-title").innerText();
  await keys(page, "/", "nyc");
  await expectTexts(page.locator("#find [role=option] .name"), ["new york for nyc"]);
  await keys(page, "<ArrowDown>", "<Enter>");
  await page.getByText("also found as nyc").waitFor();

  // Past the order and the related tags to the list, and down to its second row.
  const second = await page.locator("#items .item").nth(1).innerText();
  await keys(page, ...Array(2 + (await page.locator("#related a").count())).fill("<Tab>"), "<ArrowDown>", "<Enter>");
  await page.locator("#new-tag:focus").waitFor();
  assert.equal(await page.getByLabel("Item id").inputValue(), second);

  await keys(page, "  Zebra   CROSSING", "<Enter>");
  const inList = page.locator("#items li").nth(1).getByText("zebra crossing");
  await inList.waitFor();
  await page.getByText("Added zebra crossing.").waitFor();
  await keys(page, "<Shift+Tab>", "<Enter>");
  await inList.waitFor({ state: "detached" });
  /** @type {{ item: { tags: { name: string }[] } }} */
  const { item } = await server.graphql(server.demoKey, "query($id: ID!) { item(id: $id) { tags { name } } }", { id: second });
  await expectTexts(page.locator("#item-tags a"), item.tags.map((tag) => tag.name));

  await page.goBack();
  await page.goBack();
  await expectTexts(page.locator("#tag-title"), [firstTitle]);
});

test("scrolling loads every item once, in either order", async (t) => {
  const ids = Array.from({ length: 100 }, (_, i) => `photo-${i}`);
  const page = await open(t, await server.newProduct(Object.fromEntries(ids.map((id) => [id, ["sky"]]))));
  const items = page.locator("#items .item");
  assert.ok((await items.count()) < ids.length);
  for (let shown = await items.count(); shown < ids.length; shown = await items.count()) {
    await items.last().scrollIntoViewIfNeeded();
    await items.nth(shown).waitFor({ state: "attached" });
  }
  await page.getByText("End of the list.").waitFor();
  await expectTexts(items, ids.toReversed());
  await page.getByLabel("Order").selectOption("OLDEST");
  await expectTexts(items, ids.slice(0, 30));
});

test("a merge asks first, shows its progress, and leaves one tag and a synonym", async (t) => {
  const page = await open(t, await server.newProduct({ a: ["js"], b: ["js", "javascript"], c: ["javascript"] }));
  await page.getByLabel("Tag to merge").focus();
  await keys(page, "js", "<Tab>", "javascript", "<Enter>");
  await page.getByRole("dialog", { name: "Merge “js” into “javascript”?" }).waitFor();
  await screenshot(page, "confirm");
  await keys(page, "<Escape>");
  assert.equal(await page.getByRole("progressbar").count(), 0);

  await keys(page, "<Enter>", "<Enter>");
  await expectTexts(page.locator("#merges li"), ["js → javascript merged, 2 moved"]);
  assert.equal(await page.getByRole("progressbar").getAttribute("value"), "1");
  await expectTexts(page.locator(".bars a"), ["javascript 3"]);
  await expectTexts(page.locator("#items .item"), ["c", "b", "a"]);
  await screenshot(page, "merged");
  await page.getByRole("button", { name: "Remove the synonym js" }).click();
  await page.getByText("No synonyms yet.").waitFor();
});

test("names stay text wherever they are shown, and survive the address", async (t) => {
  const names = ["<b>bold</b> & <img src=x>", '12" vinyl', "5%25", "a&key=b#c", "c++", "w".repeat(200), "کتاب"];
  const id = "<i>1/2</i>";
  const key = await server.newProduct({ [id]: names });
  await server.untilSuggested(key, "<b");
  const page = await open(t, key, { viewport: { width: 390, height: 844 }, colorScheme: "dark" });
  await expectTexts(page.locator("#item-tags a"), names.toSorted());
  await expectTexts(page.locator("#items .item"), [id]);
  for (const name of names) {
    await page.locator(".bars").getByTitle(name, { exact: true }).click();
    await expectTexts(page.locator("#tag-title, #tag-summary"), [name, "1 item"]);
  }
  await page.getByLabel("Find a tag").fill("<b");
  await expectTexts(page.locator("#find [role=option] .name"), [names[0]]);
  assert.equal(await page.locator("b, i, main img").count(), 0);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390, "a long name widens the page");
  await screenshot(page, "phone");
});

test("without a right key it asks for one, and an empty product says how to begin", async (t) => {
  const page = await newTab(t);
  await page.goto(server.url);
  await page.locator("#key:focus").waitFor();
  await keys(page, "not-a-key", "<Enter>");
  await page.locator("#welcome .error", { hasText: /key/ }).waitFor();
  await screenshot(page, "no-key");

  await keys(page, await server.newProduct({}, { maxLinks: 1 }), "<Enter>");
  for (const text of ["No tags yet.", "No synonyms yet.", "None yet.", "0 of 1"]) await page.getByText(text).waitFor();
  await screenshot(page, "empty");
  await page.getByLabel("Item id").focus();
  await keys(page, "first", "<Enter>");
  await page.getByText("This item has no tags yet.").waitFor();
  await keys(page, "one", "<Enter>");
  await page.getByText("1 of 1").waitFor();
  await keys(page, "two", "<Enter>");
  await page.locator("#item .error", { hasText: /link/ }).waitFor();
  await expectTexts(page.locator("#item-tags a"), ["one"]);

  await page.getByRole("button", { name: "Forget key" }).click();
  await page.getByRole("heading", { name: "Open a product" }).waitFor();
});

test("a server that is away is reported, and the read can be tried again", async (t) => {
  const page = await open(t, await server.newProduct({ a: ["sea", "sky"], b: ["sky"] }));
  await page.route(server.endpoint, (route) => route.abort(), { times: 2 }); // the tag's summary and its first page
  await page.locator(".bars").getByTitle("sea").click();
  await page.locator("#tag .error", { hasText: "The server cannot be reached." }).waitFor();
  await screenshot(page, "away");
  await page.getByRole("button", { name: "Try again" }).click();
  await expectTexts(page.locator("#items .item"), ["a"]);
});

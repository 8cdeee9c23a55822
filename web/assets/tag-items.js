import { request } from "./api.js";
import { element, find, isolated, link } from "./dom.js";
import { Status } from "./status.js";

/** @import { Item, PageInfo } from "./api.js" */
/** @typedef {{ taggedAt: string, node: Item }} Edge */
/** @typedef {{ name: string, itemCount: number, synonyms: string[], related: { name: string }[] }} Summary */

const readSummary = `query TagSummary($name: String!) {
  tag(name: $name) { name itemCount synonyms related(first: 6) { name } }
}`;

const readPage = `query TagItems($name: String!, $order: Order, $after: String) {
  tag(name: $name) {
    items(first: 30, order: $order, after: $after) {
      edges { taggedAt node { id tags { name } } }
      pageInfo { hasNextPage endCursor }
    }
  }
}`;

const status = new Status("#tag");
const title = find("#tag-title", HTMLElement);
const summary = find("#tag-summary", HTMLElement);
const related = find("#related", HTMLElement);
const order = find("#order", HTMLSelectElement);
const scroller = find("#scroller", HTMLElement);
const list = find("#items", HTMLElement);
const more = find("#more-items", HTMLButtonElement);
const day = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

/** The open tag, under the server's name for it once that is known. */
let openTag = "";
/** @type {string | null} */
let cursor = null;
/** @type {Map<string, { row: HTMLElement, chips: HTMLElement }>} */
const rows = new Map();

// The button is the end of the list: it loads a page as it scrolls into view.
const endOfList = new IntersectionObserver(
  (entries) => {
    if (entries.some((entry) => entry.isIntersecting) && !more.hidden) loadMore();
  },
  { root: scroller, rootMargin: "400px" },
);
more.addEventListener("click", loadMore);
order.addEventListener("change", () => showTag());
status.say("Find a tag to see its items.");

/**
 * Lists a tag from its start, and returns the id of its first item.
 * @param {string} name by default the open tag
 */
export async function showTag(name = openTag) {
  if (!name) return;
  openTag = name;
  cursor = null;
  rows.clear();
  more.hidden = true;
  title.replaceChildren(isolated(name));
  for (const part of [summary, related, list]) part.replaceChildren();
  status.say("Loading…");
  await status.load(
    () => Promise.all([fetchSummary(), fetchPage()]),
    ([tag, page]) => {
      drawSummary(tag);
      append(page);
    },
  );
  return rows.keys().next().value;
}

/**
 * Brings the list up to date with an edited item, keeping the reader's place where it can.
 * @param {Item} item
 */
export async function itemChanged(item) {
  const listed = rows.get(item.id);
  const belongs = item.tags.some((tag) => tag.name === openTag);
  if (!listed) return belongs ? showTag() : undefined;
  if (belongs) return listed.chips.replaceChildren(...rowChips(item));
  listed.row.remove();
  list.querySelector("a")?.setAttribute("tabindex", "0");
  rows.delete(item.id);
  if (rows.size === 0) return showTag();
  const name = openTag;
  await status.attempt(async () => {
    const tag = await fetchSummary();
    if (name === openTag) drawSummary(tag);
  });
}

function loadMore() {
  endOfList.unobserve(more);
  return status.load(fetchPage, append);
}

async function fetchSummary() {
  /** @type {{ tag: Summary }} */
  const { tag } = await request(readSummary, { name: openTag });
  return tag;
}

async function fetchPage() {
  /** @type {{ tag: { items: { edges: Edge[], pageInfo: PageInfo } } }} */
  const { tag } = await request(readPage, { name: openTag, order: order.value, after: cursor });
  return tag.items;
}

/** @param {Summary} tag */
function drawSummary(tag) {
  openTag = tag.name;
  title.replaceChildren(isolated(tag.name));
  summary.replaceChildren(tag.itemCount === 1 ? "1 item" : `${tag.itemCount.toLocaleString()} items`);
  for (const [i, synonym] of tag.synonyms.entries()) summary.append(i ? ", " : " · also found as ", isolated(synonym));
  related.replaceChildren(...chips(tag.related));
  if (tag.related.length) related.prepend(element("span", { class: "note" }, "Often with"));
}

/** @param {{ edges: Edge[], pageInfo: PageInfo }} page */
function append({ edges, pageInfo }) {
  for (const { taggedAt, node } of edges) {
    if (rows.has(node.id)) continue; // untagged and tagged again while the list was open
    const tags = element("span", { class: "chips" }, ...rowChips(node));
    const time = element("time", { datetime: taggedAt, title: taggedAt }, day.format(new Date(taggedAt)));
    const opener = link("item", node.id, "item");
    opener.tabIndex = rows.size === 0 ? 0 : -1;
    const row = element("li", {}, opener, tags, time);
    rows.set(node.id, { row, chips: tags });
    list.append(row);
  }
  cursor = pageInfo.endCursor;
  more.hidden = !pageInfo.hasNextPage;
  endOfList.unobserve(more);
  if (pageInfo.hasNextPage) endOfList.observe(more);
  else status.say(rows.size ? "End of the list." : "No item has this tag.");
}

/** @param {{ name: string }[]} tags */
function chips(tags) {
  return tags.map(({ name }) => link("tag", name, name === openTag ? "chip current" : "chip"));
}

/** @param {Item} item */
function rowChips(item) {
  return chips(item.tags).map((chip) => Object.assign(chip, { tabIndex: -1 }));
}

// An endless list would trap the Tab key, so only its first row is a tab stop,
// and the arrow keys move between rows.
list.addEventListener("keydown", (event) => {
  const row = event.target instanceof Element ? event.target.closest("li") : null;
  const next = { ArrowDown: row?.nextElementSibling, ArrowUp: row?.previousElementSibling }[event.key];
  if (!next) return;
  event.preventDefault();
  next.querySelector("a")?.focus();
});

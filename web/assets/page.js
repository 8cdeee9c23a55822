// Starts the product page, and joins its panels to the URL and to each other.
import { request } from "./api.js";
import { find, onSubmit } from "./dom.js";
import { onItemEdited, showItem } from "./item-editor.js";
import { adoptKey, currentKey, fragment, replaceFragment, setKey } from "./key.js";
import { showQuota } from "./quota.js";
import { showSearches } from "./searches.js";
import { Status } from "./status.js";
import { onSynonymsChanged, showSynonyms } from "./synonyms.js";
import { itemChanged, showTag } from "./tag-items.js";
import { tagBox } from "./tagbox.js";
import { showTopTags } from "./top-tags.js";

const welcome = find("#welcome", HTMLElement);
const panels = find("#panels", HTMLElement);
const keyInput = find("#key", HTMLInputElement);
const findTag = tagBox("#find-tag");

/** The open tag and item. The fragment mirrors it, so that Back and bookmarks work. */
const view = new URLSearchParams();

/** @param {Record<string, string>} place */
function go(place) {
  history.pushState(null, "", `#${new URLSearchParams(place)}`);
  followFragment();
}

function followFragment() {
  if (panels.hidden) return;
  const wanted = fragment();
  const [tag, item] = [wanted.get("tag"), wanted.get("item")];
  // A link names one thing; an entry of the history names both.
  const followed = wanted.size === 1;
  if (tag && (followed || tag !== view.get("tag"))) showTag(tag);
  if (item && (followed || item !== view.get("item"))) showItem(item, followed);
  if (tag && followed) find("#tag-title", HTMLElement).focus();
  for (const [name, value] of wanted) view.set(name, value);
  replaceFragment(view);
}

async function openProduct() {
  /** @type {{ product: { id: string } }} */
  const { product } = await request("query Product { product { id } }");
  document.title = `${product.id} · Tagwell`;
  find("#product", HTMLElement).textContent = product.id;
  welcome.hidden = true;
  for (const part of ["#panels", "#product", "#find", "#forget-key"]) find(part, HTMLElement).hidden = false;

  const [mostUsed] = await Promise.all([showTopTags(), showQuota(), showSynonyms(), showSearches()]);
  if (view.size) return; // the visitor was quicker
  const tag = fragment().get("tag") ?? mostUsed;
  const newest = await showTag(tag);
  if (view.size) return;
  const item = fragment().get("item") ?? newest;
  if (tag) view.set("tag", tag);
  if (item) view.set("item", item);
  replaceFragment(view);
  if (item) await showItem(item, false);
}

async function start() {
  const status = new Status("#welcome");
  if (currentKey()) await openProduct().catch((error) => status.fail(error));
  if (!panels.hidden) return;
  welcome.hidden = false;
  keyInput.focus();
}

onSubmit("#key-form", () => {
  setKey(keyInput.value);
  keyInput.value = "";
  start();
});
onSubmit("#find", () => {
  go({ tag: findTag.value });
  findTag.value = "";
});
onSubmit("#item-form", () => go({ item: find("#item-id", HTMLInputElement).value }));
find("#forget-key", HTMLElement).addEventListener("click", () => {
  setKey("");
  replaceFragment(new URLSearchParams());
  location.reload();
});
onItemEdited((item) => Promise.all([itemChanged(item), showTopTags(), showQuota()]));
onSynonymsChanged(() => {
  const item = view.get("item");
  return Promise.all([showTag(), showTopTags(), showQuota(), item && showItem(item, false)]);
});
addEventListener("hashchange", () => (adoptKey() ? location.reload() : followFragment()));
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
  event.preventDefault();
  findTag.focus();
});

adoptKey();
start();

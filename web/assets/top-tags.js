import { request } from "./api.js";
import { element, figure, find, link } from "./dom.js";
import { Status } from "./status.js";

/** @typedef {{ name: string, itemCount: number }} Tag */

const status = new Status("#top-tags");
const bars = find("#top-tags ol", HTMLElement);

/** Draws the most used tags, and returns the name of the first. */
export async function showTopTags() {
  /** @type {string | undefined} */
  let first;
  /** @type {() => Promise<{ tags: { nodes: Tag[] } }>} */
  const read = () => request("query TopTags { tags(first: 13) { nodes { name itemCount } } }");
  await status.load(read, ({ tags: { nodes } }) => {
    first = nodes[0]?.name;
    const most = Math.max(...nodes.map((tag) => tag.itemCount));
    bars.replaceChildren(...nodes.map((tag) => bar(tag, most)));
    if (nodes.length === 0) status.say("No tags yet. Open any item id and add one, or load a file with ", element("code", {}, "tagwell import"), ".");
  });
  return first;
}

/**
 * @param {Tag} tag
 * @param {number} most
 */
function bar({ name, itemCount }, most) {
  const row = link("tag", name);
  row.append(" ", figure(itemCount));
  row.style.setProperty("--share", `${(100 * itemCount) / most}%`);
  return element("li", {}, row);
}

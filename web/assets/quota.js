import { request } from "./api.js";
import { element, find } from "./dom.js";
import { Status } from "./status.js";

/** @typedef {{ requestsPerSecond: number, maxLinks: number | null, maxTagsPerItem: number }} Quota */

const status = new Status("#quota");
const list = find("#quota dl", HTMLElement);

export function showQuota() {
  /** @type {() => Promise<{ product: { linkCount: number, quota: Quota } }>} */
  const read = () => request("query Quota { product { linkCount quota { requestsPerSecond maxLinks maxTagsPerItem } } }");
  return status.load(read, ({ product: { linkCount, quota } }) => {
    const used = linkCount.toLocaleString();
    list.replaceChildren(
      ...entry("Links", quota.maxLinks ? `${used} of ${quota.maxLinks.toLocaleString()}` : `${used}, no limit`),
      ...(quota.maxLinks ? [meter(linkCount, quota.maxLinks)] : []),
      ...entry("Requests", `${quota.requestsPerSecond.toLocaleString()} a second`),
      ...entry("Tags on an item", `up to ${quota.maxTagsPerItem.toLocaleString()}`),
    );
  });
}

/**
 * @param {string} term
 * @param {string} value
 */
function entry(term, value) {
  return [element("dt", {}, term), element("dd", {}, value)];
}

/**
 * @param {number} used
 * @param {number} limit
 */
function meter(used, limit) {
  const attributes = { value: `${used}`, max: `${limit}`, high: `${0.9 * limit}`, "aria-label": "Links used" };
  return element("dd", { class: "wide" }, element("meter", attributes));
}

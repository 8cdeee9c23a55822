// Readers who scroll far down the most used tags, and never see an item twice.
import { check } from "k6";
import { arrivals, correct, count, findKeys, pick, tagPage } from "./api.js";

const pages = count("PAGES", 200);

/** @type {import("k6/options").Options} */
export const options = {
  scenarios: { scroll: arrivals("scroll", count("RATE", 2), pages * 0.02) },
  thresholds: { ...correct, "http_req_duration{name:TagPage}": ["p(99)<50"] },
};

export const setup = findKeys;

/** @param {import("./api.js").Keys} keys */
export function scroll(keys) {
  const tag = pick(keys.tags.slice(0, 5));
  /** @type {string[]} */
  const seen = [];
  /** @type {string | null} */
  let after = null;
  for (let n = 0; n < pages; n++) {
    const page = tagPage(tag, after);
    if (!page) return;
    seen.push(...page.edges.map((edge) => edge.node.id));
    if (!page.pageInfo.hasNextPage) break;
    after = page.pageInfo.endCursor;
  }
  check(seen, { "no item comes twice": (ids) => new Set(ids).size === ids.length });
}

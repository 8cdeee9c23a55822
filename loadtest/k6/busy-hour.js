// The busy hour: 80% an item's tags, 10% tag pages, 5% suggestions, 5% writes.
import { arrivals, correct, count, findKeys, itemTags, pick, suggest, tagPage } from "./api.js";

const rate = count("RATE", 1000);

/** @type {import("k6/options").Options} */
export const options = {
  scenarios: {
    items: arrivals("readItem", rate * 0.8),
    pages: arrivals("readPage", rate * 0.1),
    suggestions: arrivals("readSuggestions", rate * 0.05),
    writes: arrivals("write", rate * 0.05),
  },
  thresholds: {
    ...correct,
    "http_req_duration{name:ItemTags}": ["p(99)<20"],
    "http_req_duration{name:TagPage}": ["p(99)<50"],
    "http_req_duration{name:Suggest}": ["p(99)<20"],
    "http_req_duration{name:Retag}": ["p(99)<50"],
  },
};

export const setup = findKeys;
export { write } from "./api.js";

/** @param {import("./api.js").Keys} keys */
export function readItem(keys) {
  itemTags(pick(keys.items));
}

/** @param {import("./api.js").Keys} keys */
export function readPage(keys) {
  tagPage(pick(keys.tags));
}

/** @param {import("./api.js").Keys} keys */
export function readSuggestions(keys) {
  suggest(pick(keys.tags).slice(0, pick([1, 2, 3])));
}

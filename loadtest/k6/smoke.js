// One of each request a second: is the gateway up, and right?
import { arrivals, correct, findKeys, itemTags, pick, suggest, tagPage, write } from "./api.js";

/** @type {import("k6/options").Options} */
export const options = {
  scenarios: { smoke: { ...arrivals("everything", 1), duration: __ENV.DURATION || "10s" } },
  thresholds: { ...correct, http_req_duration: ["p(99)<250"] },
};

export const setup = findKeys;

/** @param {import("./api.js").Keys} keys */
export function everything(keys) {
  itemTags(pick(keys.items));
  tagPage(pick(keys.tags));
  suggest(pick(keys.tags).slice(0, 2));
  write();
}

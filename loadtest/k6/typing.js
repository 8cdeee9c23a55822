// People who type a tag, with one request for each keystroke.
import { sleep } from "k6";
import { arrivals, correct, count, findKeys, pick, suggest } from "./api.js";

/** @type {import("k6/options").Options} */
export const options = {
  scenarios: { typing: arrivals("type", count("RATE", 100), 2) },
  thresholds: { ...correct, "http_req_duration{name:Suggest}": ["p(99)<20"] },
};

export const setup = findKeys;

/** @param {import("./api.js").Keys} keys */
export function type(keys) {
  const tag = pick(keys.tags);
  for (let typed = 1; typed <= tag.length; typed++) {
    suggest(tag.slice(0, typed));
    sleep(0.12);
  }
}

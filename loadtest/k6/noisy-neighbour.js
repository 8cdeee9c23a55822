// One product offers ten times its quota, while another must not notice.
import { check } from "k6";
import { Rate } from "k6/metrics";
import { arrivals, correct, count, findKeys, itemQuery, itemTags, pick, post, required } from "./api.js";

const accepted = new Rate("noisy_accepted");

/** @type {import("k6/options").Options} */
export const options = {
  scenarios: {
    quiet: arrivals("quiet", count("RATE", 200)),
    noisy: arrivals("noisy", 10 * count("NOISY_QUOTA", 100)),
  },
  thresholds: {
    ...correct,
    "http_req_duration{scenario:quiet}": ["p(99)<20"],
    noisy_accepted: ["rate>0.09", "rate<0.11"], // a tenth, within 10%
  },
};

export const setup = findKeys;

/** @param {import("./api.js").Keys} keys */
export function quiet(keys) {
  itemTags(pick(keys.items));
}

/** @param {import("./api.js").Keys} keys */
export function noisy(keys) {
  const response = post(required("NOISY_KEY"), "ItemTags", itemQuery, { id: pick(keys.items) });
  accepted.add(response.status === 200);
  check(response, {
    "the noisy product sees none of the other's tags, or is told when to retry": (r) =>
      r.status === 429 ? Number(r.headers["Retry-After"]) >= 1 : r.status === 200 && String(r.body).includes('"tags":[]'),
  });
}

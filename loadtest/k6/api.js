// Tagwell's API as the scripts use it. Every call checks the data in its reply,
// against the links that `go run ./loadtest/bench seed` loads.
import { check } from "k6";
import http from "k6/http";

/** The address of the gateway. */
export const url = __ENV.TAGWELL_URL || "http://127.0.0.1:8080";

/**
 * @typedef {{ id: string, tags: { name: string }[] }} Item
 * @typedef {{ hasNextPage: boolean, endCursor: string | null }} PageInfo
 * @typedef {{ edges: { taggedAt: string, node: Item }[], pageInfo: PageInfo }} Page
 * @typedef {{ items: string[], tags: string[] }} Keys what to ask for
 */

/**
 * @param {string} name
 * @returns {string} the value of an environment variable that must be set
 */
export function required(name) {
  const value = __ENV[name];
  if (!value) throw new Error(`set ${name}; \`go run ./loadtest/bench seed\` prints it`);
  return value;
}

/**
 * @param {string} name an environment variable
 * @param {number} fallback
 * @returns {number}
 */
export function count(name, fallback) {
  const value = Number(__ENV[name] || fallback);
  if (!Number.isInteger(value) || value < 1) throw new Error(`${name} must be a whole number above 0`);
  return value;
}

/**
 * @template T
 * @param {T[]} list
 * @returns {T}
 */
export function pick(list) {
  return /** @type {T} */ (list[Math.floor(Math.random() * list.length)]);
}

/**
 * Sends one operation. Its name becomes the tag that thresholds select by.
 * @param {string} key
 * @param {string} name
 * @param {string} query
 * @param {Record<string, unknown>} variables
 */
export function post(key, name, query, variables) {
  return http.post(`${url}/graphql`, JSON.stringify({ operationName: name, query, variables }), {
    headers: { Authorization: `Bearer ${key}`, "Content-Type": "application/json" },
    tags: { name },
  });
}

/**
 * @param {string} name
 * @param {string} query
 * @param {Record<string, unknown>} variables
 * @returns {unknown} the reply's data, or undefined after a failed check
 */
function send(name, query, variables) {
  const response = post(required("TAGWELL_KEY"), name, query, variables);
  const reply = /** @type {{ data?: unknown, errors?: unknown }} */ (response.status === 200 ? response.json() : {});
  const ok = check(reply, { [`${name} succeeds`]: (r) => Boolean(r.data) && !r.errors });
  return ok ? reply.data : undefined;
}

/**
 * @param {Item} item
 * @returns {string[]}
 */
const namesOf = (item) => item.tags.map((tag) => tag.name);

export const itemQuery = "query ItemTags($id: ID!) { item(id: $id) { id tags { name } } }";

/** @param {string} id a seeded item */
export function itemTags(id) {
  const data = /** @type {{ item: Item } | undefined} */ (send("ItemTags", itemQuery, { id }));
  if (!data) return;
  check(namesOf(data.item), {
    "an item has its five tags, sorted": (names) => names.length === 5 && names.join() === [...names].sort().join(),
  });
}

/**
 * @param {string} tag
 * @param {string | null} after
 * @returns {Page | undefined}
 */
export function tagPage(tag, after = null) {
  const query = `query TagPage($tag: String!, $after: String) { tag(name: $tag) { items(first: 20, after: $after) {
    edges { taggedAt node { id tags { name } } } pageInfo { hasNextPage endCursor } } } }`;
  const data = /** @type {{ tag: { items: Page } } | undefined} */ (send("TagPage", query, { tag, after }));
  if (!data) return undefined;
  check(data.tag.items, {
    "a page is full, or the last": (page) => page.edges.length === 20 || (page.edges.length > 0 && !page.pageInfo.hasNextPage),
    "every item of a page has the tag": (page) => page.edges.every((edge) => namesOf(edge.node).includes(tag)),
    "a page is newest first": (page) => {
      const times = page.edges.map((edge) => edge.taggedAt);
      return times.join() === [...times].sort().reverse().join();
    },
  });
  return data.tag.items;
}

/** @param {string} prefix the start of a seeded tag */
export function suggest(prefix) {
  const query = "query Suggest($prefix: String!) { suggestTags(prefix: $prefix) { name itemCount } }";
  const data = /** @type {{ suggestTags: { name: string }[] } | undefined} */ (send("Suggest", query, { prefix }));
  if (!data) return;
  check(data.suggestTags, {
    "the first suggestion completes what was typed": (found) => found[0]?.name.startsWith(prefix) === true,
  });
}

/**
 * Gives numbers for tags to one of 10,000 items apart from the seeded ones, so
 * that a run neither spoils their answers nor grows without end.
 */
export function write() {
  const draw = (/** @type {number} */ n) => Math.floor(Math.random() * n);
  const id = `k6-${draw(10_000)}`;
  const tags = [1000 + draw(20), 2000 + draw(20), 3000 + draw(200)].map(String);
  const query = "mutation Retag($id: ID!, $tags: [String!]!) { setTags(itemId: $id, tags: $tags) { added removed item { id } } }";
  const data = /** @type {{ setTags: { added: string[], removed: string[], item: Item } } | undefined} */ (
    send("Retag", query, { id, tags })
  );
  if (!data) return;
  check(data.setTags, {
    "a write adds only the tags given, and removes none of them": ({ item, added, removed }) =>
      item.id === id && added.every((name) => tags.includes(name)) && !removed.some((name) => tags.includes(name)),
  });
}

/**
 * Reads the 100 most used tags, and up to 100 items of each.
 * @returns {Keys}
 */
export function findKeys() {
  const top = /** @type {{ tags: { nodes: { name: string }[] } } | undefined} */ (
    send("TopTags", "query TopTags { tags(first: 100) { nodes { name } } }", {})
  );
  const tags = (top?.tags.nodes ?? []).map((tag) => tag.name).filter((name) => /^[a-z]/.test(name));
  if (tags.length === 0) throw new Error(`no seeded tags at ${url}; run \`go run ./loadtest/bench seed\` first`);
  const query = "query TagItems($tag: String!) { tag(name: $tag) { items(first: 100) { nodes { id } } } }";
  const items = tags.flatMap((tag) => {
    const data = /** @type {{ tag: { items: { nodes: Item[] } } } | undefined} */ (send("TagItems", query, { tag }));
    return data?.tag.items.nodes.map((item) => item.id) ?? [];
  });
  return { tags, items: [...new Set(items)] };
}

/**
 * @param {string} exec the exported function to run
 * @param {number} rate iterations a second
 * @param {number} seconds how long one iteration may take, which sizes the pool of virtual users
 * @returns {import("k6/options").ConstantArrivalRateScenario}
 */
export function arrivals(exec, rate, seconds = 0.05) {
  return {
    executor: "constant-arrival-rate",
    exec,
    rate: Math.ceil(rate),
    timeUnit: "1s",
    duration: __ENV.DURATION || "1m",
    preAllocatedVUs: Math.ceil(rate * seconds) + 5,
  };
}

/** Every script demands correct replies, at the rate that it asked for. */
export const correct = { checks: ["rate==1"], dropped_iterations: ["count==0"] };

import { request } from "./api.js";
import { element, figure, find, isolated } from "./dom.js";
import { Status } from "./status.js";

const status = new Status("#searches");
const input = find("#search-prefix", HTMLInputElement);
const list = find("#searches ol", HTMLElement);

input.addEventListener("input", showSearches);

export function showSearches() {
  const prefix = input.value;
  /** @type {() => Promise<{ suggestQueries: { text: string, count: number }[] }>} */
  const read = () => request("query Searches($prefix: String!) { suggestQueries(prefix: $prefix, first: 4) { text count } }", { prefix });
  return status.load(read, ({ suggestQueries: found }) => {
    list.replaceChildren(...found.map(({ text, count }) => element("li", {}, element("span", { class: "name" }, isolated(text)), " ", figure(count))));
    if (found.length === 0) status.say(prefix ? "No past search matches." : "None yet. A search shows here once five users have made it.");
  });
}

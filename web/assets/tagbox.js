import { request } from "./api.js";
import { element, figure, find, isolated } from "./dom.js";

/** @typedef {{ name: string, itemCount: number, matchedSynonym: string | null }} Suggestion */

const suggestTags = `query SuggestTags($prefix: String!) {
  suggestTags(prefix: $prefix, first: 8) { name itemCount matchedSynonym }
}`;

/**
 * Makes an input suggest tags as one types, as an ARIA combobox. No row is
 * chosen until an arrow key is pressed, so Enter can always submit a new name.
 * @param {string} selector
 * @param {() => void} [onPick] runs once a suggestion is in the input; by default it submits the form
 */
export function tagBox(selector, onPick) {
  const input = find(selector, HTMLInputElement);
  const list = element("ul", { id: `${input.id}-suggestions`, role: "listbox", "aria-label": "Suggested tags", tabindex: "-1", hidden: "" });
  const box = element("div", { class: "tagbox" });
  input.replaceWith(box);
  box.append(input, list);
  Object.assign(input, { role: "combobox", ariaAutoComplete: "list", ariaExpanded: "false", autocomplete: "off", spellcheck: false, dir: "auto" });
  input.setAttribute("aria-controls", list.id);

  /** @type {Suggestion[]} */
  let suggestions = [];
  let active = -1;
  let turn = 0;

  /** @param {Suggestion[]} found */
  function show(found) {
    suggestions = found;
    list.replaceChildren(...found.map(row));
    list.hidden = found.length === 0;
    input.ariaExpanded = String(!list.hidden);
    activate(-1);
  }

  /**
   * @param {Suggestion} suggestion
   * @param {number} index
   */
  function row({ name, itemCount, matchedSynonym }, index) {
    const label = element("span", { class: "name" }, isolated(name));
    if (matchedSynonym) label.append(" ", element("small", {}, "for ", isolated(matchedSynonym)));
    const option = element("li", { id: `${list.id}-${index}`, role: "option" }, label, " ", figure(itemCount));
    option.addEventListener("click", () => pick(name));
    return option;
  }

  /** @param {number} index -1 for none */
  function activate(index) {
    active = index;
    [...list.children].forEach((option, i) => (option.ariaSelected = String(i === index)));
    input.setAttribute("aria-activedescendant", list.children[index]?.id ?? "");
  }

  async function suggest() {
    const mine = ++turn;
    activate(-1);
    /** @type {{ suggestTags: Suggestion[] }} */
    // Suggestions are an aid: if they fail, submitting the form shows why.
    const found = await request(suggestTags, { prefix: input.value }).catch(() => ({ suggestTags: [] }));
    if (mine === turn) show(found.suggestTags);
  }

  function close() {
    turn++;
    show([]);
  }

  /** @param {string} name */
  function pick(name) {
    input.value = name;
    close();
    if (onPick) onPick();
    else input.form?.requestSubmit();
  }

  input.addEventListener("input", suggest);
  input.addEventListener("click", suggest);
  input.addEventListener("blur", close);
  input.form?.addEventListener("submit", close);
  list.addEventListener("mousedown", (event) => event.preventDefault()); // keeps the focus in the input
  input.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    const chosen = suggestions[active];
    const count = suggestions.length;
    if (event.key === "ArrowDown" && count === 0) suggest();
    else if (event.key === "ArrowDown") activate((active + 1) % count);
    else if (event.key === "ArrowUp" && count > 0) activate((Math.max(active, 0) + count - 1) % count);
    else if (event.key === "Enter" && chosen) pick(chosen.name);
    else if (event.key === "Escape") close();
    else return;
    event.preventDefault();
  });
  return input;
}

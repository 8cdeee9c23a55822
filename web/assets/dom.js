// Strings only ever become text nodes and attribute values here, never HTML.

/**
 * @template {keyof HTMLElementTagNameMap} Name
 * @param {Name} name
 * @param {Record<string, string>} attributes
 * @param {...(Node | string)} children
 */
export function element(name, attributes, ...children) {
  const made = document.createElement(name);
  for (const [attribute, value] of Object.entries(attributes)) made.setAttribute(attribute, value);
  made.append(...children);
  return made;
}

/**
 * Returns the element that index.html has at selector.
 * @template {HTMLElement} Type
 * @param {string} selector
 * @param {new () => Type} type
 */
export function find(selector, type) {
  const found = document.querySelector(selector);
  if (!(found instanceof type)) throw new Error(`the page has no ${type.name} at ${selector}`);
  return found;
}

/**
 * A user's text, isolated so that right-to-left names do not reorder their neighbours.
 * @param {string} text
 */
export function isolated(text) {
  return element("bdi", {}, text);
}

/**
 * A link that opens a tag or an item on this page.
 * @param {"tag" | "item"} kind
 * @param {string} name
 * @param {string} [className]
 */
export function link(kind, name, className = "") {
  return element("a", { href: `#${new URLSearchParams({ [kind]: name })}`, class: className, title: name }, isolated(name));
}

/**
 * @param {string} label what pressing it does, for screen readers
 * @param {() => void} onPress
 */
export function removeButton(label, onPress) {
  const button = element("button", { class: "remove", "aria-label": label, title: label }, "×");
  button.addEventListener("click", onPress);
  return button;
}

/** @param {number} count */
export function figure(count) {
  return element("span", { class: "figure" }, count.toLocaleString());
}

/**
 * @param {string} selector
 * @param {() => void} handle
 */
export function onSubmit(selector, handle) {
  find(selector, HTMLFormElement).addEventListener("submit", (event) => {
    event.preventDefault();
    handle();
  });
}

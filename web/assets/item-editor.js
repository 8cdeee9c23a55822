import { request } from "./api.js";
import { element, find, isolated, link, onSubmit, removeButton } from "./dom.js";
import { Status } from "./status.js";
import { tagBox } from "./tagbox.js";

/** @import { Item } from "./api.js" */

const status = new Status("#item");
const idInput = find("#item-id", HTMLInputElement);
const tags = find("#item-tags", HTMLElement);
const addForm = find("#add-form", HTMLFormElement);
const newTag = tagBox("#new-tag");

let openItem = "";
/** @type {(item: Item) => void} */
let edited = () => {};

/** @param {(item: Item) => void} listener runs after each edit */
export function onItemEdited(listener) {
  edited = listener;
}

onSubmit("#add-form", () => edit("addTags", newTag.value));

/**
 * @param {string} id
 * @param {boolean} focus whether to put the cursor in the tag box
 */
export function showItem(id, focus) {
  if (id !== openItem) {
    tags.replaceChildren();
    addForm.hidden = true;
  }
  openItem = idInput.value = id;
  /** @type {() => Promise<{ item: Item }>} */
  const read = () => request("query ItemTags($id: ID!) { item(id: $id) { id tags { name } } }", { id });
  return status.load(read, ({ item }) => {
    draw(item);
    addForm.hidden = false;
    if (item.tags.length === 0) status.say("This item has no tags yet.");
    if (focus) newTag.focus();
  });
}

/** @param {Item} item */
function draw(item) {
  tags.replaceChildren(
    ...item.tags.map(({ name }) => {
      const remove = removeButton(`Remove ${name}`, () => edit("removeTags", name));
      return element("li", { class: "chip" }, link("tag", name), remove);
    }),
  );
}

/**
 * @param {"addTags" | "removeTags"} mutation
 * @param {string} name
 */
function edit(mutation, name) {
  return status.attempt(async () => {
    /** @type {{ edit: { item: Item, added: string[] } }} */
    const { edit } = await request(
      `mutation EditTags($id: ID!, $name: String!) {
        edit: ${mutation}(itemId: $id, tags: [$name]) { item { id tags { name } } added }
      }`,
      { id: openItem, name },
    );
    edited(edit.item);
    if (edit.item.id !== openItem) return;
    draw(edit.item);
    if (newTag.value === name) newTag.value = "";
    newTag.focus();
    if (mutation === "removeTags") status.say("Removed ", isolated(name), ".");
    else if (edit.added[0]) status.say("Added ", isolated(edit.added[0]), ".");
    else status.say("The item already has that tag.");
  });
}

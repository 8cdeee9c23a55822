import { request } from "./api.js";
import { element, find, isolated, link, onSubmit, removeButton } from "./dom.js";
import { Status } from "./status.js";
import { tagBox } from "./tagbox.js";

/** @import { PageInfo } from "./api.js" */
/** @typedef {{ from: string, to: string }} Synonym */
/** @typedef {{ id: string, state: "RUNNING" | "DONE" | "FAILED", done: number, total: number, error: string | null }} Job */

const readPage = `query Synonyms($after: String) {
  synonyms(first: 50, after: $after) { nodes { from to } pageInfo { hasNextPage endCursor } }
}`;
const jobFields = "id state done total error";
const pollMilliseconds = 300;

const status = new Status("#synonyms");
const list = find("#synonym-list", HTMLElement);
const more = find("#more-synonyms", HTMLButtonElement);
const merges = find("#merges", HTMLElement);
const dialog = find("#confirm-merge", HTMLDialogElement);
const toInput = tagBox("#merge-to", () => {});
const fromInput = tagBox("#merge-from", () => toInput.focus());

/** @type {string | null} */
let cursor = null;
let changed = () => {};

more.addEventListener("click", () => showSynonyms(cursor));
onSubmit("#merge-form", () => {
  find("#confirm-title", HTMLElement).replaceChildren("Merge “", isolated(fromInput.value), "” into “", isolated(toInput.value), "”?");
  dialog.returnValue = "";
  dialog.showModal();
});
dialog.addEventListener("close", () => {
  if (dialog.returnValue) status.attempt(() => merge({ from: fromInput.value, to: toInput.value }));
});

/** @param {() => void} listener runs when a synonym comes or goes, and when its merge ends */
export function onSynonymsChanged(listener) {
  changed = listener;
}

/** @param {string | null} after */
export function showSynonyms(after = null) {
  /** @type {() => Promise<{ synonyms: { nodes: Synonym[], pageInfo: PageInfo } }>} */
  const read = () => request(readPage, { after });
  return status.load(read, ({ synonyms: { nodes, pageInfo } }) => {
    if (after === null) list.replaceChildren();
    list.append(...nodes.map(row));
    cursor = pageInfo.endCursor;
    more.hidden = !pageInfo.hasNextPage;
    if (list.childElementCount === 0) status.say("No synonyms yet.");
  });
}

/** @param {Synonym} synonym */
function row({ from, to }) {
  const remove = removeButton(`Remove the synonym ${from}`, () =>
    status.attempt(async () => {
      await request("mutation RemoveSynonym($from: String!) { removeSynonym(from: $from) }", { from });
      fromInput.focus();
      changed();
      await showSynonyms();
    }),
  );
  return element("li", {}, element("span", { class: "name" }, isolated(from), " → ", link("tag", to)), remove);
}

/** @param {Synonym} synonym */
async function merge(synonym) {
  const name = element("span", { class: "name" }, isolated(synonym.from), " → ", isolated(synonym.to));
  const state = element("span", { class: "figure" }, "starting…");
  const progress = element("progress", { "aria-label": "Merge progress" });
  const line = element("li", {}, name, " ", state, progress);
  merges.prepend(line);
  try {
    /** @type {{ addSynonym: { job: Job } }} */
    const { addSynonym } = await request(
      `mutation Merge($from: String!, $to: String!) { addSynonym(from: $from, to: $to) { job { ${jobFields} } } }`,
      synonym,
    );
    fromInput.value = toInput.value = "";
    changed();
    await showSynonyms();
    for await (const job of follow(addSynonym.job)) {
      const done = job.state === "DONE";
      progress.value = done ? 1 : job.done / Math.max(job.total, 1);
      state.textContent = done ? `merged, ${job.done.toLocaleString()} moved` : `${job.done.toLocaleString()} of ${job.total.toLocaleString()}`;
    }
    changed();
  } catch (error) {
    line.remove();
    throw error;
  }
}

/**
 * Yields a job's states until it is done, and throws if it fails.
 * @param {Job} started
 */
async function* follow(started) {
  let job = started;
  while (job.state === "RUNNING") {
    yield job;
    await new Promise((wake) => setTimeout(wake, pollMilliseconds));
    /** @type {{ job: Job | null }} */
    // The job goes on through an outage or a refused request, so keep asking.
    const next = await request(`query Job($id: ID!) { job(id: $id) { ${jobFields} } }`, { id: job.id }).catch(() => ({ job }));
    if (!next.job) throw new Error("The server no longer knows this merge.");
    job = next.job;
  }
  if (job.state === "FAILED") throw new Error(`The merge failed: ${job.error}`);
  yield job;
}

import { currentKey } from "./key.js";

/** @typedef {{ hasNextPage: boolean, endCursor: string | null }} PageInfo */
/** @typedef {{ id: string, tags: { name: string }[] }} Item */

/**
 * @template Data
 * @typedef {{ data?: Data, errors?: { message: string }[] }} Reply
 */

/**
 * Sends one GraphQL request with this tab's key, unless headers name another.
 * @template Data
 * @param {{ query: string, variables?: object }} body
 * @param {Record<string, string>} [extraHeaders]
 * @returns {Promise<Reply<Data>>}
 */
export async function post(body, extraHeaders = {}) {
  const key = currentKey();
  if (!/^[!-~]*$/.test(key)) return failure("That is not an API key: a key has only ASCII characters, and no spaces.");
  const headers = new Headers({ "Content-Type": "application/json", Accept: "application/graphql-response+json" });
  if (key) headers.set("Authorization", `Bearer ${key}`);
  for (const [name, value] of Object.entries(extraHeaders)) headers.set(name, value);

  const response = await fetch("graphql", { method: "POST", headers, body: JSON.stringify(body) }).catch(() => null);
  if (!response) return failure("The server cannot be reached. Check that Tagwell is running.");
  return response.json().catch(() => failure(`The server answered with status ${response.status}, and no GraphQL reply.`));
}

/**
 * Returns the data of a request, or throws its first error.
 * @template Data
 * @param {string} query
 * @param {object} [variables]
 * @returns {Promise<Data>}
 */
export async function request(query, variables) {
  /** @type {Reply<Data>} */
  const { data, errors } = await post({ query, variables });
  if (errors || !data) throw new Error(errors?.[0]?.message ?? "The server's reply has no data.");
  return data;
}

/** @param {string} message */
function failure(message) {
  return { errors: [{ message }] };
}

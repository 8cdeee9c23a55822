import { ApolloClient, HttpLink, InMemoryCache } from "@apollo/client";
import { PersistedQueryLink } from "@apollo/client/link/persisted-queries";
import { relayStylePagination } from "@apollo/client/utilities";

/** @param {string} text */
async function sha256(text) {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
  return Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** @param {{ url: string, key: string }} tagwell */
export function apolloClient({ url, key }) {
  const items = relayStylePagination(["order", "since", "until"]);
  return new ApolloClient({
    link: new PersistedQueryLink({ sha256 }).concat(
      new HttpLink({ uri: url, headers: { Authorization: `Bearer ${key}` } }),
    ),
    cache: new InMemoryCache({
      typePolicies: {
        Query: {
          fields: {
            findItems: relayStylePagination(["filter"]),
            tags: relayStylePagination(),
            synonyms: relayStylePagination(),
          },
        },
        Tag: { fields: { items } },
        User: { fields: { items } },
        Item: { fields: { tags: { merge: false }, users: { merge: false } } },
      },
    }),
  });
}

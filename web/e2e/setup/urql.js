import { Client, fetchExchange } from "@urql/core";
import { cacheExchange } from "@urql/exchange-graphcache";
import { relayPagination } from "@urql/exchange-graphcache/extras";
import { persistedExchange } from "@urql/exchange-persisted";

/** @param {{ url: string, key: string }} tagwell */
export function urqlClient({ url, key }) {
  const pages = relayPagination();
  const noId = () => null;
  return new Client({
    url,
    fetchOptions: { headers: { Authorization: `Bearer ${key}` } },
    exchanges: [
      cacheExchange({
        keys: {
          ItemPayload: noId,
          JobPayload: noId,
          Quota: noId,
          QuerySuggestion: noId,
          Synonym: noId,
          TagSuggestion: noId,
        },
        resolvers: {
          Query: { findItems: pages, tags: pages, synonyms: pages },
          Tag: { items: pages },
          User: { items: pages },
        },
      }),
      persistedExchange(),
      fetchExchange,
    ],
  });
}

import Relay from "relay-runtime";

/** @param {{ url: string, key: string }} tagwell */
export function relayEnvironment({ url, key }) {
  return new Relay.Environment({
    // An item, a tag and a user can have the same id.
    getDataID: (record, type) => (record.id ? `${type}:${record.id}` : undefined),
    network: Relay.Network.create(async ({ text }, variables) => {
      const response = await fetch(url, {
        method: "POST",
        headers: { "Content-Type": "application/json", Authorization: `Bearer ${key}` },
        body: JSON.stringify({ query: text, variables }),
      });
      return response.json();
    }),
  });
}

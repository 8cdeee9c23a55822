import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { cp, mkdir, mkdtemp, readdir, readFile, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { CombinedGraphQLErrors, gql } from "@apollo/client";
import { serverAudits } from "graphql-http";
import Relay from "relay-runtime";
import { root, serve } from "./server.js";
import { apolloClient } from "./setup/apollo.js";
import { relayEnvironment } from "./setup/relay.js";
import { urqlClient } from "./setup/urql.js";

/** @import { TypedDocumentNode } from "@apollo/client" */
/** @typedef {{ id: string, tags: { name: string }[] }} Item */
/** @typedef {{ tag: { items: { edges: { node: Item }[], pageInfo: { hasNextPage: boolean, endCursor: string } } } }} TagItems */

const server = await serve();
const setup = join(root, "web/e2e/setup");

// One item's id is also the tag's, which a cache must keep apart.
const ids = [...Array.from({ length: 24 }, (_, i) => `photo-${i}`), "sunset"];
const newestFirst = ids.toReversed();

async function newProduct() {
  return { url: server.endpoint, key: await server.newProduct(Object.fromEntries(ids.map((id) => [id, ["sunset", "sky"]]))) };
}

const tagItemsText = `query TagItems($name: String!, $after: String) {
  tag(name: $name) {
    id
    items(first: 10, after: $after) {
      edges { cursor node { id tags { id name } } }
      pageInfo { hasNextPage endCursor }
    }
  }
}`;
const setTagsText = `mutation SetTags($id: ID!, $tags: [String!]!) {
  setTags(itemId: $id, tags: $tags) { item { id tags { id name } } }
}`;
/** @type {TypedDocumentNode<TagItems, { name: string, after?: string }>} */
const tagItems = gql(tagItemsText);
const setTags = gql(setTagsText);
const edit = { id: "photo-3", tags: ["Sunset", "Golden  Hour"] };

/** @param {TagItems | undefined | null} cached the whole list, as a client's cache has it after the edit */
function assertPagedAndEdited(cached) {
  const items = cached?.tag.items.edges.map(({ node }) => [node.id, ...node.tags.map((tag) => tag.name)]);
  assert.deepEqual(items, newestFirst.map((id) => [id, id === edit.id ? "golden hour" : "sky", "sunset"]));
}

test("all 61 graphql-http audits pass", async () => {
  /** @type {typeof fetch} */
  const fetchFn = (url, init) => fetch(url, { ...init, headers: { ...init?.headers, Authorization: `Bearer ${server.demoKey}` } });
  const results = await Promise.all(serverAudits({ url: server.endpoint, fetchFn }).map((audit) => audit.fn()));
  assert.equal(results.length, 61);
  assert.deepEqual(results.flatMap((result) => (result.status === "ok" ? [] : `${result.id} ${result.name}: ${result.reason}`)), []);
});

test("Apollo Client pages through a tag and sees a mutation in its cache", async (t) => {
  const warn = t.mock.method(console, "warn");
  const client = apolloClient(await newProduct());
  const variables = { name: "sunset" };
  const watched = client.watchQuery({ query: tagItems, variables });
  let { data } = await watched.refetch();
  while (data?.tag.items.pageInfo.hasNextPage) {
    ({ data } = await watched.fetchMore({ variables: { after: data.tag.items.pageInfo.endCursor } }));
  }
  await client.mutate({ mutation: setTags, variables: edit });
  assertPagedAndEdited(client.readQuery({ query: tagItems, variables }));
  assert.equal(warn.mock.callCount(), 0);
});

test("urql pages through a tag and sees a mutation in its cache", async (t) => {
  const warn = t.mock.method(console, "warn");
  const client = urqlClient(await newProduct());
  const variables = { name: "sunset" };
  let { data } = await client.query(tagItems, variables);
  while (data?.tag.items.pageInfo.hasNextPage) {
    ({ data } = await client.query(tagItems, { ...variables, after: data.tag.items.pageInfo.endCursor }));
  }
  assert.ifError((await client.mutation(setTags, edit)).error);
  assertPagedAndEdited((await client.query(tagItems, variables, { requestPolicy: "cache-only" })).data);
  assert.equal(warn.mock.callCount(), 0);
});

test("Apollo Client and urql give a refusal's code to the caller", async () => {
  const refusals = [
    { key: "not-a-key", name: "sunset", code: "UNAUTHENTICATED" },
    { key: server.demoKey, name: " ", code: "BAD_USER_INPUT" },
  ];
  for (const { key, name, code } of refusals) {
    const tagwell = { url: server.endpoint, key };
    const apollo = await apolloClient(tagwell).query({ query: tagItems, variables: { name }, errorPolicy: "all" });
    assert.ok(CombinedGraphQLErrors.is(apollo.error), `Apollo Client hides ${code} behind ${apollo.error}`);
    assert.equal(apollo.error.errors[0].extensions?.code, code);
    const urql = await urqlClient(tagwell).query(tagItems, { name });
    assert.equal(urql.error?.graphQLErrors[0]?.extensions.code, code);
  }
});

/** @type {Record<string, (tagwell: { url: string, key: string }) => Promise<{ data?: TagItems }>>} */
const queryWithNewClient = {
  "Apollo Client": (tagwell) => apolloClient(tagwell).query({ query: tagItems, variables: { name: "sky" } }),
  urql: (tagwell) => urqlClient(tagwell).query(tagItems, { name: "sky" }).toPromise(),
};
for (const [name, query] of Object.entries(queryWithNewClient)) {
  test(`${name} sends a query's text once for each product, and then only its hash`, async (t) => {
    const [first, second] = await Promise.all([newProduct(), newProduct()]);
    const sent = t.mock.method(globalThis, "fetch").mock;
    /** @param {{ url: string, key: string }} tagwell */
    async function requestsFor(tagwell) {
      sent.resetCalls();
      assert.equal((await query(tagwell)).data?.tag.items.edges.length, 10);
      return sent.calls.map(({ arguments: [url, init] }) => (`${url} ${init?.body}`.includes("pageInfo") ? "text" : "hash"));
    }
    assert.deepEqual(await requestsFor(first), ["hash", "text"]);
    assert.deepEqual(await requestsFor(first), ["hash"]);
    assert.deepEqual(await requestsFor(second), ["hash", "text"]);
  });
}

test("a frontend project builds from the served schema", async (t) => {
  const project = await mkdtemp(join(tmpdir(), "tagwell-frontend-"));
  after(() => rm(project, { recursive: true }));
  await Promise.all([cp(setup, project, { recursive: true }), mkdir(join(project, "src")), symlink(join(root, "node_modules"), join(project, "node_modules"))]);
  /** @param {string} tool */
  const run = (tool) =>
    promisify(execFile)(join(root, "node_modules/.bin", tool), {
      cwd: project,
      env: { PATH: process.env.PATH, TAGWELL_URL: server.url, TAGWELL_KEY: server.demoKey },
    });

  await t.test("graphql-codegen types its operations", async () => {
    await writeFile(join(project, "src/tag.graphql"), `query Count { tag(name: "a") { itemCount items { edges { taggedAt } } } }`);
    await run("graphql-codegen");
    const types = await readFile(join(project, "src/gql/graphql.ts"), "utf8");
    assert.match(types, /export type CountQuery = .*itemCount\?: number \| null.*taggedAt: string/);
  });

  await t.test("Relay pages through a tag and sees a mutation in its store", async () => {
    const connection = tagItemsText.replace("after: $after)", '$& @connection(key: "TagItems_items")');
    const query = connection.replace("query TagItems", "query TagItemsQuery");
    const mutation = setTagsText.replace("mutation SetTags", "mutation TagItemsMutation");
    const refetchable = 'fragment TagItems_top on Query @refetchable(queryName: "TopQuery") { tags(first: $first, after: $after) @connection(key: "Top_tags") { edges { node { name } } } }';
    await writeFile(join(project, "src/TagItems.js"), [query, mutation, refetchable].map((text) => `graphql\`${text}\`;`).join("\n"));
    await writeFile(join(project, "package.json"), '{ "type": "module" }');
    await run("relay-compiler");
    /** @type {(name: string) => Promise<Relay.ConcreteRequest>} */
    const compiled = async (name) => (await import(pathToFileURL(join(project, `src/__generated__/${name}.graphql.js`)).href)).default;
    const [request, change] = await Promise.all([compiled("TagItemsQuery"), compiled("TagItemsMutation")]);

    const environment = relayEnvironment(await newProduct());
    const variables = { name: "sunset" };
    const stored = () => /** @type {TagItems} */ (environment.lookup(Relay.createOperationDescriptor(request, variables).fragment).data);
    await Relay.fetchQuery(environment, request, variables).toPromise();
    while (stored().tag.items.pageInfo.hasNextPage) {
      await Relay.fetchQuery(environment, request, { ...variables, after: stored().tag.items.pageInfo.endCursor }).toPromise();
    }
    await new Promise((onCompleted, onError) => Relay.commitMutation(environment, { mutation: change, variables: edit, onCompleted, onError }));
    assertPagedAndEdited(stored());
  });
});

test("the manual gives each set-up exactly as it is tested", async () => {
  const manual = await readFile(join(root, "docs/clients.md"), "utf8");
  for (const name of await readdir(setup)) {
    assert.ok(manual.includes(await readFile(join(setup, name), "utf8")), `docs/clients.md differs from ${name}`);
  }
});

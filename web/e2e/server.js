// Runs the built program for one test file.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));

/** Starts `tagwell serve --demo` on a free port, until the calling file's tests end. */
export async function serve() {
  const data = await mkdtemp(join(tmpdir(), "tagwell-e2e-"));
  const operatorToken = randomUUID();
  // Only these variables, so that a developer's TAGWELL_REDIS is never used.
  const server = spawn(join(root, "bin/tagwell"), ["serve", "--demo", "--listen=127.0.0.1:0", `--data=${data}`, "--log-level=warn"], {
    env: { TAGWELL_OPERATOR_TOKEN: operatorToken },
    stdio: ["ignore", "pipe", "inherit"],
  });
  await once(server, "spawn").catch((cause) => {
    throw new Error("bin/tagwell did not start: run `make build` first", { cause });
  });
  const exited = once(server, "exit");
  process.on("exit", () => server.kill("SIGKILL"));
  after(async () => {
    server.kill("SIGKILL");
    await exited;
    await rm(data, { recursive: true });
  });

  let url = "";
  for await (const line of createInterface(server.stdout)) {
    url = line.match(/listening on (\S+)/)?.[1] ?? url;
    if (line.includes("#key=")) break;
  }
  assert.ok(url, "the server ended before it listened");
  server.stdout.resume();
  const endpoint = `${url}/graphql`;

  /**
   * Returns the data of a request that must succeed.
   * @template Data
   * @param {string} key
   * @param {string} query
   * @param {object} [variables]
   * @returns {Promise<Data>}
   */
  async function graphql(key, query, variables) {
    const headers = { "Content-Type": "application/json", Authorization: `Bearer ${key}` };
    const response = await fetch(endpoint, { method: "POST", headers, body: JSON.stringify({ query, variables }) });
    const { data, errors } = await response.json();
    assert.equal(errors, undefined, JSON.stringify(errors));
    return data;
  }

  /**
   * Makes a product, and returns its key.
   * @param {Record<string, string[]>} items each item's tags, oldest item first
   * @param {{ maxLinks?: number }} quota
   */
  async function newProduct(items = {}, quota = {}) {
    const create = "mutation($id: ID!, $quota: QuotaInput) { createProduct(id: $id, quota: $quota) { secret } }";
    /** @type {{ createProduct: { secret: string } }} */
    const { createProduct } = await graphql(operatorToken, create, { id: randomUUID(), quota });
    const add = "mutation($id: ID!, $tags: [String!]!, $at: Time) { addTags(itemId: $id, tags: $tags, taggedAt: $at) { added } }";
    await Promise.all(
      Object.entries(items).map(([id, tags], day) => graphql(createProduct.secret, add, { id, tags, at: new Date(Date.UTC(2024, 0, 1 + day)) })),
    );
    return createProduct.secret;
  }

  /**
   * Waits until the suggestion index, which is built in the background, offers something.
   * @param {string} key
   * @param {string} prefix
   * @param {"suggestTags" | "suggestQueries"} field
   */
  async function untilSuggested(key, prefix, field = "suggestTags") {
    for (const deadline = Date.now() + 20_000; Date.now() < deadline; await setTimeout(50)) {
      /** @type {{ found: object[] }} */
      const { found } = await graphql(key, `query($prefix: String!) { found: ${field}(prefix: $prefix) { __typename } }`, { prefix });
      if (found.length) return;
    }
    assert.fail(`nothing is suggested for "${prefix}"`);
  }

  const demoKey = (await readFile(join(data, "demo-key"), "utf8")).trim();
  return { url, endpoint, operatorToken, demoKey, graphql, newProduct, untilSuggested };
}

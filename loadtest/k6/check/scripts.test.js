// Runs each k6 script's requests and checks against a real gateway. Rates and
// thresholds take k6 itself.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { register } from "node:module";
import { test } from "node:test";
import { root, serve } from "../../../web/e2e/server.js";
import { record } from "./k6.js";

register("./resolve.js", import.meta.url);

const gateway = await serve();
const settings = execFileSync("go", ["run", "./loadtest/bench", "seed", "--links=2000", "--noisy-quota=1", `--url=${gateway.url}`], {
  cwd: root,
  env: { ...process.env, TAGWELL_OPERATOR_TOKEN: gateway.operatorToken },
  encoding: "utf8",
});
/** @type {Record<string, string>} */
const env = Object.fromEntries([...settings.matchAll(/^export (\w+)=(.*)$/gm)].map(([, name, value]) => [name, value]));
Object.assign(globalThis, { __ENV: env });

/** @typedef {(keys: import("../api.js").Keys) => void} Iteration */
/** @typedef {{ options: import("k6/options").Options, setup: () => import("../api.js").Keys } & Record<string, Iteration>} Script */

/**
 * @param {string} file
 * @returns {Promise<Script>}
 */
function load(file) {
  Object.assign(record, { passed: [], failed: [], requests: new Set(), statuses: new Set() });
  return import(`../${file}`);
}

const scripts = readdirSync(new URL("..", import.meta.url)).filter((file) => file.endsWith(".js") && file !== "api.js");
for (const file of scripts) {
  test(`${file} passes its checks`, async () => {
    const script = await load(file);
    const keys = script.setup();
    for (const [name, scenario] of Object.entries(script.options.scenarios ?? {})) {
      assert.equal(scenario.executor, "constant-arrival-rate");
      const before = record.passed.length;
      script[scenario.exec ?? "default"](keys);
      assert.deepEqual(record.failed, []);
      assert.ok(record.passed.length > before, `the scenario ${name} checks nothing`);
    }
    assert.ok(record.passed.length > 0);
    for (const threshold of Object.keys(script.options.thresholds ?? {})) {
      const name = threshold.match(/\{name:(\w+)\}/)?.[1];
      assert.ok(!name || record.requests.has(name), `no request feeds ${threshold}`);
    }
  });
}

test("the noisy neighbour's check passes when it is throttled", async () => {
  const script = await load("noisy-neighbour.js");
  for (let sent = 0; sent < 100 && !record.statuses.has(429); sent++) script.noisy({ items: ["p1"], tags: [] });
  assert.ok(record.statuses.has(429));
  assert.deepEqual(record.failed, []);
});

test("the checks fail on data that was not seeded", async () => {
  const script = await load("smoke.js");
  script.everything({ items: ["unknown"], tags: ["qq"] });
  assert.equal(record.failed.length, 3, record.failed.join("\n"));
});

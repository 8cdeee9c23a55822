// The few parts of k6's API that the scripts use, for running them once under Node.
import { execFileSync } from "node:child_process";

/** What the scripts have done since a test last cleared it. */
export const record = {
  /** @type {string[]} */ passed: [],
  /** @type {string[]} */ failed: [],
  /** @type {Set<string>} */ requests: new Set(),
  /** @type {Set<number>} */ statuses: new Set(),
};

/**
 * @template T
 * @param {T} value
 * @param {Record<string, (value: T) => boolean>} checks
 */
export function check(value, checks) {
  const before = record.failed.length;
  for (const [name, holds] of Object.entries(checks)) {
    if (holds(value)) record.passed.push(name);
    else record.failed.push(`${name}: ${JSON.stringify(value)}`);
  }
  return record.failed.length === before;
}

export function sleep() {}

export class Rate {
  add() {}
}

export default {
  /**
   * k6's requests block, and Node's cannot, so curl makes them.
   * @param {string} url
   * @param {string} body
   * @param {{ headers: Record<string, string>, tags: { name: string } }} params
   */
  post(url, body, params) {
    const options = Object.entries(params.headers).flatMap(([name, value]) => ["-H", `${name}: ${value}`]);
    const reply = execFileSync("curl", ["-q", "-sSi", "--noproxy", "*", "-m", "30", ...options, "--data-binary", body, url], { encoding: "utf8" });
    const [head = "", text = ""] = reply.split("\r\n\r\n");
    const [first = "", ...lines] = head.split("\r\n");
    const status = Number(first.split(" ")[1]);
    record.requests.add(params.tags.name);
    record.statuses.add(status);
    return { status, body: text, headers: Object.fromEntries(lines.map((line) => line.split(": "))), json: () => JSON.parse(text) };
  },
};

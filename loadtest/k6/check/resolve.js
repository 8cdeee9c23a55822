// A module hook that points the scripts' imports of k6 at ./k6.js.

/** @type {import("node:module").ResolveHook} */
export const resolve = (specifier, context, next) =>
  next(/^k6(\/|$)/.test(specifier) ? new URL("k6.js", import.meta.url).href : specifier, context);

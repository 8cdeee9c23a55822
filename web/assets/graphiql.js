// Starts GraphiQL from the globals that the bundle, or the CDN, has defined.
import { post } from "./api.js";
import { find } from "./dom.js";
import { examples } from "./examples.js";
import { adoptKey, currentKey } from "./key.js";

/**
 * @typedef {object} Libraries
 * @property {typeof import("react")} React
 * @property {typeof import("react-dom/client")} ReactDOM
 * @property {typeof import("graphiql").GraphiQL} GraphiQL
 */
const { React, ReactDOM, GraphiQL } = /** @type {Libraries} */ (/** @type {unknown} */ (globalThis));

adoptKey();
addEventListener("hashchange", () => adoptKey() && location.reload());

// The key stays out of the headers editor, whose text GraphiQL's history saves to disk.
/** @type {import("graphiql").GraphiQLProps["fetcher"]} */
const fetcher = (body, options) => /** @type {Promise<import("graphql").ExecutionResult>} */ (post(body, options?.headers));

ReactDOM.createRoot(find("#graphiql", HTMLElement)).render(
  React.createElement(
    GraphiQL,
    {
      fetcher,
      defaultTabs: examples.map(({ query, variables }) => ({ query, variables: variables && JSON.stringify(variables, null, 2) })),
      defaultQuery: "",
      defaultEditorToolsVisibility: true,
    },
    React.createElement(GraphiQL.Logo, null, React.createElement("a", { href: ".", className: "graphiql-logo-link" }, "Tagwell")),
    !currentKey() &&
      React.createElement(
        GraphiQL.Footer,
        null,
        React.createElement(
          "p",
          { role: "status", style: { padding: "0 16px" } },
          "No API key yet. Add #key=YOUR_KEY to the address of this page, or set an Authorization header.",
        ),
      ),
  ),
);

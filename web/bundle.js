// The entry point of `npm run bundle`. It defines the same three globals as
// the CDN's scripts, so that one start script serves both kinds of build.
import { GraphiQL } from "graphiql";
import React from "react";
import { createRoot } from "react-dom/client";

Object.assign(globalThis, { React, ReactDOM: { createRoot }, GraphiQL });

// What `unsilent run` asked for.
"use strict";

function given() {
  try {
    return JSON.parse(process.env.UNSILENT_OPTIONS) ?? {};
  } catch {
    return {};
  }
}

const { root, ask_usage: askUsage } = given();

module.exports = { collector: process.env.UNSILENT_COLLECTOR, root: String(root ?? ""), askUsage: Boolean(askUsage) };

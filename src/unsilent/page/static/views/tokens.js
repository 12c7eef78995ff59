// The input of each model call, against the window.

import { h } from "../lib/dom.js";
import { stepLink } from "../lib/links.js";
import { source } from "../lib/source.js";
import { counted, number, sentence } from "../lib/words.js";
import { columnChart } from "../parts/chart.js";
import { rowLink, section, table } from "../parts/layout.js";
import { findingLines, prose, tag } from "../parts/marks.js";
import { paged } from "../parts/paging.js";
import { empty } from "../parts/states.js";
import { inRunFrame } from "./frame.js";

const PARTS = {
  system: "System prompt",
  tools: "Tool definitions",
  history: "History",
  results: "Tool results",
  unrecorded: "Not recorded",
};
const ROWS = 30;

export const tokens = inRunFrame("tokens", async (run, route, life) => {
  const view = await source.get(["runs", run.id, "tokens"], {}, life);
  if (!view.threads.length)
    return empty(
      "No model call was recorded",
      "Record the model's requests, as with `unsilent run -- python app.py`, to see their sizes here.",
    );
  return h(
    "div.sections",
    view.threads.map((thread) => threadSection(run.id, thread, view.threads.length > 1)),
    view.more_threads > 0 && h("p.aside", `${counted(view.more_threads, "shorter thread")} left out.`),
    view.note && h("p.aside", prose(sentence(view.note)), "."),
  );
});

function threadSection(run, { thread, calls, total_calls: total, figure }, isOneOfMany) {
  const href = (call) => stepLink(run, call.step, { show: "all" });
  const columns = calls.map((call) => ({
    label: call.step,
    title: `Step ${call.step}: ${counted(call.tokens, "token")}`,
    values: Object.keys(PARTS).map((part) => call.split[part]),
    href: href(call),
    mark: ["error", "warning"].find((severity) => call.findings.some((found) => found.severity === severity)),
  }));
  const chart = columnChart({
    series: Object.entries(PARTS).map(([part, name]) => [name, part]),
    columns,
    unit: "input tokens, by step",
    limit: figure.limit && { value: figure.limit, name: figure.limit_name },
  });
  const body = h("tbody");
  const slice = (offset, limit) => ({
    items: calls.slice(offset, offset + limit),
    offset,
    total: calls.length,
    next: offset + limit,
  });
  const [, later] = paged(body, slice(0, ROWS), {
    noun: "call",
    load: slice,
    draw: (call) => callRow(call, href(call)),
    size: 300,
  });
  const about =
    calls.length < total
      ? `${number(calls.length)} of ${counted(total, "model call")}: the largest of each stretch`
      : counted(total, "model call");
  const heads = ["Step", "Model", ["Input", "figure"], ["Cached", "figure"], "Of the window", "Findings"];
  const hint =
    !figure.limit &&
    h(
      "p.aside",
      prose(
        "This model's window is not known. State it under `[windows]` in unsilent.toml, or measure it with `unsilent probe`.",
      ),
    );
  return section(
    isOneOfMany ? `Thread ${thread}` : "Tokens per turn",
    about,
    h("div.card.padded", chart, hint),
    table("calls", heads, body),
    later,
  );
}

function callRow(call, href) {
  const full = call.window && call.tokens / call.window;
  const meter =
    call.window &&
    h("span.meter", { class: full > 0.9 && "full" }, h("span", { style: { width: `${Math.min(100, 100 * full)}%` } }));
  return h(
    "tr",
    h("td", rowLink(href, call.step)),
    h("td", h("span.clip", call.model)),
    h(
      "td.figure",
      { title: call.origin },
      call.origin === "unknown" ? "unknown" : `${call.origin === "estimated" ? "about " : ""}${number(call.tokens)}`,
    ),
    h("td.figure.faint", call.cached === null ? "" : number(call.cached)),
    h(
      "td",
      call.window ? [meter, `${Math.round(100 * full)}%`] : h("span.faint", "unknown"),
      " ",
      call.read !== null && tag(`read ${number(call.read)}`, "error"),
    ),
    h("td", findingLines(call.findings)),
  );
}

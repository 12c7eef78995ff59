// What a run did, in order, with one step open beside it.

import { h, put } from "../lib/dom.js";
import { currentRoute, go, link, stepLink } from "../lib/links.js";
import { source } from "../lib/source.js";
import { counted, duration } from "../lib/words.js";
import { choices } from "../parts/layout.js";
import { paged } from "../parts/paging.js";
import { timelineRow } from "../parts/rows.js";
import { empty, failure } from "../parts/states.js";
import { inRunFrame } from "./frame.js";
import { stepPanel } from "./step.js";

const SHOWS = { tools: "Tool calls", all: "Every step", trouble: "Only trouble" };
const ROWS = 60;
// A long run keeps this many around each step that its diagnosis cites: see report/views/first.py.
const ROWS_AROUND = 30;

export const timeline = inRunFrame("timeline", async (run, route, life) => {
  let { show, tool } = route.query;
  const ask = (query) => source.get(["runs", run.id, "timeline"], { show, tool, limit: ROWS, ...query }, life);
  const around = parseInt(route.parts[3], 10) || null;
  const start = around ? { around, limit: ROWS_AROUND } : {};
  let view = await ask(start);
  // A finding may point at a model call, which the tool calls leave out.
  if (around && !show && !view.rows.items.some((row) => row.label === route.parts[3] && row.kind !== "user")) {
    show = "all";
    view = await ask(start);
  }
  const list = h("ol.steps");
  const draw = (row) => timelineRow(row, stepLink(run.id, row.label, { show, tool }), view.seconds);
  const load = async (offset, limit) => (await ask({ offset, limit })).rows;
  const [earlier, later] = paged(list, view.rows, { noun: "row", load, draw, size: 200 });
  const [panel, bar] = [h("aside.card.panel", { "aria-label": "The step" }), h("div.toolbar")];
  const rows = view.rows.total ? h("div.card", earlier, list, later) : nothing(view.show);
  const page = h("div.timeline", h("div.stack", bar, rows), panel);
  const rowOf = (label) => [...list.querySelectorAll("[data-label]")].find((row) => row.dataset.label === label);
  const isOnARow = (next) =>
    [...list.querySelectorAll(".step-row")].some((row) => row.hash === link(next.parts, next.query));
  let latest;

  async function open(next) {
    const label = next.parts[3];
    latest = next;
    list.querySelector("[aria-current]")?.removeAttribute("aria-current");
    rowOf(label)?.setAttribute("aria-current", "true");
    page.ariaBusy = "true";
    const content =
      label &&
      (await stepPanel(run, label, { ...next.query, show }, life).catch(
        (error) => life.signal.aborted || failure(error, life.redraw),
      ));
    if (latest !== next || life.signal.aborted) return;
    put(bar, toolbar(run, view, next));
    put(panel, content).hidden = !label;
    page.classList.toggle("split", Boolean(label));
    page.ariaBusy = null;
  }

  // With a step open, j and k turn the pages.
  list.addEventListener(
    "reached",
    (event) => panel.hidden || go(event.target.getAttribute("href"), { replace: true }),
    true,
  );
  life.follow = (next) => {
    const isSameList = next.parts[1] === route.parts[1] && next.query.show === show && next.query.tool === tool;
    if (!isSameList || (next.parts[3] && next.parts[3] !== latest.parts[3] && !rowOf(next.parts[3]) && !isOnARow(next)))
      return false;
    const hadFocus = panel.contains(document.activeElement);
    const left = list.querySelector("[aria-current]");
    open(next).then(() => {
      if (hadFocus) (panel.querySelector(".tabs [aria-current]") ?? left)?.focus({ preventScroll: true });
      rowOf(next.parts[3])?.scrollIntoView({ block: "nearest" });
    });
    return true;
  };
  life.shown = () => rowOf(route.parts[3])?.scrollIntoView({ block: "nearest" });
  await open(route);
  return page;
});

function toolbar(run, view, { parts, query }) {
  const shows = Object.entries(SHOWS).map(([show, words]) => [
    words,
    link(parts, { ...query, show }),
    show === view.show,
  ]);
  const onchange = (event) =>
    go(link(currentRoute().parts, { ...query, tool: run.tools[event.target.selectedIndex - 1] }));
  const tools = h(
    "select",
    { "aria-label": "Tool", onchange },
    h("option", "Any tool"),
    run.tools.map((tool) => h("option", { selected: tool === query.tool }, tool)),
  );
  const length = view.seconds ? `, ${duration(view.seconds)}` : "";
  return [
    choices("switch", "What to show", run.tool_calls ? shows : shows.slice(1)),
    run.tools.length > 1 && tools,
    h("span.aside.end", counted(view.rows.total, "row") + length),
  ];
}

function nothing(show) {
  return show === "trouble"
    ? empty(
        "No step was in trouble",
        "Nothing here failed or has a finding. Choose Every step to see all that happened.",
      )
    : empty("No such steps", "Choose Every step, and any tool, to see all that was recorded.");
}

// What a run did, in order, with one step open beside it.

import { h, put } from "../lib/dom.js";
import { currentRoute, go, link, stepLink } from "../lib/links.js";
import { source } from "../lib/source.js";
import { counted, duration } from "../lib/words.js";
import { choices } from "../parts/layout.js";
import { paged } from "../parts/paging.js";
import { timelineRow } from "../parts/rows.js";
import { empty, failure, underWay } from "../parts/states.js";
import { inRunFrame } from "./frame.js";
import { amendPanel, earlyStep, finalStep, stepPanel } from "./step.js";

const SHOWS = { tools: "Tool calls", all: "Every step", trouble: "Only trouble" };
const ROWS = 60;
// A long run keeps this many around each step that its diagnosis cites: see report/views/first.py.
const ROWS_AROUND = 30;
const ROWS_BEFORE = 10;

export const timeline = inRunFrame("timeline", async (run, route, life) => {
  let { show, tool } = route.query;
  const around = parseInt(route.parts[3], 10) || null;
  const [list, rows] = [h("ol.steps"), rowsToCome(run, around)];
  const [panel, bar] = [h("aside.card.panel", { "aria-label": "The step" }), h("div.toolbar")];
  const page = h("div.timeline", h("div.stack", bar, rows), panel);
  const rowOf = (label) => [...list.querySelectorAll("[data-label]")].find((row) => row.dataset.label === label);
  const isOnARow = (next) =>
    [...list.querySelectorAll(".step-row")].some((row) => row.hash === link(next.parts, next.query));
  let [view, latest, leaving] = [null, route, null];

  async function drawRows() {
    const ask = (query) => source.get(["runs", run.id, "timeline"], { show, tool, limit: ROWS, ...query }, life);
    const start = around ? { around, limit: ROWS_AROUND } : {};
    let found = await ask(start);
    // A finding may point at a model call, which the tool calls leave out.
    if (around && !show && !found.rows.items.some((row) => row.label === route.parts[3] && row.kind !== "user")) {
      found = await ask({ ...start, show: "all" });
      show = "all";
    }
    view = found;
    const draw = (row) => timelineRow(row, stepLink(run.id, row.label, { show, tool }), view.seconds);
    const load = async (offset, limit) => (await ask({ offset, limit })).rows;
    const [earlier, later] = paged(list, view.rows, { noun: "row", load, draw, size: 200 });
    // Were the page to get shorter than it is scrolled, it would move.
    if (page.isConnected && scrollY) page.style.minHeight = `${innerHeight - page.getBoundingClientRect().top}px`;
    rows.replaceWith(view.rows.total ? h("div.card", earlier, list, later) : nothing(view.show));
    rowOf(latest.parts[3])?.setAttribute("aria-current", "true");
    put(bar, toolbar(run, view, latest));
  }

  async function open(next, asked) {
    const label = next.parts[3];
    const draw = (step) => stepPanel(run, step, { ...next.query, show }, life);
    leaving?.abort();
    [latest, leaving] = [next, new AbortController()];
    const signal = AbortSignal.any([life.signal, leaving.signal]);
    list.querySelector("[aria-current]")?.removeAttribute("aria-current");
    rowOf(label)?.setAttribute("aria-current", "true");
    page.ariaBusy = "true";
    let [early, content] = [null, null];
    try {
      early = label && (await (asked ?? earlyStep(run, label, life)));
      content = early && (await draw(early));
    } catch (error) {
      [early, content] = [null, signal.aborted || failure(error, life.redraw)];
    }
    if (signal.aborted) return;
    put(bar, toolbar(run, view, next));
    put(panel, content).hidden = !label;
    page.classList.toggle("split", Boolean(label));
    page.ariaBusy = null;
    if (early?.is_final !== false) return;
    listed
      .then(async () => {
        const final = await finalStep(run, label, { signal });
        const parts = await draw(final);
        if (!signal.aborted) amendPanel(panel, parts, JSON.stringify(final.view) === JSON.stringify(early.view));
      })
      .catch(() => signal.aborted || put(panel.querySelector(".under-way"), "The rest could not be read"));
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
  life.shown = () => (view ? rowOf(route.parts[3]) : rows.querySelector(".here"))?.scrollIntoView({ block: "nearest" });
  // The step comes first: the rows may set the server reading the whole run.
  const asked = route.parts[3] && earlyStep(run, route.parts[3], life);
  const first = asked && (await asked.catch(() => null));
  const listed = drawRows();
  if (first?.is_final !== false) await listed;
  listed.catch((error) => life.signal.aborted || rows.replaceWith(failure(error, life.redraw)));
  await open(route, asked);
  return page;
});

/** Blanks that take about the room of the rows around a step. */
function rowsToCome(run, step) {
  const before = Math.min(ROWS_BEFORE, (step ?? 1) - 1);
  const blanks = Array.from({ length: Math.min(ROWS_AROUND, before + 1 + run.steps - step) }, (_, at) =>
    h("div.blank", { class: at === before && "here" }),
  );
  return h("div.card.to-come", { "aria-hidden": "true" }, before < step - 1 && h("div.earlier"), blanks);
}

/** `view` is null until the rows have come. */
function toolbar(run, view, { parts, query }) {
  const shows = Object.entries(SHOWS).map(([show, words]) => [
    words,
    link(parts, { ...query, show }),
    show === (view ?? query).show,
  ]);
  const onchange = (event) =>
    go(link(currentRoute().parts, { ...query, tool: run.tools[event.target.selectedIndex - 1] }));
  const tools = h(
    "select",
    { "aria-label": "Tool", onchange },
    h("option", "Any tool"),
    run.tools.map((tool) => h("option", { selected: tool === query.tool }, tool)),
  );
  const length = view?.seconds ? `, ${duration(view.seconds)}` : "";
  return [
    choices("switch", "What to show", run.tool_calls ? shows : shows.slice(1)),
    run.tools.length > 1 && tools,
    h("span.aside.end", view ? counted(view.rows.total, "row") + length : underWay("Listing the steps")),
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

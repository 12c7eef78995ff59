// Runs, each with the worst that was found in it.

import { h, put } from "../lib/dom.js";
import { link, runLink } from "../lib/links.js";
import { source } from "../lib/source.js";
import { counted, duration, number, sentence, shortId } from "../lib/words.js";
import { icon } from "./icons.js";
import { rowLink, table } from "./layout.js";
import { dotted, prose, severityIcon, tag, when } from "./marks.js";

const COLUMNS = ["Run", "What went wrong", "Records that arrived", ["Steps", "figure"], ["When", "figure"]];

/** `add` puts more runs at the end; `refresh` redraws the top of the list. */
export function runTable(runs, { hrefOf = (run) => runLink(run.id) } = {}) {
  const body = h("tbody");
  const rows = new Map();
  const hasOrigins = runs.some((run) => run.origin !== runs[0].origin);
  const rowOf = (run) => {
    const shown = JSON.stringify(run);
    const row = rows.get(run.id) ?? h("tr");
    if (row.shown !== shown) put(row, cells(run, hrefOf(run), hasOrigins)).shown = shown;
    rows.set(run.id, row);
    return row;
  };
  const add = (more) => body.append(...more.filter((run) => !rows.has(run.id)).map(rowOf));
  function refresh(latest, isAll) {
    const focused = document.activeElement.closest("tr");
    const fresh = latest.filter((run) => !rows.has(run.id)).map(rowOf);
    fresh.forEach((row) => row.classList.add("fresh"));
    const top = latest.map(rowOf);
    // Of the rows that were among these, the ones that are not any more were removed, or no longer match.
    const old = [...body.children];
    const reach = isAll ? old.length : old.indexOf(top.at(-1));
    for (const [id, row] of rows) {
      if (!top.includes(row) && old.indexOf(row) < reach) rows.delete(id) && row.remove();
    }
    top.forEach((row, at) => body.children[at] === row || body.insertBefore(row, body.children[at]));
    if (focused?.isConnected && !focused.contains(document.activeElement))
      focused.querySelector(".row-link")?.focus({ preventScroll: true });
  }
  add(runs);
  return { element: table("runs", COLUMNS, body), add, refresh, size: () => rows.size };
}

export function outcome(run) {
  const [worst] = run.problems;
  if (!worst) {
    const [shape, words] = run.crashes
      ? ["unknown", "The check crashed on this run"]
      : run.is_checked
        ? ["clear", "No loss found"]
        : ["waiting", "Not checked yet"];
    return h("div.finding-line.faint", h("span.severity", { class: shape }, icon(shape)), words);
  }
  const others = run.errors + run.warnings + run.notes - 1;
  return h(
    "div.finding-line",
    severityIcon(worst.severity),
    h(
      "div",
      h(
        "span.clamp",
        { class: worst.severity === "note" && "faint", title: worst.message },
        prose(sentence(worst.message)),
      ),
      dotted(worst.rule && h("span.rule", worst.rule), `${worst.layer} layer`, others > 0 && `${number(others)} more`),
    ),
  );
}

/** `hasOrigins`: the runs are of several files or programs, so each says which. */
function cells(run, href, hasOrigins) {
  const session = run.session && source.isLive && h("a", { href: link(["sessions", run.session]) }, "session");
  return [
    h(
      "td",
      rowLink(href, h("span.clamp.title", run.title || `Run ${shortId(run.id)}`)),
      dotted(
        run.open && tag("not ended", "accent"),
        h("span.mono", shortId(run.id)),
        run.file,
        run.user,
        session,
        run.models[0],
      ),
      hasOrigins && run.origin !== run.title && h("div.aside.clip.origin", { title: run.origin }, run.origin),
    ),
    h("td", outcome(run)),
    h("td", arrived(run)),
    h(
      "td.figure",
      number(run.steps),
      h("div.aside", run.started !== null && run.ended > run.started && duration(run.ended - run.started)),
    ),
    h("td.figure.faint", when(run.ended ?? run.started)),
  ];
}

function arrived(run) {
  const lossy = run.problems.find((problem) => problem.before && problem.after !== null);
  const [before, after] = lossy ? [lossy.before, lossy.after] : [run.source_records, run.request_records];
  if (!before || after === null) return null;
  const meter = h(
    "span.meter",
    { class: after < before && "short" },
    h("span", { style: { width: `${Math.min(100, (100 * after) / before)}%` } }),
  );
  return h(
    "span.arrived",
    { title: `${number(after)} of ${counted(before, "record")} reached the model` },
    meter,
    `${number(after)} of ${number(before)}`,
  );
}

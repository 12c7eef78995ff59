// One loss: source beside request at the cut, and the records that did not arrive.

import { h } from "../lib/dom.js";
import { runLink } from "../lib/links.js";
import { source } from "../lib/source.js";
import { counted, number, sentence } from "../lib/words.js";
import { section, table } from "../parts/layout.js";
import { dotted, facts, prose, severityMark, stepRef, tag } from "../parts/marks.js";
import { paged } from "../parts/paging.js";
import { evidence } from "../parts/problem.js";
import { notice } from "../parts/states.js";
import { inRunFrame } from "./frame.js";

const FATES = { whole: "arrived whole", cut: "cut short", missing: "missing" };
const MOST_CELLS = 150;
const AROUND_CUT = 200;

export const loss = inRunFrame("diagnosis", async (run, { parts }, life) => {
  const route = ["runs", run.id, "losses", parts[3]];
  const view = await source.get(route, {}, life);
  const { finding } = view;
  return h(
    "div.sections.loss",
    h(
      "article.card.problem",
      h(
        "header",
        h(
          "div",
          dotted(severityMark(finding.severity), h("span.rule", finding.rule), stepRef(run.id, finding.step)),
          h("h2", prose(sentence(finding.message))),
        ),
        h("a.button.plain", { href: runLink(run.id), "data-close": true }, "Back to the diagnosis"),
      ),
      view.stretches.length > 0 && sourceMap(view),
      facts([
        ["Missing", !view.stretches.length && finding.missing],
        ["Cause", finding.cause && prose(sentence(finding.cause))],
        ["What to do", !view.cut && finding.help && h("strong", prose(sentence(finding.help)))],
        ["Evidence", !view.cut && evidence(run.id, finding.evidence)],
      ]),
      finding.loss?.estimated && notice("note", "These counts follow from token counts, and not from the text itself."),
    ),
    view.cut &&
      h(
        "section.halves",
        { "aria-label": "At the cut" },
        sourceSide(run.id, view.cut.source),
        requestSide(run.id, view.cut.request),
      ),
    records(view, route),
  );
});

/** The whole source from left to right: a cell for each record, or a bar for each stretch of a long one. */
function sourceMap({ stretches, noun }) {
  const count = (fate) =>
    stretches.reduce((sum, stretch) => sum + (!fate || stretch.fate === fate ? stretch.records : 0), 0);
  const hasFew = count() <= MOST_CELLS;
  const cells = stretches.map(({ fate, records }) =>
    hasFew
      ? Array.from({ length: records }, () => h("span.cell", { class: fate }))
      : h("span.cell", { class: fate, style: { "flex-grow": records } }),
  );
  const keys = Object.entries(FATES).filter(([fate]) => count(fate));
  return h(
    "div.source-map",
    h("div.cells", { role: "img", "aria-label": `The ${counted(count(), noun)} of the source, in order` }, cells),
    h(
      "div.legend",
      keys.map(([fate, words]) => h("span", h("span.cell", { class: fate }), h("strong", number(count(fate))), words)),
      h("span.end", `${counted(count(), noun)} in the source, in order`),
    ),
  );
}

function sourceSide(run, side) {
  return cutSide(run, "Source", side, h("mark.lost", side.after));
}

function requestSide(run, side) {
  return cutSide(run, "Request", side, side.after ? h("mark.instead", side.after) : h("span.ends", "it ends here"));
}

function cutSide(run, name, side, after) {
  const lines = side.before.slice(-AROUND_CUT).split("\n").slice(-3).join("\n");
  const before = lines.length < side.before.length ? `…${lines.toWellFormed()}` : lines;
  return h(
    "div.card.cut",
    h("header", h("strong", name), dotted(side.title, stepRef(run, side.step), counted(side.chars, "char"))),
    h("pre.text", { tabindex: 0 }, before, h("span.blade", `cut at ${number(side.at)}`), after),
  );
}

function records({ records: slice, noun, why_unnamed: why }, route) {
  if (!slice.total) return notice("unknown", sentence(why || "the recording does not name what was lost"));
  const body = h("tbody");
  const load = async (offset, limit) => (await source.get(route, { offset, limit })).records;
  const draw = (record) =>
    h(
      "tr",
      h("td.figure.faint", record.position === null ? "" : number(record.position)),
      h("td", h("strong.clip", { title: record.label }, record.label)),
      h("td", tag(FATES[record.fate], record.fate === "cut" ? "warning" : "error")),
      h(
        "td.mono",
        record.text === null
          ? h("span.faint", "its text was not recorded")
          : h("span.clamp", { title: record.text }, record.text),
      ),
      h("td.figure.faint", record.chars === null ? "" : number(record.chars)),
    );
  const [, later] = paged(body, slice, { noun, load, draw });
  const columns = [["#", "figure"], sentence(noun), "Fate", "In the source", ["Chars", "figure"]];
  return section(
    `${counted(slice.total, noun)} that did not arrive whole`,
    null,
    table("records", columns, body),
    later,
  );
}
